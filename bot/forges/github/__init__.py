"""GitHub: HTTP transport, API client, token identity, event decoding, check runs and the `Forge` adapter."""
