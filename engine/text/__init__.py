"""Tokenization, and what is known of English verbs and type names."""
