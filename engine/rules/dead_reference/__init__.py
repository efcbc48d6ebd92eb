"""The `dead-reference` rule."""
