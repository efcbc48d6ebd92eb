"""The supported languages, one module each."""

from posixpath import splitext

from engine.parsing.languages import c, cpp, csharp, go, java, javascript, python, rust, typescript
from engine.parsing.languages.base import Language

_BY_SUFFIX = {
    ".java": java.JAVA,
    ".py": python.PYTHON,
    **dict.fromkeys((".c", ".h"), c.C),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".c++", ".C", ".hh", ".hpp", ".hxx", ".h++", ".ipp"), cpp.CPP),
    **dict.fromkeys((".js", ".jsx"), javascript.JAVASCRIPT),
    **dict.fromkeys((".mjs", ".cjs"), javascript.JAVASCRIPT_MODULE),
    ".ts": typescript.TYPESCRIPT,
    **dict.fromkeys((".mts", ".cts"), typescript.TYPESCRIPT_MODULE),
    ".tsx": typescript.TSX,
    ".go": go.GO,
    ".rs": rust.RUST,
    ".cs": csharp.CSHARP,
}
LANGUAGES_BY_NAME = {language.name: language for language in _BY_SUFFIX.values() if language is not typescript.TSX}


def detect_language(path: str, data: bytes = b"") -> Language | None:
    """Choose a file's language by its suffix, and a `.h` file's by its content as well."""
    suffix = splitext(path)[1]
    if suffix == ".h" and cpp.ONLY_CPP.search(data):
        return cpp.CPP
    return _BY_SUFFIX.get(suffix) or _BY_SUFFIX.get(suffix.lower())
