"""Find the names that a comment's parameter tags document, and those among them that are no parameter."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from engine.comments.extent import ends_sentence
from engine.comments.parsed_doc import is_compound_identifier
from engine.comments.tags import Tag, get_tag_description, parse_tags
from engine.patterns import compile_lazily
from engine.rules.base import RuleContext
from engine.text.tokenization import IDENTIFIER, STOP_WORDS
from engine.types.parsed_file import ParsedFile
from engine.types.symbol import Doc, Function

_PLACEHOLDER_NAMES = frozenset(["none", "void", "na", "no", "nothing", "self", "cls", "this", "null", ""])
# These may take arguments that the signature does not show.
_WRAPPING_DECORATOR = compile_lazily(
    r"@(?!(?:staticmethod|classmethod|(?:abc\.)?abstractmethod|(?:typing\.)?(?:override|final))\b)"
)
_SCRIPT_BINDING = compile_lazily(r"\b(?:lua_State|PyObject|napi_callback_info|argv)\b")
_DESCRIPTION_FIRST_WORD = compile_lazily(r"(?i)the|an|optional|true|false|if|which|note|example|returns|see|called")
_FUNCTION_TYPE = compile_lazily(r"=>|Callable|[Ff]unction\b")


@dataclass(frozen=True, slots=True)
class DocumentedName:
    """One occurrence of a parameter or property name in the head of a tag."""

    name: str
    start: int
    tag: Tag

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.name)


def normalize_name(name: str) -> str:
    """Return the comparable form of `name`: `options` for `options.size`, and `size` for `_size`."""
    return re.split(r"[.\[]", name)[0].strip("_$")


def list_documented_names(doc: Doc) -> list[DocumentedName]:
    return [DocumentedName(*name, tag) for tag in parse_tags(doc) if tag.kind == "param" for name in tag.names]


def group_by_segment(doc: Doc, index: int) -> dict[str, list[DocumentedName]]:
    """Group the documented names by their segment at `index`: 0 for `options` in `options.size`, 1 for `size`."""
    groups: dict[str, list[DocumentedName]] = {}
    for documented in list_documented_names(doc):
        for segment in list(re.finditer(r"[\w$]+", documented.name))[index : index + 1]:
            occurrence = DocumentedName(segment[0], documented.start + segment.start(), documented.tag)
            groups.setdefault(segment[0], []).append(occurrence)
    return groups


def list_parameter_names(function: Function | None) -> list[str]:
    return [parameter.name for parameter in function.parameters] if function else []


def find_wrapped_lines(context: RuleContext) -> dict[Tag, Tag]:
    """Map each section entry that may be a wrapped line of the preceding entry to that entry."""
    declared_names = {*list_parameter_names(context.function), *list_parameter_names(context.old)}
    wrapped_lines = {}
    for previous, tag in pairwise(parse_tags(context.doc)):
        if not tag.heading or tag.section != previous.section or not tag.names or tag.names[0][0] in declared_names:
            continue
        before, after = get_tag_description(context.doc, previous), get_tag_description(context.doc, tag)
        if not before or tag.names[0][1] != tag.start or "---" in tag.heading:
            continue
        is_unfinished = before.endswith(",") or before.rpartition(" ")[2] in STOP_WORDS
        is_continued = is_unfinished or (ends_sentence(after) and not ends_sentence(before))
        has_other_format = _get_entry_format(context, tag) != _get_entry_format(context, previous)
        if is_continued or (has_other_format and _is_plain_label(context, tag)):
            wrapped_lines[tag] = previous
    return wrapped_lines


def _is_plain_label(context: RuleContext, tag: Tag) -> bool:
    """Return whether the head of `tag` is one word and a colon, as `default:` in a description is."""
    name = tag.names[0][0]
    return context.text.startswith(f"{name}:", tag.start) and not is_compound_identifier(name)


def _get_entry_format(context: RuleContext, tag: Tag) -> tuple[bool, bool, bool]:
    """Return whether the entry states a type, and whether its description starts with a letter, and with a capital."""
    first_character = context.text[tag.description_start : tag.description_start + 1]
    return "(" in context.text[tag.start : tag.description_start], first_character.isalpha(), first_character.isupper()


def _accepts_undeclared_arguments(function: Function) -> bool:
    if any(parameter.variadic or not parameter.name for parameter in function.parameters):
        return True
    if function.traits.has_destructuring:
        # A handler's comment, or an empty hook's, describes what it is called with.
        is_hook = re.match(r"_?(?:on|handle)[A-Z]", function.name) or not function.body.strip("{} \n\t")
        return "arguments" in function.body or bool(is_hook and not function.traits.checks_argument_count)
    is_wrapped = function.traits.has_decorators and _WRAPPING_DECORATOR.search(function.annotations)
    return bool(is_wrapped or _SCRIPT_BINDING.search(function.signature))


def _may_still_accept(new: Function, old: Function, name: str) -> bool:
    """Return whether the removed parameter `name` may have moved into a variadic or a destructured one."""
    if not new.traits.has_optional_types:
        return _accepts_undeclared_arguments(new) != _accepts_undeclared_arguments(old)
    old_names = list_parameter_names(old)
    index = old_names.index(name)
    if re.search(rf"[\"']{re.escape(name)}[\"']", f"{new.annotations} {new.body}"):
        return True
    if [parameter.variadic for parameter in new.parameters] == [parameter.variadic for parameter in old.parameters]:
        return new.parameters[index].name in ("", *old_names)
    variadic_names = {parameter.name for parameter in new.parameters if parameter.variadic}
    fixed_parameters = tuple(parameter for parameter in new.parameters if not parameter.variadic)
    if variadic_names.difference(old_names) or _accepts_undeclared_arguments(replace(new, parameters=fixed_parameters)):
        return True
    # A variadic parameter that the body only indexes by other keys cannot forward `name`.
    return not old.parameters[index].variadic and any(
        not new.body or re.search(rf"\b{re.escape(variadic_name)}\b(?!(?:\.get\(|\.pop\(|\[)[\"'])", new.body)
        for variadic_name in variadic_names
    )


def _is_non_parameter_word(name: str, function: Function) -> bool:
    """Return whether the word in a name's position is a placeholder, a type, a property or a closure's parameter."""
    signature_words = IDENTIFIER.findall(function.signature.replace(function.name, "", 1))
    parameter_names = list_parameter_names(function)
    if name.lower() in _PLACEHOLDER_NAMES or name.isdigit() or name in map(normalize_name, signature_words):
        return True
    if name.lower() in (normalize_name(parameter_name).lower() for parameter_name in parameter_names):
        return True
    owners = "|".join(map(re.escape, parameter_names)) or "(?!)"
    property_access = rf"\b(?:{owners})(?:\??\.|\[['\"]|\.(?:get|pop)\(['\"]){re.escape(name)}\b"
    is_in_closure = name in IDENTIFIER.findall(function.body) and name not in IDENTIFIER.findall(function.own_body)
    return function.traits.has_optional_types and (is_in_closure or bool(re.search(property_access, function.body)))


def _is_description_word(context: RuleContext, occurrence: DocumentedName) -> bool:
    """Return whether `occurrence` is part of a description, as `the` in `@param the size` is."""
    name, tag, parameter_names = occurrence.name, occurrence.tag, list_parameter_names(context.function)
    if (name, occurrence.start) not in tag.names:
        return True
    ends_spaced_list = occurrence.start == tag.names[-1][1] and context.text.endswith(", ", 0, occurrence.start)
    is_article = name == "a" and len(parameter_names) == 1
    if not tag.heading and (is_article or (ends_spaced_list and not is_compound_identifier(name))):
        return True
    if re.fullmatch(r"(?s)[a-z]+ (?:[a-z]+|of .*)", context.text[tag.names[0][1] : tag.end]):
        return True
    return name.istitle() and not any(parameter_name[:1].isupper() for parameter_name in parameter_names)


def _is_factory(context: RuleContext) -> bool:
    """Return whether the signature or the return tag declares that the result is a function."""
    heads = (context.text[tag.start : tag.description_start] for tag in parse_tags(context.doc) if tag.kind == "return")
    return context.symbol.traits.has_optional_types and any(
        map(_FUNCTION_TYPE.search, [context.function.result, *heads])
    )


def _index_shared_parameters(file: ParsedFile) -> set[tuple[str, str]]:
    """Return each function's name with each parameter of its overloads that have no comment of their own."""
    functions = (function for function in file.functions if not function.doc or "overload" in function.annotations)
    return {(function.name, parameter.name) for function in functions for parameter in function.parameters}


def find_absent_names(context: RuleContext, *, is_list_complete: bool) -> dict[str, list[DocumentedName]]:
    """Return the documented names that are no parameter. `is_list_complete` means that each parameter has a tag."""
    function, old = context.function, context.old
    groups = group_by_segment(context.doc, 0)
    if groups.keys() <= set(list_parameter_names(function)):
        return {}
    shared_parameters, wrapped_lines = context.file.get_view(_index_shared_parameters), find_wrapped_lines(context)
    accepts_undeclared = _accepts_undeclared_arguments(function)
    omits_names = any(map(_DESCRIPTION_FIRST_WORD.fullmatch, groups))
    # The remaining tags of a factory may describe the function that it returns.
    is_open = accepts_undeclared or omits_names or (is_list_complete and _is_factory(context))

    def is_absent(name: str) -> bool:
        if (function.name, name) in shared_parameters or _is_non_parameter_word(normalize_name(name), function):
            return False
        if old and name in list_parameter_names(old):
            return not (accepts_undeclared and _may_still_accept(function, old, name))
        return not is_open and any(
            occurrence.tag not in wrapped_lines and not _is_description_word(context, occurrence)
            for occurrence in groups[name]
        )

    return {name: occurrences for name, occurrences in groups.items() if is_absent(name)}
