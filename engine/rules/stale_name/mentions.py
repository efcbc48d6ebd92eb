"""Find the mentions, in any file, of the names that a change renames, removes or moves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, pairwise
from posixpath import dirname

from engine.comments.name_usage import (
    NameUsage,
    find_clause_span,
    is_about_past,
    is_distinctive,
    iterate_usages,
    mask_link_targets,
)
from engine.comments.replacements import require_agreement
from engine.diff.impact.key_changes import (
    derive_option_change,
    iterate_key_changes,
    iterate_path_changes,
    iterate_property_changes,
)
from engine.diff.impact.name_changes import NameChange, NameChangeExtractor
from engine.fixes import Edit
from engine.rules import confidence
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.coverage import MAX_COMMENT_LENGTH
from engine.rules.impact import (
    MentionSearch,
    create_line_fingerprint_key,
    format_impact_message,
    get_external_cause,
    get_file_edits,
)
from engine.rules.stale_name import NAME
from engine.rules.stale_name.references import Reference, get_callable_name, get_module_name
from engine.rules.stale_name.resolution import NameResolver
from engine.text.tokenization import split_words
from engine.types.finding import Finding, quote_code
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Symbol

MAX_NAMES = 1000
MAX_MENTIONS = 1000
# The declarations of one name, such as an interface method and its implementations, that a mention is tested against.
_MAX_CHANGES_PER_NAME = 12
_MAX_CANDIDATE_FILES = 300
_MAX_UNFILTERED_FILES = 30


@dataclass(frozen=True)
class StaleMention:
    offset: int
    change: NameChange
    # Empty if the successor is not certain.
    replacement: str


@dataclass
class MentionTable:
    mentions: dict[Symbol, list[StaleMention]] = field(default_factory=dict)
    files: dict[str, ParsedFile] = field(default_factory=dict)


def _index_documented_symbols(file: ParsedFile) -> dict[str, list[Symbol]]:
    """Map each word to the symbols whose documentation has it. A comment that symbols share is listed once."""
    symbols_by_word: dict[str, list[Symbol]] = defaultdict(list)
    for doc, symbol in {symbol.doc: symbol for symbol in reversed(file.symbols)}.items():
        if doc and len(doc.raw) <= MAX_COMMENT_LENGTH:
            for word in {word.removesuffix("s") for word in re.findall(r"\w+", doc.raw)}:
                symbols_by_word[word].append(symbol)
    return symbols_by_word


class _MentionFinder:
    def __init__(self, environment: RuleEnvironment) -> None:
        self._search = MentionSearch(environment, NAME)
        self._resolver = NameResolver(self._search)
        self._edits = environment.get_shared(get_file_edits)

    @cached_property
    def _paths_by_lost_word(self) -> dict[str, set[str]]:
        paths: dict[str, set[str]] = defaultdict(set)
        for edit in self._edits:
            for word in edit.lost_words if edit.new else ():
                paths[word].add(edit.path)
        return paths

    def _group_changes(self) -> dict[str, list[NameChange]]:
        """Return the changes by old name, with the renames first, since a limit may cut the list."""
        comparison = self._search.comparison
        extractor = NameChangeExtractor(comparison, self._edits)
        declared = [*extractor.iterate_symbol_changes(), *extractor.iterate_parameter_changes()]
        symbol_names = {change.old_name for change in declared if change.kind == "symbol"}
        undeclared = chain(*map(iterate_property_changes, self._edits), extractor.iterate_identifier_changes())
        changes = chain(
            declared,
            filter(None, map(derive_option_change, declared)),
            *map(iterate_key_changes, self._edits),
            iterate_path_changes(comparison, self._edits),
            (change for change in undeclared if change.old_name not in symbol_names),
        )
        groups: dict[str, list[NameChange]] = defaultdict(list)
        for change in sorted(changes, key=lambda change: not change.is_certain):
            if change.cause.path.startswith(self._resolver.submodule_directories):
                continue
            if len(change.old_name) > 1 and len(groups[change.old_name]) < _MAX_CHANGES_PER_NAME:
                groups[change.old_name].append(change)
        if len(groups) > MAX_NAMES:
            self._search.record_limit(f"{MAX_NAMES:,} renamed or removed names")
        return dict(islice(groups.items(), MAX_NAMES))

    def _select_tied_paths(self, change: NameChange, paths: Sequence[str]) -> tuple[list[str], str]:
        """Return those `paths` that also name the owner in `change`, and a pattern for a mention that is tied to it."""
        assert change.symbol
        search, name = self._search, re.escape(change.old_name)
        if change.kind == "parameter":
            owner_paths = set(search.find_documentation_paths(get_callable_name(change.symbol)))
            pattern = rf"`{name}\b|\b{name} ?[=:]"
        else:
            owner = change.old_owner or get_module_name(change.symbol)
            qualifiers = sorted({owner, *split_words(owner)[-1:]})
            owner_paths = set(chain(search.find_code_paths(owner), *map(search.find_documentation_paths, qualifiers)))
            pattern = rf"(?:#|::|cref=\"|`~?|\w\.|->){name}\b"
        return [path for path in paths if path in owner_paths], pattern

    def _iterate_candidate_files(self, change: NameChange) -> Iterator[ParsedFile]:
        """Yield the files that may have a stale mention. Few files are parsed for a name that is common."""
        search, name = self._search, change.old_name
        yield from search.load_files([change.cause.path, *sorted(self._paths_by_lost_word.get(name, ()))])
        is_compound = is_distinctive(name)
        if change.kind == "identifier" and not (change.is_certain and is_compound):
            return
        paths = list(search.find_documentation_paths(name))
        if name[0].isupper() and is_compound:
            paths += search.find_documentation_paths(f"{name}s")
        if not paths:
            return
        if change.is_certain:
            yield from search.load_files(path for path in paths if path in search.changed_files)
        if change.kind == "symbol" and change.is_certain:
            directory = dirname(change.cause.path)
            sibling_paths = [path for path in paths if dirname(path) == directory][:_MAX_UNFILTERED_FILES]
            yield from search.load_files(sibling_paths, re.compile(rf"[`#.:\[]{name}\b" if not is_compound else name))
        pattern = re.escape(name)
        if change.symbol is None:
            if not self._resolver.is_removed(change, "", False):
                return
            if name.isalpha() and not is_compound:
                pattern = rf"[-`\"']{pattern}\b|\b{pattern} ?[:=]"
        elif not is_compound or len(paths) > _MAX_UNFILTERED_FILES:
            if change.kind == "parameter" or not self._resolver.may_be_removed(change):
                if self._resolver.is_unused_member(change):
                    yield from search.load_files(paths[:_MAX_CANDIDATE_FILES], re.compile(rf"\b{name}\("))
                paths, pattern = self._select_tied_paths(change, paths)
            elif not (is_compound or change.new_name):
                pattern = rf"(?:[`#.:>\"\[]|@\w+ ){pattern}\b"
        if len(paths) > _MAX_CANDIDATE_FILES:
            search.record_limit(f"{_MAX_CANDIDATE_FILES} files that have a name")
        yield from search.load_files(paths[:_MAX_CANDIDATE_FILES], re.compile(pattern))

    def _is_current_key(self, usage: NameUsage, name: str) -> bool:
        """Return whether `usage` ends a dotted configuration key that source code still has as a string."""
        if not (usage.qualifier[:1].islower() and usage.before.endswith(".")):
            return False
        key = f"{usage.qualifier}.{name}"
        paths = islice(self._search.find_code_paths(key), _MAX_UNFILTERED_FILES)
        files = self._search.load_files(paths, re.compile(f'"{re.escape(key)}"'))
        return any(f'"{key}"' in symbol.code for file in files for symbol in file.symbols)

    def _resolve_usage(
        self, changes: Sequence[NameChange], usage: NameUsage, symbol: Symbol, file: ParsedFile
    ) -> StaleMention | None:
        assert symbol.doc
        name = changes[0].old_name
        # A doc tool resolves a link whatever the sentence says.
        is_current = usage.is_recommended or (usage.is_link and symbol.traits.doc_tool != "markdown")
        if not is_current and is_about_past(symbol.doc, usage.offset):
            return None
        if not self._search.predates_change(symbol, name):
            return None
        if usage.after.startswith("s") and not self._resolver.is_absent_from_code(f"{name}s"):
            return None
        is_lost_in_file = symbol.path in self._paths_by_lost_word.get(name, ())
        stale = [c for c in changes if Reference(c, usage, symbol, file, self._resolver, is_lost_in_file).is_stale()]
        owned = [c for c in stale if c.old_owner and c.old_owner == usage.qualifier]
        local = [c for c in stale if c.cause.path == symbol.path and not usage.qualifier[:1].isupper()]
        stale = owned or local or stale
        if not stale or self._is_current_key(usage, name):
            return None
        # Parameters and locals are often renamed with the declaration that documentation refers to.
        stale = [c for c in stale if c.kind == "symbol"] or [c for c in stale if c.kind != "identifier"] or stale
        change, text = stale[0], mask_link_targets(symbol.doc)
        # After `Earth` becomes `EarthModel`, "the Earth" in prose is still the English word.
        is_prose = not (usage.is_marked or usage.is_in_example or usage.qualifier or usage.is_call)
        is_opening_name = not text[: usage.offset].strip()
        if is_prose and not is_opening_name and name.istitle() and name in change.new_name and name != change.new_name:
            return None
        clause = text[slice(*find_clause_span(text, usage.offset))]
        # A sentence that has both names as code compares them.
        if change.new_name != name and is_distinctive(change.new_name) and not usage.is_in_example:
            if re.search(rf"(?<!\w){re.escape(change.new_name)}(?!\w)", clause) and not usage.is_link:
                return None
        is_certain = change.is_certain and all(other.new_name == change.new_name for other in stale)
        return StaleMention(usage.offset, change, change.new_name if is_certain else "")

    def _find_in_symbol(self, changes: Sequence[NameChange], symbol: Symbol, file: ParsedFile) -> list[StaleMention]:
        assert symbol.doc
        name = changes[0].old_name
        usages = list(islice(iterate_usages(symbol, name), MAX_MENTIONS))
        mentions = {u.offset: mention for u in usages if (mention := self._resolve_usage(changes, u, symbol, file))}
        # The label of a stale link repeats its name, as in `{@link #getName() getName}`.
        for previous, usage in pairwise(usages):
            if previous.offset in mentions and usage.offset not in mentions and previous.is_link and usage.is_marked:
                if re.fullmatch(r"(?:\([^()]*\))?\s+", symbol.doc.raw[previous.offset + len(name) : usage.offset]):
                    link = mentions[previous.offset]
                    mentions[usage.offset] = StaleMention(usage.offset, link.change, link.replacement)
        return list(mentions.values())

    def find_mentions(self) -> MentionTable:
        table, mention_count = MentionTable(), 0
        for name, changes in self._group_changes().items():
            files = {file.source.path: file for change in changes for file in self._iterate_candidate_files(change)}
            word = max(re.findall(r"\w+", name), key=len, default="")
            for path, file in files.items():
                symbols_by_word = file.get_view(_index_documented_symbols)
                for symbol in dict.fromkeys(
                    chain(*(symbols_by_word.get(w, ()) for w in (word.removesuffix("s"), word)))
                ):
                    if mention_count >= MAX_MENTIONS:
                        self._search.record_limit(f"{MAX_MENTIONS:,} mentions")
                        return table
                    if mentions := self._find_in_symbol(changes, symbol, file):
                        table.mentions.setdefault(symbol, []).extend(mentions)
                        table.files[path] = file
                        mention_count += len(mentions)
        return table


def _build_mention_table(environment: RuleEnvironment) -> MentionTable:
    return _MentionFinder(environment).find_mentions() if environment.comparison else MentionTable()


def find_affected_symbols(environment: RuleEnvironment) -> list[tuple[Symbol, ParsedFile]]:
    table = environment.get_shared(_build_mention_table)
    return [(symbol, table.files[symbol.path]) for symbol in table.mentions]


def _create_line_finding(context: RuleContext, line_mentions: Sequence[StaleMention]) -> Finding:
    mentions: list[StaleMention] = []
    # Of overlapping mentions, such as a module path and the type that ends it, the longest is kept.
    for mention in sorted(line_mentions, key=lambda mention: (mention.offset, -len(mention.change.old_name))):
        if not mentions or mention.offset >= mentions[-1].offset + len(mentions[-1].change.old_name):
            mentions.append(mention)
    edits = [Edit(m.offset, m.offset + len(m.change.old_name), m.replacement) for m in mentions]
    fix = require_agreement(context.text, edits) if all(edit.text for edit in edits) else []
    first, symbol = mentions[0], context.symbol
    name, cause = first.change.old_name, first.change.cause
    names = " and ".join(dict.fromkeys(quote_code(mention.change.old_name) for mention in mentions[:3]))
    descriptions = ", and ".join(dict.fromkeys(mention.change.cause.description for mention in mentions[:3]))
    return context.create_finding(
        NAME,
        first.offset,
        name,
        format_impact_message(symbol, f"names {names}", descriptions),
        confidence.VERY_HIGH if fix else confidence.MEDIUM,
        fix,
        create_line_fingerprint_key(context, first.offset, name),
        get_external_cause(symbol, cause),
    )


def check_mentions(context: RuleContext) -> list[Finding]:
    """Return a finding for each line that has stale mentions."""
    mentions_by_line: dict[int, list[StaleMention]] = defaultdict(list)
    for mention in context.environment.get_shared(_build_mention_table).mentions.get(context.symbol, ()):
        mentions_by_line[context.doc.get_position(mention.offset)[0]].append(mention)
    return [_create_line_finding(context, mentions) for _, mentions in sorted(mentions_by_line.items())]
