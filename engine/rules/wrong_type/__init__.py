"""The `wrong-type` rule."""

NAME = "wrong-type"
