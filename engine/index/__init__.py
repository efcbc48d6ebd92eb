"""Look up names across a repository."""
