"""A GitLab on loopback that serves a real git repository and rejects what its documentation says it rejects."""

from .server import FakeGitLab

__all__ = ["FakeGitLab"]
