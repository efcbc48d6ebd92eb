"""The `dead-reference` rule."""

# Defined here because `rule.py` imports the modules that report under this name.
NAME = "dead-reference"
