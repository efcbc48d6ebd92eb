"""List the symbols, parameters and variables that a change renames, removes or moves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from engine.diff.comparison import Comparison, SymbolChange
from engine.diff.impact.code_text import extract_words, find_enclosing_function
from engine.diff.impact.file_edits import FileEdit
from engine.index.similar_names import compute_similarity
from engine.patterns import compile_lazily
from engine.text.tokenization import IDENTIFIER, split_words
from engine.types.finding import Cause, quote_code
from engine.types.symbol import Function, Symbol

# "key" is a string literal such as an environment variable; "variable" is local to a function.
NameKind = Literal["symbol", "parameter", "variable", "option", "key", "path"]
_MIN_NAME_SIMILARITY = 0.6
# A statement that declares or assigns a name. A line that ends with a comma is an argument, perhaps of another library.
_ASSIGNED_NAME = compile_lazily(
    r"(?:[\w<>\[\]:*&]++ )*?[*&]?(?P<receiver>(?:self|this)\.)?(?P<name>[A-Za-z_]\w*+)(?:: [^=]++| :| )=(?!=)(?!.*,$)"
)


@dataclass(frozen=True)
class NameChange:
    kind: NameKind
    old_name: str
    # Empty for a removal. Equal to `old_name` for a move.
    new_name: str
    cause: Cause
    # `new_name` can be substituted for `old_name` in documentation.
    is_certain: bool = False
    # The symbol before the change; for a parameter, its function after the change.
    symbol: Symbol | None = None
    # The enclosing type before and after the change; empty at the top level.
    old_owner: str = ""
    new_owner: str = ""
    # Of a change of kind "path", the file before the change.
    old_path: str = ""


def get_owner(symbol: Symbol) -> str:
    return symbol.scope[-1] if symbol.scope else ""


def describe_name_change(old_name: str, new_name: str, noun: str = "") -> str:
    """Return a `Cause.description` for a rename, or for a removal if `new_name` is empty."""
    subject = f"{noun} {quote_code(old_name)}".lstrip()
    return f"renames {subject} to {quote_code(new_name)}" if new_name else f"removes {subject}"


def are_names_similar(old_name: str, new_name: str) -> bool:
    old_words, new_words = set(split_words(old_name)), set(split_words(new_name))
    if 2 * len(old_words & new_words) > min(len(old_words), len(new_words)):
        return True
    return compute_similarity(old_name, new_name) >= _MIN_NAME_SIMILARITY


def _list_parameter_types(symbol: Symbol) -> list[str]:
    return [parameter.type for parameter in symbol.parameters if parameter.type] if isinstance(symbol, Function) else []


def _is_other_field(old: Symbol, new: Symbol) -> bool:
    """Return whether `new` differs from the field `old` in its name's words and in the rest of its declaration."""
    old_declaration, new_declaration = (symbol.signature.replace(symbol.name, "").split() for symbol in (old, new))
    return old.kind == "field" and old_declaration != new_declaration and not are_names_similar(old.name, new.name)


class NameChangeExtractor:
    def __init__(self, comparison: Comparison, edits: Sequence[FileEdit]) -> None:
        self._edits = {edit.old.source.path: edit for edit in edits}
        self._changes = [change for change in comparison.symbol_changes if change.symbol.kind not in ("inline", "page")]

    @cached_property
    def _substitutions(self) -> dict[str, Counter[str]]:
        """Counts the identifiers that replace each identifier, over all modified lines."""
        substitutions: dict[str, Counter[str]] = defaultdict(Counter)
        for edit in self._edits.values():
            for line_edit in edit.line_edits.values():
                for old, new in line_edit.substitutions:
                    if IDENTIFIER.fullmatch(old) and IDENTIFIER.fullmatch(new):
                        substitutions[old][new] += 1
        return substitutions

    @cached_property
    def _new_declarations(self) -> set[tuple[str, str, str]]:
        symbols = (change.symbol for change in self._changes if change.status != "removed")
        return {(symbol.path, get_owner(symbol), symbol.name) for symbol in symbols}

    @cached_property
    def _added_symbols(self) -> dict[str, list[Symbol]]:
        """The symbols whose name is new, by name."""
        symbols: dict[str, list[Symbol]] = defaultdict(list)
        for change in self._changes:
            if change.old is None or change.old.name != change.symbol.name:
                symbols[change.symbol.name].append(change.symbol)
        return symbols

    def _find_replacement(self, change: SymbolChange, old: Symbol, edit: FileEdit) -> Symbol | None:
        """Return the symbol that replaces `old`, if the evidence is strong enough for a fix."""
        if change.status != "removed" and change.symbol.name == old.name:
            return change.symbol
        counts = self._substitutions[old.name]
        line_edit = edit.line_edits.get(old.line)
        on_declaration = dict(line_edit.substitutions).get(old.name, "") if line_edit else ""
        candidates = [
            *([] if change.status == "removed" else [change.symbol]),
            *(
                symbol
                for name in (on_declaration, *(name for name, _ in counts.most_common(2)))
                for symbol in self._added_symbols.get(name, ())[:10]
                if (symbol.kind, symbol.language) == (old.kind, old.language)
            ),
        ]
        for new in candidates:
            is_matched = new is change.symbol
            has_same_doc = bool(is_matched and old.doc and new.doc and old.doc.raw.split() == new.doc.raw.split())
            has_matched_definition = is_matched and (new.kind == "type" or (isinstance(new, Function) and new.body))
            is_declared_in_place = new.name == on_declaration
            is_similar = are_names_similar(old.name, new.name)
            # An unrelated name may take the position of a removed one in a list of exports, or wrap its uses.
            is_related = is_declared_in_place or is_similar or (is_matched and new.kind != "field")
            use_count = counts[new.name]
            is_substituted_in_uses = is_related and use_count > is_declared_in_place and 2 * use_count > counts.total()
            # Another function may take the place of a removed one in a list of declarations.
            is_replaced_in_place = is_declared_in_place and _list_parameter_types(old) == _list_parameter_types(new)
            if has_same_doc or is_substituted_in_uses or (is_similar and (is_matched or is_replaced_in_place)):
                return new
            if has_matched_definition and is_declared_in_place:
                return new
        return None

    def iterate_symbol_changes(self) -> Iterator[NameChange]:
        renamed_types: dict[str, str] = {}
        for change in sorted(self._changes, key=lambda change: change.symbol.kind != "type"):
            old = change.old
            if old is None or old.test or not IDENTIFIER.fullmatch(old.name) or old.path not in self._edits:
                continue
            edit, old_owner = self._edits[old.path], get_owner(old)
            owner = renamed_types.get(old_owner, old_owner)
            is_file_comment = old.kind == "module" and not old.signature
            # A renamed type in another file may have had the same name as `old_owner`.
            is_still_declared = any(
                (edit.path, name, old.name) in self._new_declarations for name in (owner, old_owner)
            )
            if is_file_comment or old.name == old_owner or is_still_declared:
                continue
            if getattr(old, "construct", "") == "implementation":
                continue
            new = self._find_replacement(change, old, edit)
            if new and get_owner(new) != owner and not are_names_similar(old.name, new.name):
                new = None
            if new is None:
                if not (isinstance(old, Function) and (old.override or old.role in ("constructor", "special"))):
                    cause = Cause(edit.path, edit.get_new_line(old.line), describe_name_change(old.name, ""))
                    yield NameChange("symbol", old.name, "", cause, False, old, old_owner, owner)
            elif new.name != old.name:
                if old.kind == "type":
                    renamed_types[old.name] = new.name
                cause = Cause(new.path, new.line, describe_name_change(old.name, new.name))
                is_certain = get_owner(new) == owner and not _is_other_field(old, new)
                # The readers of a public name's documentation cannot use an unrelated private one.
                is_certain = is_certain and (new.public or not old.public or are_names_similar(old.name, new.name))
                yield NameChange("symbol", old.name, new.name, cause, is_certain, old, old_owner, owner)
            elif owner and get_owner(new) not in (owner, old_owner):
                description = f"moves {quote_code(old.qualified_name)} to {quote_code(new.qualified_name)}"
                cause = Cause(new.path, new.line, description)
                yield NameChange("symbol", old.name, old.name, cause, False, old, old_owner, owner)

    def iterate_parameter_changes(self) -> Iterator[NameChange]:
        for change in self._changes:
            old, new = change.old, change.symbol
            if change.status != "changed" or not isinstance(old, Function) or not isinstance(new, Function):
                continue
            if old.path not in self._edits or old.test or old.parameters == new.parameters:
                continue
            old_names, new_words = [parameter.name for parameter in old.parameters], set(IDENTIFIER.findall(new.code))
            new_names = [parameter.name for parameter in new.parameters]
            is_variadic = any(parameter.variadic for parameter in new.parameters)
            for index, name in enumerate(old_names):
                # A leading underscore only marks the parameter as unused.
                if not IDENTIFIER.fullmatch(name) or name in new_names or f"_{name}" in new_names:
                    continue
                replacement = new_names[index] if len(new_names) == len(old_names) else ""
                is_certain = bool(replacement) and replacement not in old_names
                is_certain = is_certain and (
                    self._substitutions[name][replacement] > 1 or are_names_similar(name, replacement)
                )
                replacement = replacement if is_certain else ""
                # `**kwargs` or a decorator may still accept the name.
                if f'"{name}"' in new.annotations.replace("'", '"') or (
                    is_variadic and (name in new_words or not replacement)
                ):
                    continue
                cause = Cause(new.path, new.line, describe_name_change(name, replacement, "the parameter"))
                yield NameChange("parameter", name, replacement, cause, is_certain, new, get_owner(old), get_owner(new))

    def iterate_assignment_changes(self) -> Iterator[NameChange]:
        """Yield the renamed local variables, and the attributes and constants that have no extracted declaration."""
        for edit in self._edits.values():
            remaining_words = set(edit.removed_words)
            for line_edit in edit.line_edits.values() if remaining_words and edit.new else ():
                target = _ASSIGNED_NAME.match(line_edit.old_text)
                old = target["name"] if target else ""
                new = dict(line_edit.substitutions).get(old, "") if old in remaining_words else ""
                counts = self._substitutions[old]
                if target and edit.new and new and counts[new] == counts.total() > 0:
                    remaining_words.remove(old)
                    is_certain = new not in edit.old.get_view(extract_words) and are_names_similar(old, new)
                    cause = Cause(edit.path, line_edit.new_line, describe_name_change(old, new))
                    function = find_enclosing_function(edit.new, line_edit.new_line)
                    if function and not target["receiver"]:
                        yield NameChange("variable", old, new, cause, is_certain)
                    elif is_certain:
                        owner = get_owner(function) if function else ""
                        yield NameChange("symbol", old, new, cause, True, None, owner, owner)
