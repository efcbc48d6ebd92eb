"""Find the passages that describe changed code, and the code that a passage describes."""
