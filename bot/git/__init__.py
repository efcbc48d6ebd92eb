"""Read repositories through git."""
