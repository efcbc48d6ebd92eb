"""The embedded predictors: comment category and action word."""
