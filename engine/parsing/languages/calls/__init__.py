"""The calls, variables and imports in a code example."""
