"""Compare the parameter tags of a comment with a function's parameters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise

from engine.comments.rendering import render_tag_entry
from engine.comments.sentences import extract_summary
from engine.comments.tags import Tag, get_tag_description, parse_tags
from engine.fixes import Edit
from engine.patterns import compile_lazily
from engine.rules import confidence
from engine.rules.base import RuleContext
from engine.rules.stale_param import NAME
from engine.rules.stale_param.destructuring import find_lost_properties
from engine.rules.stale_param.fixes import (
    DocumentedName,
    delete_certain_tags,
    delete_parameter,
    find_wrapped_lines,
    rename_parameter,
)
from engine.text.tokenization import CODE_NAME, IDENTIFIER, extract_content_stems, split_words
from engine.types.finding import Finding, Fix, quote_code
from engine.types.symbol import Function

_MAX_TAGS = 255
_MAX_FIXES = 32
_PLACEHOLDER_NAMES = frozenset(["none", "void", "n", "na", "no", "nothing", "self", "cls", "this", "null", "_"])
# These may take arguments that the signature does not show.
_WRAPPING_DECORATOR = compile_lazily(
    r"@(?!(?:staticmethod|classmethod|(?:abc\.)?abstractmethod|(?:typing\.)?(?:override|final))\b)"
)
_SCRIPT_BINDING = compile_lazily(r"\b(?:lua_State|PyObject|napi_callback_info|argv)\b")
_DESCRIPTION_FIRST_WORDS = (
    "the",
    "an",
    "optional",
    "true",
    "false",
    "if",
    "which",
    "note",
    "example",
    "returns",
    "see",
    "called",
)
# The parameter tags of such a JSDoc comment describe other signatures too.
_OTHER_SIGNATURE = compile_lazily(r"(?<!\S)@(?:overload|callback|typedef|also|signature)\b")


def _normalize_name(name: str) -> str:
    """Return the comparable form of `name`: `options` for `options.size`, and `size` for `_size`."""
    return re.split(r"[.\[]", name)[0].strip("_$")


def _list_documented_names(tags: Sequence[Tag]) -> list[tuple[str, int, Tag]]:
    return [(name, start, tag) for tag in tags if tag.kind == "param" for name, start in tag.names]


def _accepts_undeclared_arguments(function: Function) -> bool:
    if any(parameter.variadic or not parameter.name for parameter in function.parameters):
        return True
    if function.traits.has_destructuring:
        # A handler's comment, or an empty hook's, describes what it is called with.
        is_hook = re.match(r"_?(?:on|handle)[A-Z]", function.name) or not function.body.strip("{} \n\t")
        return "arguments" in function.body or bool(is_hook and not function.traits.checks_argument_count)
    if _SCRIPT_BINDING.search(function.signature):
        return True
    return function.traits.has_decorators and bool(_WRAPPING_DECORATOR.search(function.annotations))


def _list_replacements(context: RuleContext, index: int, undocumented: Sequence[str]) -> Sequence[str]:
    """Return the undocumented names that can replace the old parameter at `index`, which may be variadic."""
    parameter = context.function.parameters[index]
    if not context.old or not context.old.parameters[index].variadic:
        return undocumented
    is_documented = parameter.name in _group_by_segment(context, 0)
    is_new = all(parameter.name != old_parameter.name for old_parameter in context.old.parameters)
    return [parameter.name] if parameter.variadic and parameter.name and is_new and not is_documented else []


def _find_new_name(name: str, context: RuleContext, absent: Sequence[str], undocumented: Sequence[str]) -> str | None:
    """Return the undocumented parameter that the documented `name` refers to, or None."""
    new_names = [parameter.name for parameter in context.function.parameters]
    old_names = [parameter.name for parameter in context.old.parameters] if context.old else []
    if (
        name in old_names
        and len(old_names) == len(new_names)
        and (replacement := new_names[old_names.index(name)])
        in _list_replacements(context, old_names.index(name), undocumented)
    ):
        types = (
            version.parameters[old_names.index(name)].type for version in (context.function, context.old) if version
        )
        # A new name and a new type make another parameter, which the old words may not describe.
        return replacement if len(set(types)) == 1 or set(split_words(name)) & set(split_words(replacement)) else None
    documented_names = [
        documented_name
        for documented_name, _, _ in _list_documented_names(parse_tags(context.doc))
        if "." not in documented_name
    ]
    if (
        len(documented_names) == len(new_names)
        and len(absent) == 1
        and name in documented_names
        and new_names[documented_names.index(name)] in undocumented
    ):
        parameter = context.function.parameters[documented_names.index(name)]
        tag = next(
            tag
            for documented_name, _, tag in _list_documented_names(parse_tags(context.doc))
            if documented_name == name
        )
        tag_stems = extract_content_stems(f"{name} {get_tag_description(context.doc, tag)}")
        if tag_stems & extract_content_stems(f"{parameter.name} {parameter.type}"):
            return parameter.name
    return next(iter(get_close_matches(name, undocumented, n=1, cutoff=0.8)), None)


def _report_absent(
    context: RuleContext, absent: Mapping[str, Sequence[DocumentedName]], undocumented: Sequence[str]
) -> Iterator[Finding]:
    """Report each name that has a certain fix, and the others together."""
    function, unfixed = context.function, []
    parameter_list = ", ".join(parameter.name for parameter in function.parameters if parameter.name)
    unnamed = "no named parameters" if function.parameters else "no parameters"
    signature = f"{quote_code(function.name)} takes {quote_code(parameter_list) if parameter_list else unnamed}."
    for index, (name, occurrences) in enumerate(absent.items()):
        start = occurrences[0].start
        if index >= _MAX_FIXES:
            unfixed.append((name, start))
            continue
        was_declared = context.old is not None and name in (parameter.name for parameter in context.old.parameters)
        if replacement := _find_new_name(name, context, list(absent), undocumented):
            edits = rename_parameter(context, occurrences, replacement)
            prefix = "this change renames it to" if was_declared else "the parameter is named"
            reason = f"{prefix} {quote_code(replacement)}."
            undocumented = [other_name for other_name in undocumented if other_name != replacement]
        else:
            # Where a parameter lacks a tag, this one may have been meant for it.
            edits = [] if undocumented and not was_declared else delete_parameter(context, occurrences)
            reason = "this change removes that parameter." if was_declared else signature
        if edits or replacement:
            message = f"The comment documents {quote_code(name)}, but {reason}"
            yield context.create_finding(
                NAME, start, name, message, confidence.CERTAIN if was_declared else confidence.HIGH, edits
            )
        else:
            unfixed.append((name, start))
    for name, start in unfixed[:1]:
        names = ", ".join(quote_code(other_name) for other_name, _ in unfixed)
        yield context.create_finding(
            NAME, start, name, f"The comment documents {names}, but {signature}", confidence.HIGH
        )


def _group_by_segment(context: RuleContext, index: int) -> dict[str, list[DocumentedName]]:
    """Group the documented names by their segment at `index`: 0 for `options` in `options.size`, 1 for `size`."""
    groups: dict[str, list[DocumentedName]] = {}
    for name, start, tag in _list_documented_names(parse_tags(context.doc)):
        for segment in list(re.finditer(r"[\w$]+", name))[index : index + 1]:
            groups.setdefault(segment[0], []).append(DocumentedName(segment[0], start + segment.start(), tag))
    return groups


def _report_lost_properties(context: RuleContext, old: Function) -> Iterator[Finding]:
    """Report the tags of destructured properties that the change renamed or removed."""
    lost_properties = find_lost_properties(old, context.function)
    if not lost_properties:
        return
    declared = {parameter.name for parameter in context.function.parameters}
    groups = _group_by_segment(context, 1) or _group_by_segment(context, 0)
    for name, replacement in lost_properties.items():
        occurrences = [
            occurrence
            for occurrence in groups.get(name, ())
            if _normalize_name(occurrence.tag.names[0][0]) not in declared
        ]
        if not occurrences:
            continue
        if replacement and replacement not in groups:
            edits, reason = (
                rename_parameter(context, occurrences, replacement),
                f"renames it to {quote_code(replacement)}",
            )
        else:
            edits, reason = delete_parameter(context, occurrences), "removes that property"
        message = f"The comment documents {quote_code(name)}, but this change {reason}."
        yield context.create_finding(NAME, occurrences[0].start, name, message, confidence.HIGH, edits)


def _report_duplicates(context: RuleContext, undocumented: Sequence[str]) -> Iterator[Finding]:
    """Report a name that one uninterrupted list documents twice, either verbatim or while another is undocumented."""
    text = context.text
    first_tags: dict[tuple[str, ...], Tag] = {}
    declared = {parameter.name for parameter in context.function.parameters if not parameter.variadic}
    for previous, tag in pairwise([None, *parse_tags(context.doc)]):
        assert tag
        if previous is None or previous.kind != "param" or text[previous.end : tag.start].strip():
            first_tags = {}
        if tag.kind != "param" or len(tag.names) != 1 or tag.names[0][0] not in declared:
            continue
        name, start = tag.names[0]
        # Tags that differ in type or direction describe alternative uses of one parameter.
        first = first_tags.setdefault(tuple(text[tag.start : tag.description_start].split()), tag)
        is_verbatim = get_tag_description(context.doc, first) == get_tag_description(context.doc, tag)
        if first is not tag and (undocumented or is_verbatim):
            omission = f", and omits {', '.join(map(quote_code, undocumented))}" if undocumented else ""
            edits = [] if undocumented else delete_certain_tags(context, [tag])
            yield context.create_finding(
                NAME, start, name, f"The comment documents {quote_code(name)} twice{omission}.", confidence.HIGH, edits
            )
            return


def _create_tag_insertion(context: RuleContext, name: str) -> Fix | list[Edit]:
    """Return a fix that inserts a sibling's tag for `name` after the previous parameter's tag."""
    function, source = context.function, context.file.source
    index = [parameter.name for parameter in function.parameters].index(name)
    entry = context.tag_index.find_parameter_entry(function, function.parameters[index], extract_summary(function))
    previous_tags = [
        tag
        for documented_name, _, tag in _list_documented_names(parse_tags(context.doc))
        if index and documented_name == function.parameters[index - 1].name
    ]
    if entry is None or not previous_tags:
        return []
    (first_line, column), (last_line, end) = (
        context.doc.get_position(previous_tags[0].start),
        context.doc.get_position(previous_tags[0].end),
    )
    margin, line = source.get_line(first_line)[:column], source.get_line(last_line)
    if not previous_tags[0].has_certain_extent or line[end:].strip() or re.search(r"/\*|\"|\w", margin):
        return []
    indent = len(entry.head) - len(entry.head.lstrip())
    added_lines = [margin + tag_line[indent:] for tag_line in render_tag_entry(entry, 100 - column)]
    return Fix(last_line, last_line, "\n".join([line, *added_lines]), line)


def _report_added_parameters(context: RuleContext, old: Function, undocumented: Sequence[str]) -> Iterator[Finding]:
    was_documented = _list_documented_names(parse_tags(old.doc)) if old.doc else []
    old_names = {_normalize_name(parameter.name) for parameter in old.parameters if not parameter.variadic}
    if not old_names or not old_names <= {_normalize_name(name) for name, _, _ in was_documented}:
        return
    # A parameter that the comment mentions anywhere counts as documented.
    comment_words = set(IDENTIFIER.findall(context.text))
    if added := [
        name
        for name in undocumented
        if _normalize_name(name) not in old_names and name not in comment_words and name[0] != "_"
    ]:
        name, start, _ = _list_documented_names(parse_tags(context.doc))[-1]
        added_names = ", ".join(map(quote_code, added))
        message = f"This change adds {added_names}, but the comment documents only the other parameters."
        fix = _create_tag_insertion(context, added[0]) if len(added) == 1 else []
        yield context.create_finding(
            NAME, start, name, message, confidence.MEDIUM, fix, fingerprint_key=" ".join(added)
        )


def _is_non_parameter_word(name: str, function: Function) -> bool:
    """Return whether a word that stands where a name should is a type, a property, a callback's or no name."""
    if (name.lower() in _PLACEHOLDER_NAMES and name != "n") or name.isdigit():
        return True
    in_signature = {
        _normalize_name(word) for word in IDENTIFIER.findall(function.signature.replace(function.name, "", 1))
    }
    if name in in_signature or name.lower() in (
        _normalize_name(parameter.name).lower() for parameter in function.parameters
    ):
        return True
    owners = "|".join(re.escape(parameter.name) for parameter in function.parameters) or "(?!)"
    return function.traits.has_optional_types and bool(
        re.search(rf"\b(?:{owners})(?:\??\.|\[['\"]|\.(?:get|pop)\(['\"]){re.escape(name)}\b", function.body)
    )


def _names_type_of_undocumented(context: RuleContext, occurrence: DocumentedName, undocumented: Sequence[str]) -> bool:
    """Return whether `occurrence` is the type of a parameter that no tag names, as in `@param pool` for `pool *p`."""
    words = set(IDENTIFIER.findall(context.text[occurrence.start : occurrence.tag.end])[:3])
    return context.symbol.traits.has_header_files and any(
        parameter.name in undocumented
        and parameter.name not in words
        and re.search(rf"\b(?:struct|enum|union) {re.escape(occurrence.name)}\b", parameter.type)
        for parameter in context.function.parameters
    )


def _list_overload_parameters(context: RuleContext) -> set[str]:
    """Return the parameter names of the overloads that share this comment."""
    function = context.function
    return {
        parameter.name
        for other in context.file.functions_by_name.get(function.name, [])[:20]
        if not other.doc or "overload" in function.annotations + other.annotations
        for parameter in other.parameters
    }


def check_parameter_tags(context: RuleContext) -> Iterator[Finding]:
    function, old = context.function, context.old
    documented = _list_documented_names(parse_tags(context.doc))
    if not 0 < len(documented) <= _MAX_TAGS or function.role == "property":
        return
    if function.traits.doc_tool == "jsdoc" and _OTHER_SIGNATURE.search(context.text):
        return
    documented_names, declared = (
        {_normalize_name(name) for name, _, _ in documented},
        {parameter.name for parameter in function.parameters},
    )
    undocumented = [
        parameter.name
        for parameter in function.parameters
        if parameter.name and not parameter.variadic and _normalize_name(parameter.name) not in documented_names
    ]
    removed = {parameter.name for parameter in old.parameters} - declared if old else set()
    accepted, accepts_undeclared = (
        declared | _list_overload_parameters(context),
        _accepts_undeclared_arguments(function),
    )
    wrapped_lines = find_wrapped_lines(context)
    absent = {
        name: occurrences
        for name, occurrences in _group_by_segment(context, 0).items()
        if name not in accepted
        if not accepts_undeclared or (name in removed and old and not _may_still_accept(function, old, name))
        if not _is_non_parameter_word(_normalize_name(name), function)
        or _names_type_of_undocumented(context, occurrences[0], undocumented)
        if name in removed
        or any(
            occurrence.tag not in wrapped_lines and _is_parameter_name(context, occurrence)
            for occurrence in occurrences
        )
    }
    findings = list(_report_absent(context, absent, undocumented))
    if old:
        findings += _report_lost_properties(context, old)
    if not findings and old and undocumented:
        findings += _report_added_parameters(context, old, undocumented)
    yield from findings or _report_duplicates(context, undocumented)


def _may_still_accept(new: Function, old: Function, name: str) -> bool:
    """Return whether the removed parameter `name` may have moved into a variadic or a destructured one."""
    if not new.traits.has_optional_types:
        return _accepts_undeclared_arguments(new) != _accepts_undeclared_arguments(old)
    old_names = [parameter.name for parameter in old.parameters]
    index = old_names.index(name)
    if re.search(rf"[\"']{re.escape(name)}[\"']", f"{new.annotations} {new.body}"):
        return True
    if [parameter.variadic for parameter in new.parameters] == [parameter.variadic for parameter in old.parameters]:
        replacement = new.parameters[index].name
        return not replacement or replacement in old_names
    variadic_names = [parameter.name for parameter in new.parameters if parameter.variadic]
    if _accepts_undeclared_arguments(
        replace(new, parameters=tuple(parameter for parameter in new.parameters if not parameter.variadic))
    ):
        return True
    if not set(variadic_names) <= set(old_names):
        return True
    # A variadic parameter that the body only indexes by other keys cannot forward `name`.
    return not old.parameters[index].variadic and any(
        not new.body or re.search(rf"\b{re.escape(variadic_name)}\b(?!(?:\.get\(|\.pop\(|\[)[\"'])", new.body)
        for variadic_name in variadic_names
    )


def _is_parameter_name(context: RuleContext, occurrence: DocumentedName) -> bool:
    """Return False if `occurrence` is the first word of a description, as in `@param the size`."""
    name, tag = occurrence.name, occurrence.tag
    if (name, occurrence.start) not in tag.names:
        return False
    ends_spaced_list = occurrence.start == tag.names[-1][1] and context.text.endswith(", ", 0, occurrence.start)
    if ends_spaced_list and not tag.heading and not CODE_NAME.fullmatch(name):
        return False
    first_words = [documented_name.lower() for documented_name, _, _ in _list_documented_names(parse_tags(context.doc))]
    if any(documented_name in _DESCRIPTION_FIRST_WORDS for documented_name in first_words) or re.fullmatch(
        r"(?s)[a-z]+ (?:[a-z]+|of .*)", context.text[tag.names[0][1] : tag.end]
    ):
        return False
    looks_like_type = name.istitle() and not any(
        parameter.name[:1].isupper() for parameter in context.function.parameters
    )
    return not looks_like_type and not (name == "a" and not tag.heading and len(context.function.parameters) == 1)
