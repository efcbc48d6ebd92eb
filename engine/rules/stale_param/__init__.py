"""The `stale-param` rule."""

NAME = "stale-param"
