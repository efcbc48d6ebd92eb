"""The `stale-example` rule."""

NAME = "stale-example"
