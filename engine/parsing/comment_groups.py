"""Recognize declarations that share one doc comment: Doxygen member groups and accessor pairs."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.patterns import compile_lazily
from engine.types.symbol import UNKNOWN_PARAMETERS, Function

_GROUP_MARKER = compile_lazily(r"[@\\]([{}])")
_TOPIC_COMMAND = compile_lazily(r"[@\\](?:defgroup|addtogroup|weakgroup)\b")
_GROUP_TITLE = compile_lazily(r"[@\\]name\b.*")


def _iter_member_groups(comments: Sequence[tuple[int, str]]) -> Iterator[tuple[int, int, bool]]:
    """Yield each innermost group's first and last line, and whether its opening comment has a description."""
    opening: tuple[int, bool] | None = None
    previous = ""
    for line, content in comments:
        for marker in _GROUP_MARKER.findall(content):
            if marker == "}" and opening:
                yield opening[0], line, opening[1]
            has_description = bool(re.search(r"\w", _GROUP_TITLE.sub("", content)))
            # A topic lists unrelated declarations. Its command may be in the comment before the marker.
            is_topic = _TOPIC_COMMAND.search(content if has_description else previous + content)
            opening = (line, has_description) if marker == "{" and not is_topic else None
        previous = "" if _GROUP_MARKER.search(content) else content


def share_group_docs(functions: Sequence[Function], comments: Sequence[tuple[int, str]]) -> list[Function]:
    """Apply a member's doc comment to the undocumented members after it. `comments` holds (line, text) pairs."""
    result, lines = list(functions), [function.start_line for function in functions]
    for first_line, last_line, has_description in _iter_member_groups(comments):
        owner_index = None
        for index in range(bisect_left(lines, first_line), bisect_left(lines, last_line + 1)):
            doc = result[index].doc
            if doc and not _GROUP_TITLE.search(doc.raw):
                owner_index = index
            elif owner_index is not None or has_description:
                result[index] = replace(result[index], has_non_doc_comment=True)
                if owner_index is not None:
                    result[owner_index] = _allow_other_tags(result[owner_index])
    return result


def _allow_other_tags(function: Function) -> Function:
    if UNKNOWN_PARAMETERS in function.parameters[-1:]:
        return function
    return replace(function, parameters=(*function.parameters, UNKNOWN_PARAMETERS))


def share_accessor_docs(functions: Sequence[Function]) -> list[Function]:
    """Mark an accessor as "special" if its doc comment covers both the getter and the setter."""
    result = list(functions)
    accessors: dict[str, list[int]] = defaultdict(list)
    for index, function in enumerate(functions):
        if function.role == "property":
            accessors[function.qualified_name].append(index)
    for indexes in accessors.values():
        documented = [index for index in indexes if functions[index].doc]
        if len(indexes) > 1 and len(documented) == 1:
            result[documented[0]] = replace(_allow_other_tags(functions[documented[0]]), role="special")
    return result
