"""Draft a summary: retrieval, the language model, and the router between them."""
