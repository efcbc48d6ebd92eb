"""The `wrong-term` rule."""

NAME = "wrong-term"
