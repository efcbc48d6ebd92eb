class InputError(Exception):
    """An argument, setting or dependency is invalid. The message is one line, for the user."""
