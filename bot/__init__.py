"""The edges of docverb: the command line, git, caches, downloads and GitHub."""

VERSION = "0.3.0"
