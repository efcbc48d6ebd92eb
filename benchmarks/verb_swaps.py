"""`wrong-verb` on a repository's functions: its findings as written, and its recall after each verb is inverted."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from benchmarks.common import create_parser, format_share, open_commit
from benchmarks.wrong_verbs import ablate_classifier, add_ablation_option
from bot.git.snapshot import Commit
from engine.classifiers.model_store import ModelStore
from engine.index.memory_repository import MemoryRepository
from engine.index.proximity import get_language_family
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.file_classification import is_production_path
from engine.parsing.files import is_reviewed_path, parse_files
from engine.pipeline.formatting import format_message
from engine.rules.base import RuleContext, RuleEnvironment
from engine.rules.wrong_verb.rule import check_verb
from engine.text.verb_lexicon import are_antonyms
from engine.text.verbs import VERBS, inflect_verb
from engine.types.source import UnreadableError

# The share of the eligible comments whose verb is inverted.
_SAMPLE_RATE = 0.1


def iterate_contexts(commit: Commit) -> Iterator[RuleContext]:
    environment = RuleEnvironment(ModelStore(), RepositoryIndex(MemoryRepository([])))
    for path in commit.paths:
        if get_language_family(path) and is_reviewed_path(path) and is_production_path(path):
            with suppress(UnreadableError):
                for file in parse_files([commit.read(path)])[0]:
                    functions = (function for function in file.functions if function.doc and not function.test)
                    yield from (RuleContext(function, file, environment) for function in functions)


def invert_verb(context: RuleContext, rng: random.Random) -> RuleContext | None:
    """Return `context` with an antonym for its comment's action word, or None if there is none."""
    sentence = context.sentence
    if not (sentence and sentence.summary):
        return None
    antonyms = sorted(verb for verb in VERBS if are_antonyms(sentence.verb, verb))
    if not antonyms:
        return None
    raw, start = context.doc.raw, sentence.word_start
    raw = raw[:start] + inflect_verb(rng.choice(antonyms), like=sentence.word) + raw[start + len(sentence.word) :]
    return replace(context, symbol=replace(context.symbol, doc=replace(context.doc, raw=raw)))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("repositories", nargs="+", metavar="OWNER/NAME")
    add_ablation_option(parser)
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    with ablate_classifier(arguments.ablation):
        for repository in arguments.repositories:
            rng = random.Random(0)
            with closing(open_commit(arguments.copies, repository, "HEAD")) as commit:
                for context in iterate_contexts(commit):
                    counts["functions"] += 1
                    for candidate in check_verb(context):
                        counts["flagged"] += 1
                        location = f"{repository}:{context.symbol.path}:{context.symbol.line}"
                        print(candidate.kind.name, location, format_message(candidate), sep="\t", flush=True)
                    if rng.random() < _SAMPLE_RATE and (inverted := invert_verb(context, rng)):
                        counts.update(inverted=1, found=any(check_verb(inverted)))
    print(f"Flagged as written: {format_share(counts['flagged'], counts['functions'])}")
    print(f"Found after inversion: {format_share(counts['found'], counts['inverted'])}")


if __name__ == "__main__":
    main()
