"""The data types that every layer shares."""
