"""The code hosts on which docverb posts. Each package here implements `protocol.Forge`."""
