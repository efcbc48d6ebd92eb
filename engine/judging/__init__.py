"""A model judges the passages that the index selects, and code verifies its replies. See docs/large-model.md."""
