"""The `wrong-verb` rule."""

NAME = "wrong-verb"
