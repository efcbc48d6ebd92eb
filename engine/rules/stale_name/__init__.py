"""The `stale-name` rule."""
