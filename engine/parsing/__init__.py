"""Turn source files into symbols."""
