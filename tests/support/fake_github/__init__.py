"""A GitHub on loopback that serves a real git repository and refuses what the real one refuses."""

from .pull import Pull
from .server import FakeGitHub

__all__ = ["FakeGitHub", "Pull"]
