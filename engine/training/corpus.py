"""The corpus: functions with the first sentence of their doc comment, one file for each repository."""

import csv
import gzip
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.comments.sentences import extract_summary, parse_first_sentence
from engine.errors import InputError
from engine.parsing import file_classification
from engine.parsing.extraction import extract_functions
from engine.parsing.serialization import deserialize_function, serialize_function
from engine.types.source import Source, UnreadableError
from engine.types.symbol import Function

# In build order: deduplication keeps the first occurrence, so duplicates are dropped from the training split.
SPLITS = ("test", "validation", "train")
SOURCE = "the training split of the repositories in corpus-repositories.csv"
_MAX_BODY_LENGTH = 3000
_CONTEXT_FUNCTION_COUNT = 10

Record = dict[str, Any]


@dataclass(frozen=True)
class RepositoryEntry:
    repository: str
    commit: str
    license: str
    split: str


def get_repository_path(corpus_directory: Path, split: str, repository: str) -> Path:
    return corpus_directory / split / f"{repository.replace('/', '+')}.jsonl.gz"


def read_repository_list(path: Path) -> list[RepositoryEntry]:
    entries = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for line_number, row in enumerate(csv.DictReader(file, restval=""), start=2):
            entry = RepositoryEntry(
                *(row.get(name, "").strip() for name in ("repository", "commit", "license", "split"))
            )
            is_well_formed = re.fullmatch(r"\w[\w.-]*/[\w.-]+ [0-9a-f]{40}", f"{entry.repository} {entry.commit}")
            if not is_well_formed or entry.split not in SPLITS:
                raise InputError(
                    f"{path}:{line_number}: expected a repository as OWNER/NAME, a full commit SHA "
                    f"and a split, one of {', '.join(SPLITS)}"
                )
            entries.append(entry)
    return sorted(entries, key=lambda entry: SPLITS.index(entry.split))


def extract_records(sources: Iterable[Source]) -> list[Record]:
    """Return a record for each documented function in `sources`, except test, generated and vendored code."""
    records = []
    for source in sources:
        try:
            if file_classification.is_test_path(source.path) or file_classification.is_generated_or_vendored(source):
                continue
            functions = extract_functions(source)
        except UnreadableError:
            continue
        records += [record for index in range(len(functions)) if (record := _create_record(functions, index))]
    return records


def _create_record(functions: Sequence[Function], index: int) -> Record | None:
    function = functions[index]
    sentence = parse_first_sentence(function)
    if function.test or sentence is None or not extract_summary(function):
        return None
    nearby_functions = functions[max(0, index - _CONTEXT_FUNCTION_COUNT // 2) :][: _CONTEXT_FUNCTION_COUNT + 1]
    truncated_function = replace(
        function, body=function.body[:_MAX_BODY_LENGTH], own_body=function.own_body[:_MAX_BODY_LENGTH]
    )
    return serialize_function(truncated_function) | {
        "sentence": sentence.text,
        "action_word": sentence.verb,
        "file_context": [other.signature[:200] for other in nearby_functions if other is not function],
    }


class CorpusWriter:
    """Writes one file per repository into `corpus_directory`, deduplicating functions across all files."""

    def __init__(self, corpus_directory: Path) -> None:
        self._corpus_directory = corpus_directory
        self._code_digests: set[bytes] = set()
        self.counts: Counter[tuple[str, str]] = Counter()

    def add(self, entry: RepositoryEntry, records: Iterable[Record]) -> None:
        path = get_repository_path(self._corpus_directory, entry.split, entry.repository)
        path.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(path, "wt", compresslevel=1) as file:
            for record in records:
                # A signature without a body, such as `void close();`, is a duplicate only if the sentence matches.
                code = record["signature"] + (record["body"] or record["sentence"])
                digest = hashlib.blake2b(ascii("".join(code.split())).encode(), digest_size=10).digest()
                if digest not in self._code_digests:
                    self._code_digests.add(digest)
                    self.counts[record["language"], entry.split] += 1
                    file.write(json.dumps(record) + "\n")


def list_repositories(corpus_directory: Path, split: str) -> list[str]:
    paths = sorted((corpus_directory / split).glob("*.jsonl.gz"))
    if not paths:
        raise InputError(f"{corpus_directory} has no {split} split; build it with `docverb train corpus`")
    return [path.name.removesuffix(".jsonl.gz").replace("+", "/") for path in paths]


def read_functions(corpus_directory: Path, split: str, repository: str) -> list[Function]:
    with gzip.open(get_repository_path(corpus_directory, split, repository), "rt") as file:
        return [deserialize_function(json.loads(line)) for line in file]


def read_split(corpus_directory: Path, split: str) -> Iterator[tuple[str, list[Function]]]:
    """Yield each repository of `split` with its functions."""
    for repository in list_repositories(corpus_directory, split):
        yield repository, read_functions(corpus_directory, split, repository)
