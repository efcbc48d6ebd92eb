"""Output formats: text, JSON, SARIF and workflow commands."""
