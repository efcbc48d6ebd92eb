"""`wrong-verb` on a repository's functions: its findings as written, and its recall after a verb is inverted.

Each is measured with the action-word classifier, and with each ablation of `benchmarks.wrong_verbs`.
"""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from benchmarks.common import create_parser, format_share, open_commit
from benchmarks.wrong_verbs import ABLATIONS, ablate_classifier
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
    arguments = parser.parse_args()
    counts: Counter[tuple[str | None, str]] = Counter()
    for repository in arguments.repositories:
        with closing(open_commit(arguments.copies, repository, "HEAD")) as commit:
            contexts = list(iterate_contexts(commit))
        rng = random.Random(0)
        inverted = list(
            filter(None, (invert_verb(context, rng) for context in contexts if rng.random() < _SAMPLE_RATE))
        )
        for ablation in (None, *ABLATIONS):
            with ablate_classifier(ablation):
                candidates = [candidate for context in contexts for candidate in check_verb(context)]
                counts[ablation, "found"] += sum(any(check_verb(context)) for context in inverted)
            counts[ablation, "flagged"] += len(candidates)
            for candidate in candidates:
                location = f"{repository}:{candidate.symbol.path}:{candidate.symbol.line}"
                print(ablation or "classifier", location, format_message(candidate), sep="\t", flush=True)
        counts.update({(None, "functions"): len(contexts), (None, "inverted"): len(inverted)})
    for ablation in (None, *ABLATIONS):
        flagged = format_share(counts[ablation, "flagged"], counts[None, "functions"])
        found = format_share(counts[ablation, "found"], counts[None, "inverted"])
        print(f"{ablation or 'classifier'}: flagged as written {flagged}, found after inversion {found}")


if __name__ == "__main__":
    main()
