"""List a file's words without parsing it, so that the index can tell which few files are worth parsing."""

import re
import string

from engine.parsing.languages import detect_language
from engine.parsing.pages.formats import detect_page_format
from engine.parsing.saved_output import is_saved_output, is_saved_page
from engine.patterns import compile_lazily
from engine.types.parsed_file import ParsedFile
from engine.types.repository import FileWords
from engine.types.source import Source, decode

_DATA_FILE = compile_lazily(
    r"""
    \.(?:png|jpe?g|gif|svg|ico|webp|bmp|tiff?|pdf|e?ps|mp[34]|wav|ogg|webm|woff2?|[ot]tf|eot
       |zip|gz|tgz|bz2|xz|jar|whl|so|dll|exe|bin|dat|np[yz]|pkl|onnx|safetensors|parquet|[ct]sv
       |lock|sum|map|snap|pot?|ipynb|patch|diff|log)$
    | (?:^|/)package-lock\.json$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The bytes read of a file that is neither source code nor a page. A larger one is data, not configuration.
_MAX_OTHER_FILE_BYTES = 300_000
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode() + bytes(range(128, 256))
_SEPARATORS_TO_SPACES = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_DECLARED_NAME = compile_lazily(
    rb"""
    (?: \b(?:class|struct|union|interface|enum|trait|type|record|impl|mod|namespace|def|fn|func|function|define)[ \t]+
        # A Go receiver, a Rust trait, or an export macro in front of the name.
        (?: \([^()\n]{1,100}\)[ ] | [\w:<>]{1,100}[ ]for[ ] | (?:class|[A-Z_]{3,60})[ \t]+(?=[A-Z]) )?
        # The end of a C typedef.
      | \n\}[ \t]*
    ) (?=(\w+))
    """,
    re.VERBOSE,
)


def is_indexed_path(path: str) -> bool:
    """Return False for media, archives and lock files, which declare no names."""
    return not _DATA_FILE.search(path)


def split_index_words(data: bytes) -> list[bytes]:
    return data.translate(_SEPARATORS_TO_SPACES).split()


def _join_distinct_words(data: bytes) -> bytes:
    return b" %b " % b" ".join(set(split_index_words(data)))


def _split_documentation(source: Source) -> tuple[bytes, bytes]:
    """Return the code and the documentation of `source`."""
    data = source.normalized_data
    if detect_page_format(source.path):
        return b"", b"" if is_saved_page(data) else data
    language = detect_language(source.path)
    if language is None:
        return b"" if is_saved_output(data) else data[:_MAX_OTHER_FILE_BYTES], b""
    segments = language.symbol_grammar.segment_pattern.findall(data)
    return b"\n".join([code for code, _ in segments]), b"\n".join([comment for _, comment in segments])


def scan_code_words(file: ParsedFile) -> frozenset[str]:
    """Return the words outside the documentation of `file`, by a lexical scan. Call it through `file.get_view`."""
    return frozenset(decode(_join_distinct_words(_split_documentation(file.source)[0])).split(" "))


def scan_words(source: Source) -> FileWords:
    """Return the words of `source`. Raises UnreadableError for a binary or oversized file."""
    code, documentation = _split_documentation(source)
    declared = b" ".join(_DECLARED_NAME.findall(code)) if detect_language(source.path) else b""
    return FileWords(*map(_join_distinct_words, (code, documentation, declared)))
