"""The language model's interface and its back ends."""
