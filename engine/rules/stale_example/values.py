"""What a name in an example stands for, and what is wrong with it. An unknown value is None."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.index.resolution import Hierarchy
from engine.types.symbol import Function


@dataclass(frozen=True)
class Namespace:
    """A module or package of this repository."""

    name: str
    # Without a suffix, and empty for the repository's root.
    path: str


@dataclass(frozen=True)
class TypeValue:
    hierarchy: Hierarchy
    is_instance: bool = False
    # False where the object may be of a subtype with more members.
    is_exact: bool = True

    @property
    def name(self) -> str:
        return self.hierarchy.types[0].name


@dataclass(frozen=True)
class Overloads:
    functions: Sequence[Function]
    receiver: TypeValue | None = None
    # False if an external supertype may add an overload.
    is_complete: bool = True


@dataclass(frozen=True)
class Wrapped:
    """A promise, result or option."""

    content: "Value"


Value = Namespace | TypeValue | Overloads | Wrapped | None


@dataclass(frozen=True)
class Mismatch:
    offset: int
    name: str
    message: str
    # The declared name that `name` most likely means.
    similar_name: str | None = None
