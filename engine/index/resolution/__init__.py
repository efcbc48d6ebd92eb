"""Decide what a name in documentation refers to, and whether the repository has it."""

from engine.index.resolution.commands import Programs, find_command
from engine.index.resolution.hierarchy import UNIVERSAL_MEMBERS, Hierarchy, find_import
from engine.index.resolution.other_projects import OtherProjects
from engine.index.resolution.packages import ModulePath, Packages, is_library_path
from engine.index.resolution.resolver import Owner, Resolver, Status
from engine.index.resolution.scope import Scope

__all__ = [
    "UNIVERSAL_MEMBERS",
    "Hierarchy",
    "ModulePath",
    "OtherProjects",
    "Owner",
    "Packages",
    "Programs",
    "Resolver",
    "Scope",
    "Status",
    "find_command",
    "find_import",
    "is_library_path",
]
