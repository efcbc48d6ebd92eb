"""Build the adapter's training examples, with prompts in the same format as at inference."""

import random
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from engine.classifiers.model_store import ModelStore
from engine.classifiers.network import Classifier
from engine.comments.sentences import extract_summary
from engine.drafting.draft_filters import is_well_formed, says_more_than_name
from engine.drafting.prompt import build_literal_prompt, build_prompt
from engine.drafting.related_docs import RelatedDocIndex
from engine.drafting.retrieval import RetrievalIndex
from engine.drafting.summarizers import SummarizerInput
from engine.text.tokenization import CODE_NAME, extract_content_stems
from engine.text.verbs import get_lemma
from engine.training import action_word, corpus
from engine.training.references import Reference, RepositoryOpener, resolve_references
from engine.types.symbol import Function

# A prompt, and the summary that continues it.
TrainingExample = tuple[str, str]

_MAX_EXAMPLES_PER_REPOSITORY = 10_000
# As at run time, neighbours come from the nearest files.
_FUNCTIONS_PER_INDEX = 3000
_NO_NEIGHBOURS_RATE = 0.33
_NEIGHBOUR_COUNTS = (1, 2, 2, 2, 3, 4)
_BODY_LENGTHS = (360, 360, 600, 900)
# Downsample the least informative examples: copies of a neighbour's summary, bodiless declarations, restated names.
_COPY_KEEP_RATE = 0.3
_DECLARATION_KEEP_RATE = 0.3
_RESTATED_NAME_KEEP_RATE = 0.25
# Hint dropout makes ablations possible.
_HINT_DROPOUT_RATE = 0.07
# An uninformative name forces the model to use the body.
_RENAME_RATE = 0.1
_UNINFORMATIVE_NAMES = ("f", "fn", "func", "foo", "helper", "anonymous", "impl", "doIt", "run", "process")
_MIN_GROUNDED_FRACTION = 0.75
_MODELS = ModelStore()


def _is_supported(summary: str, prompt: str) -> bool:
    """Return False if `summary` has facts that `prompt` lacks, which would teach the model to invent."""
    summary_stems = extract_content_stems(summary.partition(" ")[2])
    has_unknown_identifier = any(name not in prompt for name in CODE_NAME.findall(summary))
    is_ungrounded = len(summary_stems - extract_content_stems(prompt)) > max(
        1, (1 - _MIN_GROUNDED_FRACTION) * len(summary_stems)
    )
    return not has_unknown_identifier and not is_ungrounded


def _rename_function(function: Function, name: str) -> Function:
    substitute_name = partial(re.sub, rf"\b{re.escape(function.name)}\b", name)
    return replace(
        function, name=name, signature=substitute_name(function.signature), body=substitute_name(function.body)
    )


def _build_example(
    function: Function,
    index: RetrievalIndex | None,
    related_index: RelatedDocIndex,
    classifier: Classifier,
    rng: random.Random,
) -> TrainingExample | None:
    summary = extract_summary(function)
    related_docs = related_index.find_docs(function)
    can_rename = function.role == "function" and function.body and function.name not in summary
    if not index and can_rename and rng.random() < _RENAME_RATE:
        function = _rename_function(function, rng.choice(_UNINFORMATIVE_NAMES))
    summarizer_input = SummarizerInput.create(function, index or RetrievalIndex([]), _MODELS, classifier)
    neighbours = summarizer_input.neighbours[: rng.choice(_NEIGHBOUR_COUNTS)]
    first_word = summary.split()[0]
    # Keep a summary that does not start with a verb only if a neighbour's starts with the same word.
    if not get_lemma(first_word) and not any(other.summary.split()[0] == first_word for other in neighbours):
        return None
    if any(other.summary == summary for other in neighbours) and rng.random() > _COPY_KEEP_RATE:
        return None
    category, verb = (
        hint if rng.random() > _HINT_DROPOUT_RATE else ""
        for hint in (summarizer_input.prediction.category, summarizer_input.prediction.action_word)
    )
    prediction = replace(summarizer_input.prediction, category=category, action_word=verb)
    prompt = build_prompt(function, prediction, neighbours, related_docs, rng.choice(_BODY_LENGTHS), "plain")
    return (prompt, f" {summary}\n") if _is_supported(summary, prompt) else None


def _iterate_examples(
    functions: Sequence[Function], classifier: Classifier, rng: random.Random
) -> Iterator[TrainingExample]:
    indexes = [
        RetrievalIndex(functions[start : start + _FUNCTIONS_PER_INDEX])
        for start in range(0, len(functions), _FUNCTIONS_PER_INDEX)
    ]
    related_index = RelatedDocIndex(functions)
    offsets_by_summary = {extract_summary(function): offset for offset, function in enumerate(functions)}
    for summary, offset in rng.sample(list(offsets_by_summary.items()), len(offsets_by_summary)):
        function = functions[offset]
        index = indexes[offset // _FUNCTIONS_PER_INDEX] if rng.random() > _NO_NEIGHBOURS_RATE else None
        is_informative = says_more_than_name(summary, function) or rng.random() < _RESTATED_NAME_KEEP_RATE
        if not is_well_formed(summary) or not is_informative:
            continue
        is_kept = function.body or rng.random() < _DECLARATION_KEEP_RATE
        if is_kept and (example := _build_example(function, index, related_index, classifier, rng)):
            yield example


def _build_repository_examples(
    corpus_directory: Path, round_number: int, repository: str, classifier: Classifier
) -> list[TrainingExample]:
    functions = corpus.read_functions(corpus_directory, "train", repository)
    rng = random.Random(f"{repository} {round_number}")
    return list(islice(_iterate_examples(functions, classifier, rng), _MAX_EXAMPLES_PER_REPOSITORY))


def build_examples(corpus_directory: Path, work_directory: Path, round_number: int) -> list[TrainingExample]:
    """Return one epoch of examples. Each `round_number` augments the same functions differently."""
    classifiers = action_word.train_out_of_fold_classifiers(corpus_directory, work_directory)
    with ProcessPoolExecutor() as pool:
        examples_by_repository = pool.map(
            partial(_build_repository_examples, corpus_directory, round_number), classifiers, classifiers.values()
        )
        return [example for examples in examples_by_repository for example in examples]


def build_literal_examples(
    references: Sequence[Reference], open_repository: RepositoryOpener, corpus_directory: Path
) -> list[TrainingExample]:
    """Return an example for the model-written `summary` of each of `references`."""
    examples = []
    for name, _, resolved in resolve_references(references, open_repository):
        declarations = {file.source.path: file.other_symbols for _, _, file in resolved}
        index = RelatedDocIndex(chain(corpus.read_functions(corpus_directory, "train", name), *declarations.values()))
        examples += [
            (build_literal_prompt(function, index.find_docs(function)), f" {reference['summary']}\n")
            for reference, function, _ in resolved
        ]
    return examples
