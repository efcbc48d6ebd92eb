"""GitLab: the CI job's variables, the API client and the `Forge` adapter."""
