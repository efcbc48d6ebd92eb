"""The `stale-value` rule."""

# Defined here because `rule.py` imports the modules that report under this name.
NAME = "stale-value"
