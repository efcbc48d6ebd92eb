"""Download, convert, cache and load the language model."""
