"""The formats of documentation pages."""
