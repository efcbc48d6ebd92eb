"""Read function-summary pairs from the corpus or from an external JSON Lines file."""

import gzip
import json
import random
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from engine.comments.sentences import extract_summary
from engine.errors import InputError
from engine.parsing.serialization import deserialize_function
from engine.reproduction.names import LANGUAGES
from engine.reproduction.views import Snippet
from engine.text.verbs import convert_mood
from engine.training import corpus
from engine.training.category import parse_java_function
from engine.types.symbol import Function

# The shipped model's limit. Without it, one repository would supply half of the C pairs.
_MAX_PAIRS_PER_REPOSITORY = 5000


@dataclass(frozen=True)
class SummaryPair:
    function: Function
    snippet: Snippet
    repository: str
    # The comment's first sentence, verbatim.
    sentence: str
    # `sentence` in the third person, like a generated summary.
    summary: str
    # The base form of the verb that `parse_first_sentence` finds, or "".
    verb: str


def _read_json_lines(path: Path, parse_record: Callable[[corpus.Record], SummaryPair | None]) -> Iterator[SummaryPair]:
    # Not `enumerate`: a decompression error is raised before the loop variable advances.
    line_number = 1
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for line in file:
                if line.strip() and (pair := parse_record(json.loads(line))):
                    yield pair
                line_number += 1
    except KeyError as error:
        raise InputError(f"{path}: row {line_number} has no {error}") from None
    except (ValueError, TypeError, AttributeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: row {line_number} is malformed: {error}") from None


def _validate_string(field: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string in `{field}`, not {value!r:.40}")
    return value


def _parse_corpus_record(repository: str, language: str, record: corpus.Record) -> SummaryPair | None:
    if record["language"] not in LANGUAGES[language] or not record["body"]:
        return None
    for field in ("sentence", "action_word", "name", "signature", "body", "own_body", "result"):
        _validate_string(field, record[field])
    context = [_validate_string("file_context", signature) for signature in record["file_context"]]
    function = deserialize_function(record)
    snippet = Snippet.from_function(function, context)
    summary = extract_summary(function) or record["sentence"]
    return SummaryPair(function, snippet, repository, record["sentence"], summary, record["action_word"])


@lru_cache(maxsize=len(corpus.SPLITS))
def read_corpus_pairs(corpus_directory: Path, split: str, language: str) -> list[SummaryPair]:
    """Return the pairs of `split` whose function has a body, shuffled with a fixed seed."""
    pairs: list[SummaryPair] = []
    for repository in corpus.list_repositories(corpus_directory, split):
        path = corpus.get_repository_path(corpus_directory, split, repository)
        repository_pairs = list(_read_json_lines(path, partial(_parse_corpus_record, repository, language)))
        pairs += random.Random(0).sample(repository_pairs, min(len(repository_pairs), _MAX_PAIRS_PER_REPOSITORY))
    if not pairs:
        raise InputError(f"the {split} split of {corpus_directory} has no {language} functions")
    return random.Random(0).sample(pairs, len(pairs))


def read_external_pairs(path: Path) -> list[SummaryPair]:
    """Read JSON Lines in which each object has a Java method's `code` and its `reference` summary."""

    def parse_record(record: corpus.Record) -> SummaryPair:
        code, reference = (_validate_string(field, record[field]) for field in ("code", "reference"))
        if (function := parse_java_function(code)) is None:
            raise ValueError("`code` is not a Java method")
        summary = convert_mood(reference, third=True)
        return SummaryPair(function, Snippet.from_function(function), path.name, reference, summary, verb="")

    if not (pairs := list(_read_json_lines(path, parse_record))):
        raise InputError(f"{path} has no rows")
    return pairs
