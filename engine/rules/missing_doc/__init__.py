"""The `missing-doc` rule."""
