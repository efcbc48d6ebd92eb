"""The stages between the rules and the report. Each takes the values of the one before it."""
