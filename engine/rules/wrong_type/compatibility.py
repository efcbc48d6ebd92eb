"""Decide whether two types certainly have no value in common."""

from collections.abc import Sequence

from engine.index.resolution import Hierarchy, Resolver
from engine.rules.base import RuleContext
from engine.rules.wrong_type.type_expressions import UnionMember, parse_type

# Documentation uses these words loosely: "array" for a tuple, "string" for bytes.
_LOOSE_NAMES = {"array": ("tuple", "bytes", "set"), "list": ("tuple",), "string": ("bytes",), "map": ("function",)}


def _find_nominal_type(name: str, context: RuleContext) -> Hierarchy | None:
    """Return the hierarchy of the repository type `name`, if only its declared subtypes can stand for it."""
    hierarchy = context.environment.index.get_view(Resolver).find_hierarchy(name, context.file)
    if hierarchy is None or not hierarchy.is_closed:
        return None
    traits = context.symbol.traits
    is_structural = traits.has_optional_types or traits.has_implicit_interfaces or traits.has_module_declarations
    for declaration in hierarchy.types:
        if declaration.name == name and (declaration.construct == "alias" or "Protocol" in declaration.bases):
            return None
        if declaration.name == name and is_structural and declaration.construct in ("interface", "enum"):
            return None
    return hierarchy


def _are_unrelated_types(first_name: str, second_name: str, context: RuleContext) -> bool:
    first = _find_nominal_type(first_name, context)
    second = _find_nominal_type(second_name, context) if first else None
    if first is None or second is None:
        return False
    return all(supertype.name != second_name for supertype in first.types) and all(
        supertype.name != first_name for supertype in second.types
    )


def _are_disjoint(documented: UnionMember, declared: UnionMember, context: RuleContext) -> bool:
    if documented.category and declared.category:
        if documented.category == declared.category:
            return are_contradictory(parse_type(documented.item_type), parse_type(declared.item_type), context)
        return declared.category not in _LOOSE_NAMES.get(documented.name.lower(), ())
    if documented.category or declared.category:
        # An instance may be callable, or behave as a container.
        is_scalar = (documented.category or declared.category) in ("boolean", "number", "string", "list")
        return (
            is_scalar
            and _find_nominal_type(declared.name if documented.category else documented.name, context) is not None
        )
    return documented.name != declared.name and _are_unrelated_types(documented.name, declared.name, context)


def are_contradictory(documented: Sequence[UnionMember], declared: Sequence[UnionMember], context: RuleContext) -> bool:
    """Return whether no member of `documented` can describe one of `declared`. Null is ignored."""
    pairs = [
        (first, second)
        for first in documented
        for second in declared
        if "none" not in (first.category, second.category)
    ]
    # Equal names settle it without loading the index.
    if not pairs or any(first == second for first, second in pairs):
        return False
    return all(_are_disjoint(first, second, context) for first, second in pairs)
