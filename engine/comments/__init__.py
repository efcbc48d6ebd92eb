"""Find, read and write doc comments."""
