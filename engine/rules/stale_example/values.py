"""What a name in an example stands for, and what is wrong with it. An unknown value is None."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.candidates import Evidence, Kind
from engine.index.resolution import Hierarchy
from engine.index.resolution.exports import Namespace
from engine.types.finding import Cause
from engine.types.symbol import Function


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
    # False if an external supertype may add an overload, or a subtype may override the method.
    is_complete: bool = True
    # False if only the name suggests that the call means these functions.
    is_resolved: bool = True


@dataclass(frozen=True)
class Wrapped:
    """A promise, result or option."""

    content: "Value"


Value = Namespace | TypeValue | Overloads | Wrapped | None


@dataclass(frozen=True)
class Mismatch:
    kind: Kind
    offset: int
    name: str
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    # The declared name that `name` most likely means.
    similar_name: str | None = None
    # Whether replacing `name` with `similar_name` is certain to be the correction.
    is_fixable: bool = False
    # The change of a signature that accepted the call.
    cause: Cause | None = None
