"""Find the mentions, in any file, of the names that a change renames, removes or moves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, pairwise
from posixpath import dirname

from engine.candidates import Candidate, Kind, Wording
from engine.comments.parsed_doc import DocReference, is_compound_identifier, parse_doc
from engine.comments.replacements import require_agreement
from engine.diff.impact.key_changes import (
    derive_option_change,
    iterate_key_changes,
    iterate_path_changes,
    iterate_property_changes,
)
from engine.diff.impact.name_changes import NameChange, NameChangeExtractor, NameKind
from engine.index.resolution import Resolver, Scope
from engine.parsing.pages.formats import detect_page_format
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.impact import MentionSearch, create_line_fingerprint_key, get_file_edits
from engine.rules.stale_name import NAME
from engine.rules.stale_name.ownership import Mention, get_callable_name, get_module_name
from engine.rules.stale_name.strings import resolves_to_path, resolves_to_string
from engine.text.tokenization import split_words
from engine.types.finding import Edit
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol

# The declarations of one name, such as an interface method and its implementations, that a mention is tested against.
MAX_CHANGES_PER_NAME = 200

_KINDS: dict[NameKind, Kind] = {
    kind: Kind(NAME, kind, "The {subject} names {names}, but this change {causes}.", confidence.VERY_HIGH)
    for kind in ("symbol", "parameter", "variable", "option", "key", "path")
}


@dataclass(frozen=True)
class StaleMention:
    offset: int
    change: NameChange
    # Empty unless the change certainly renames it.
    replacement: str

    @property
    def end(self) -> int:
        return self.offset + len(self.change.old_name)


@dataclass
class MentionTable:
    mentions: dict[Symbol, list[StaleMention]] = field(default_factory=lambda: defaultdict(list))
    files: dict[str, ParsedFile] = field(default_factory=dict)
    # By function, after the change.
    parameter_changes: dict[Symbol | None, list[NameChange]] = field(default_factory=lambda: defaultdict(list))


def _index_documented_symbols(file: ParsedFile) -> dict[str, list[Symbol]]:
    """Map each word, without a final "s", to the symbols whose documentation has it. Each comment is listed once."""
    symbols_by_word: dict[str, list[Symbol]] = defaultdict(list)
    for doc, symbol in {symbol.doc: symbol for symbol in reversed(file.symbols)}.items():
        for word in {word.rstrip("s") for word in re.findall(r"\w+", doc.raw if doc else "")}:
            symbols_by_word[word].append(symbol)
    return symbols_by_word


def _resolves_to_change(mention: Mention) -> bool:
    if mention.change.kind in ("option", "key"):
        return resolves_to_string(mention)
    return resolves_to_path(mention) if mention.change.kind == "path" else mention.resolves_to_declaration()


def _find_references(symbol: Symbol, change: NameChange) -> list[DocReference]:
    parsed_doc, name = parse_doc(symbol), change.old_name
    if change.kind != "path":
        return parsed_doc.find_references(name)
    matches = re.finditer(rf"(?<!\w){re.escape(name)}", parsed_doc.text)
    return [parsed_doc.get_reference(*match.span()) for match in matches]


class _MentionFinder:
    def __init__(self, environment: RuleEnvironment) -> None:
        self._search = MentionSearch(environment, NAME)
        self._index = environment.index
        self._edits = environment.get_shared(get_file_edits)
        self._paths_by_removed_word: dict[str, set[str]] = defaultdict(set)
        for edit in self._edits:
            for word in edit.removed_words if edit.new else ():
                self._paths_by_removed_word[word].add(edit.path)

    def _group_changes(self) -> dict[str, list[NameChange]]:
        """Return the changes by old name, with the renames first."""
        comparison = self._search.comparison
        extractor = NameChangeExtractor(comparison, self._edits)
        declared = [*extractor.iterate_symbol_changes(), *extractor.iterate_parameter_changes()]
        symbol_names = {change.old_name for change in declared if change.kind == "symbol"}
        undeclared = chain(*map(iterate_property_changes, self._edits), extractor.iterate_assignment_changes())
        changes = chain(
            declared,
            filter(None, map(derive_option_change, declared)),
            *map(iterate_key_changes, self._edits),
            iterate_path_changes(comparison, self._edits),
            (change for change in undeclared if change.old_name not in symbol_names),
        )
        groups: dict[str, list[NameChange]] = defaultdict(list)
        for change in sorted(changes, key=lambda change: not change.is_certain):
            if not change.cause.path.startswith(self._index.get_view(Resolver).packages.submodule_directories):
                groups[change.old_name].append(change)
        return groups

    def _iterate_candidate_files(self, change: NameChange) -> Iterator[ParsedFile]:
        """Yield the files whose documentation has the name and, if it is one word, what could qualify it."""
        search, name = self._search, change.old_name
        yield from search.load_files([change.cause.path, *sorted(self._paths_by_removed_word.get(name, ()))])
        if change.kind == "variable":
            return
        paths = [*search.find_documentation_paths(name), *search.find_documentation_paths(f"{name}s")]
        pattern = rf"\b{re.escape(name)}"
        if name.isalpha() and not is_compound_identifier(name):
            pattern = rf"[-`\"'#.:>\[]{name}\b|\b{name}(?:[(.]| ?[:=])" if name.islower() else pattern
            if symbol := change.symbol:
                owner = get_callable_name(symbol) if change.kind == "parameter" else change.old_owner
                owner = owner or get_module_name(symbol)
                words = {owner, *split_words(owner)[-1:], *self._index.get_view(Resolver).packages.root_packages}
                related = set(chain(search.find_code_paths(owner), *map(search.find_documentation_paths, words)))
                is_page_in_scope = not change.old_owner and change.kind == "symbol"
                paths = [
                    path
                    for path in paths
                    if path in related
                    or dirname(path) == dirname(symbol.path)
                    or (is_page_in_scope and detect_page_format(path))
                ]
        yield from search.load_files(paths, re.compile(pattern))

    def _resolve_reference(
        self, changes: Sequence[NameChange], reference: DocReference, symbol: Symbol, file: ParsedFile
    ) -> StaleMention | None:
        name, sentence = reference.name, parse_doc(symbol).find_sentence(reference.start)
        if reference.after.startswith("s") and self._index.occurs_in_code(f"{name}s"):
            return None
        is_removed_from_file = symbol.path in self._paths_by_removed_word.get(name, ())
        mentions = []
        for change in changes:
            scope = Scope(
                symbol,
                file,
                self._index.load_file(change.cause.path) or self._search.comparison.old_files.get(change.cause.path),
            )
            if _resolves_to_change(mention := Mention(change, reference, scope, self._index, is_removed_from_file)):
                mentions.append(mention)
        resolved = [mention.change for mention in mentions]
        # A mention means the declaration of its qualifier or of its file, and a symbol rather than a parameter.
        resolved = [change for change in resolved if (change.old_owner,) == reference.qualifiers[-1:]] or resolved
        resolved = [change for change in resolved if change.cause.path == symbol.path] or resolved
        resolved = [change for change in resolved if change.kind == "symbol"] or resolved
        if not resolved:
            return None
        change = resolved[0]
        # A sentence that has both names compares them.
        new_name = change.new_name
        is_specific = new_name not in ("", name) and (is_compound_identifier(new_name) or not new_name.isalpha())
        if is_specific and not (reference.is_in_example or reference.is_link) and new_name in sentence.text:
            if re.search(rf"(?<!\w){re.escape(new_name)}(?![\w-])", sentence.text):
                return None
        # A doc tool resolves a link whatever the sentence says.
        is_own_subject = symbol.name == changes[0].new_name and not reference.before.strip()
        if sentence.is_historical and not (reference.is_recommended or reference.is_link or is_own_subject):
            self._search.record_historical_sentence(symbol, reference.start)
            return None
        is_certain = change.is_certain and all(other.new_name == change.new_name for other in resolved)
        is_certain = is_certain and not all(mention.may_be_external() for mention in mentions)
        return StaleMention(reference.start, change, change.new_name if is_certain else "")

    def _find_in_symbol(self, changes: Sequence[NameChange], symbol: Symbol, file: ParsedFile) -> list[StaleMention]:
        references = _find_references(symbol, changes[0])
        mentions = {
            r.start: mention for r in references if (mention := self._resolve_reference(changes, r, symbol, file))
        }
        # A Markdown label has the owner of its target, as in "[`len`](Vec::len)" and "[`len`]: Vec::len".
        targets = (
            r
            for r in references
            if r.qualifiers and re.search(rf"\[`?{re.escape(r.name)}[()`]*\](?:\(|: )[\w:]*\Z", r.before)
        )
        if any(target.start not in mentions for target in targets):
            for label in (r for r in references if r.before.endswith(("[", "[`"))):
                mentions.pop(label.start, None)
        # The label of a stale link repeats its name, as in `{@link #getName() getName}`.
        for link, label in pairwise(references):
            if link.start in mentions and link.is_link and label.is_marked:
                if re.fullmatch(r"(?:\([^()]*\))?\s+", link.text[link.end : label.start]):
                    mentions[label.start] = replace(mentions[link.start], offset=label.start)
        return list(mentions.values())

    def find_mentions(self) -> MentionTable:
        table = MentionTable()
        for name, changes in self._group_changes().items():
            for change in (change for change in changes if change.kind == "parameter"):
                table.parameter_changes[change.symbol].append(change)
            if len(name) == 1:
                continue
            if len(changes) > MAX_CHANGES_PER_NAME:
                self._search.record_limit(f"{MAX_CHANGES_PER_NAME} changed declarations of one name")
                del changes[MAX_CHANGES_PER_NAME:]
            files = {file.source.path: file for change in changes for file in self._iterate_candidate_files(change)}
            word = max(re.findall(r"\w+", name), key=len, default="").rstrip("s")
            for path, file in files.items():
                for symbol in file.get_view(_index_documented_symbols).get(word, ()):
                    if self._search.predates_change(symbol, name) and (
                        found := self._find_in_symbol(changes, symbol, file)
                    ):
                        table.mentions[symbol] += found
                        table.files[path] = file
        return table


def build_mention_table(environment: RuleEnvironment) -> MentionTable:
    """Call it through `environment.get_shared`."""
    return _MentionFinder(environment).find_mentions() if environment.comparison else MentionTable()


def find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    table = environment.get_shared(build_mention_table)
    return [(symbol, table.files[symbol.path]) for symbol in table.mentions]


def _create_line_candidate(context: RuleContext, line_mentions: Iterator[StaleMention]) -> Candidate:
    mentions: list[StaleMention] = []
    # Of overlapping mentions, such as a module path and the type that ends it, the longest is kept.
    for mention in line_mentions:
        if not mentions or mention.offset >= mentions[-1].end:
            mentions.append(mention)
    edits = [Edit(mention.offset, mention.end, mention.replacement) for mention in mentions]
    first, changes = mentions[0], [mention.change for mention in mentions[:3]]
    return context.create_candidate(
        _KINDS[first.change.kind],
        (first.offset, first.end),
        fix=require_agreement(context.text, edits) if all(edit.text for edit in edits) else (),
        fingerprint_key=create_line_fingerprint_key(context, first.offset, first.change.old_name),
        cause=first.change.cause,
        names=tuple(dict.fromkeys(change.old_name for change in changes)),
        causes=Wording(", and ".join(dict.fromkeys(change.cause.description for change in changes))),
    )


def check_mentions(context: RuleContext) -> list[Candidate]:
    """Return a candidate for each line that has stale mentions."""
    mentions = context.environment.get_shared(build_mention_table).mentions.get(context.symbol, ())
    ordered = sorted(mentions, key=lambda mention: (mention.offset, -mention.end))
    lines = groupby(ordered, key=lambda mention: context.doc.get_position(mention.offset)[0])
    return [_create_line_candidate(context, line_mentions) for _, line_mentions in lines]
