"""Transports for the chat model that judges documentation, and the cache of its replies."""
