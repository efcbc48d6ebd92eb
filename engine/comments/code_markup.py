"""The markup that sets off a name as code: inline code, and the links that a doc tool resolves."""

import re

from engine.patterns import compile_lazily
from engine.types.traits import DocTool

_NAME = r"[A-Za-z_$][\w$]{0,200}+"
_TARGET = rf"(?P<target>(?:\#|::)?{_NAME}(?:(?:\.|::|\#){_NAME}){{0,12}}+)(?![~*])(?:\([^()]{{0,200}}\))?"
_SPHINX_ROLES = r"(?:py:|c:|cpp:|js:)?(?:class|meth|func|attr|exc|data|const|obj|mod|member|macro|type|struct)"
_INLINE_TAG_LINKS = (
    rf"\{{@(?:link|linkplain|linkcode|value)\s++{_TARGET}(?=[\s|}}])",
    rf"(?<!\S)@see[ \t]++{_TARGET}[ \t]*+$",
    rf"(?<!\S)@(?:throws|exception)[ \t]++\{{?(?=[\w.]*(?:Exception|Error)\b){_TARGET}",
)
_LINK_SOURCES: dict[DocTool, tuple[str, ...]] = {
    "javadoc": _INLINE_TAG_LINKS,
    "jsdoc": _INLINE_TAG_LINKS,
    "xmldoc": (rf"\bcref=\"(?:[TMPFE]:)?{_TARGET}(?:\{{[\w, ]*\}})?\"",),
    "rustdoc": (
        rf"\[`{_TARGET}!?`\](?![(\[:])",
        rf"\](?:\(|: )(?=(?:crate|super|self|Self)::){_TARGET}(?=\)|$)",
    ),
    "sphinx": (
        rf":{_SPHINX_ROLES}:`(?:[^`<>]{{1,100}}<)?~?\.?{_TARGET}>?`",
        rf"^[ \t]*+\.\. auto(?:class|function|method|attribute|data|exception)::[ \t]++{_TARGET}",
    ),
    "doxygen": (rf"(?<!\S)[@\\](?:ref|see|sa|link|copydoc)[ \t]++{_TARGET}",),
    "godoc": (rf"(?<![\w\]])\[\*?(?=[\w.]*[A-Z]){_TARGET}\](?![\w(:\[])",),
    "markdown": (rf"\{{{_SPHINX_ROLES}\}}`(?:[^`<>]{{1,100}}<)?~?\.?{_TARGET}>?`",),
}
# In each pattern, the group `target` is a qualified name.
LINK_PATTERNS = {
    tool: [compile_lazily(source, re.MULTILINE) for source in sources] for tool, sources in _LINK_SOURCES.items()
}
# Inline code that contains only a qualified name or a call of one.
QUOTED_NAME_PATTERNS = [
    compile_lazily(source)
    for source in (
        rf"`(?<![:`\w]`)`?{_TARGET}`(?![_\w])",
        rf"\{{@code {_TARGET}\}}",
        rf"<(?:code|c|tt)>{_TARGET}</",
        rf"<paramref name=\"{_TARGET}\"",
        rf"[@\\](?<!\S.)[pac] {_TARGET}",
    )
]
# Inline code with any content, and the tags and directives that take a name.
CODE_SPAN = compile_lazily(
    r"``[^`]{1,300}``|`[^`]{1,300}`|\{@\w++\s[^{}]{1,300}\}|<(code|c|tt|var)>.{1,300}?</\1>|\b(?:cref|name)=\"[^\"\n]*+\""
    r"|(?<!\w)[@\\](?:see|sa|throws?|exception|ref|copydoc|link|extends|memberof|p|a|c)[ \t]++[\w.:#~]++"
    r"|(?<!\w)@\w++[ \t]++\{[^{}\n]{1,200}\}|:raises?[ \t]++[\w.]++:|^[ \t]*+\.\. (?:auto\w++|[\w:]*(?:method|class"
    r"|function|attribute|data|option|envvar|confval))::.*?$",
    re.DOTALL | re.MULTILINE,
)
# A name in brackets, which is a link in a comment, but not on a page.
BRACKETED_NAME = compile_lazily(r"\[(?<=\s\[)[\w.:]++\]")
