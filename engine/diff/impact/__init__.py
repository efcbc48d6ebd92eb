"""Derive from a change the facts that documentation in any file may depend on: names and values."""
