"""The commands of the command line, one module each. Each has `run(arguments) -> exit status`."""
