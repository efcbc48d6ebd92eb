"""The `stale-example` rule."""
