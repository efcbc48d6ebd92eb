"""Compare the two sides of a change."""
