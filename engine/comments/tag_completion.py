"""Choose a draft's tags. A tag that would only repeat the signature is never written."""

from engine.comments.tag_reuse import TagEntry, TagIndex
from engine.types.symbol import Function

# The linters of these tools accept no parameter tags, but reject a partial list.
_TOOLS_REQUIRING_ALL_OR_NO_TAGS = ("sphinx", "doxygen", "xmldoc")


def select_tag_entries(function: Function, summary: str, tag_index: TagIndex) -> list[TagEntry]:
    """Return the reusable tags, without the parameter tags if the language's linter would reject their list."""
    entries = tag_index.find_entries(function, summary)
    parameter_entries = [
        tag_index.find_parameter_entry(function, parameter, summary)
        for parameter in function.parameters
        if parameter.name not in ("", "this")
    ]
    if function.traits.doc_tool in _TOOLS_REQUIRING_ALL_OR_NO_TAGS and not all(parameter_entries):
        return [entry for entry in entries if entry not in parameter_entries]
    return entries
