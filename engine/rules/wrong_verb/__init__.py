"""The `wrong-verb` rule."""
