"""The summarizers that the router chooses between."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.classifiers.model_store import ModelStore
from engine.classifiers.network import Classifier
from engine.classifiers.predictors import Prediction, predict_category
from engine.drafting.action_word_knn import NEIGHBOUR_COUNT, predict_verb_probabilities
from engine.drafting.draft_filters import extract_main_clause, find_ungrounded_stems
from engine.drafting.parameters import RetrievalParameters
from engine.drafting.prompt import build_literal_prompt, build_prompt
from engine.drafting.related_docs import RelatedDoc
from engine.drafting.retrieval import Neighbour, RetrievalIndex
from engine.drafting.templates import (
    adapt_neighbour_summary,
    summarize_accessor,
    summarize_delegation,
    summarize_override,
)
from engine.generation.protocol import Generation, Generator
from engine.text.tokenization import extract_content_stems
from engine.types.symbol import Function

RETRIEVAL = "retrieval"
# The language model, prompted with neighbours and hints for the summary that the author would write.
LANGUAGE_MODEL = "language-model"
# The language model, prompted for a description of the code alone.
LITERAL = "literal-language-model"
# These adapt the documentation of a related symbol, and apply to few functions.
INDEX_SUMMARIZERS = {"field": summarize_accessor, "delegate": summarize_delegation, "interface": summarize_override}
MODEL_SUMMARIZERS = (LANGUAGE_MODEL, LITERAL)
SUMMARIZERS = (*INDEX_SUMMARIZERS, RETRIEVAL, *MODEL_SUMMARIZERS)
_PROMPT_NEIGHBOUR_COUNT = 2
_BODY_LENGTH = 360
# Without neighbours, the same token budget fits more of the body.
_BODY_LENGTH_WITHOUT_NEIGHBOURS = 600


def _list_names(function: Function) -> str:
    return " ".join([function.name, *(parameter.name for parameter in function.parameters)])


@dataclass(frozen=True, slots=True)
class SummarizerInput:
    """A function with its predicted hints and its neighbours, the nearest first."""

    function: Function
    prediction: Prediction
    neighbours: Sequence[Neighbour]
    related_docs: Sequence[RelatedDoc] = ()

    @classmethod
    def create(
        cls,
        function: Function,
        index: RetrievalIndex,
        models: ModelStore,
        action_word_classifier: Classifier | None = None,
    ) -> "SummarizerInput":
        parameters = RetrievalParameters.load(models)
        neighbours = index.find_neighbours(function, NEIGHBOUR_COUNT, parameters.field_weights)
        classifier = action_word_classifier or models.load_classifier("action-word")
        probabilities = predict_verb_probabilities(function, neighbours, classifier, parameters.vote_weights)
        verb = max(probabilities, key=probabilities.__getitem__)
        is_confident = probabilities[verb] >= parameters.confident_verb_threshold
        return cls(function, Prediction(predict_category(function, models), verb, is_confident), neighbours)

    @property
    def similarity(self) -> float:
        return self.neighbours[0].similarity if self.neighbours else 0.0

    def find_neighbour_words(self, summary: str) -> set[str]:
        """Return the stems of `summary` that are in a neighbour's name or parameters but not in the code."""
        neighbour_stems = {
            stem
            for neighbour in self.neighbours[:_PROMPT_NEIGHBOUR_COUNT]
            for stem in extract_content_stems(_list_names(neighbour.function))
        }
        return find_ungrounded_stems(summary, self.function) & neighbour_stems


# An input, and the name of the summarizer to run on it.
SummarizerRequest = tuple[SummarizerInput, str]


@dataclass(frozen=True, slots=True)
class SummaryCandidate:
    summarizer: str
    summary: str
    # The inputs of the estimates that only the summarizer knows, such as `log_probability`.
    features: dict[str, float]

    @property
    def sentence(self) -> str:
        return self.summary.rstrip(".") + "."


def _build_input_prompt(summarizer_input: SummarizerInput, summarizer: str) -> str:
    if summarizer == LITERAL:
        return build_literal_prompt(summarizer_input.function, summarizer_input.related_docs)
    body_length = _BODY_LENGTH if summarizer_input.neighbours else _BODY_LENGTH_WITHOUT_NEIGHBOURS
    return build_prompt(
        summarizer_input.function,
        summarizer_input.prediction,
        summarizer_input.neighbours[:_PROMPT_NEIGHBOUR_COUNT],
        summarizer_input.related_docs,
        body_length,
        "plain",
    )


def _write_without_model(summarizer_input: SummarizerInput, summarizer: str) -> SummaryCandidate | None:
    function, neighbours = summarizer_input.function, summarizer_input.neighbours
    if summarizer == RETRIEVAL:
        summary = adapt_neighbour_summary(neighbours[0], function) if neighbours else ""
    else:
        summaries = (INDEX_SUMMARIZERS[summarizer](function, doc) for doc in summarizer_input.related_docs)
        summary = next(filter(None, summaries), "")
    return SummaryCandidate(summarizer, summary, {}) if summary else None


def _create_model_candidate(summarizer: str, generation: Generation) -> SummaryCandidate | None:
    main_clause = extract_main_clause(generation.text)
    values = generation.list_log_probabilities(len(main_clause))
    features = {"log_probability": sum(values) / len(values), "min_log_probability": min(values)}
    return SummaryCandidate(summarizer, summary, features) if (summary := " ".join(main_clause.split())) else None


def write_candidates(requests: Sequence[SummarizerRequest], generator: Generator) -> list[SummaryCandidate | None]:
    """Return each request's candidate, or None if its summarizer does not apply. Raises ModelUnavailableError."""
    prompts = {
        index: _build_input_prompt(summarizer_input, summarizer)
        for index, (summarizer_input, summarizer) in enumerate(requests)
        if summarizer in MODEL_SUMMARIZERS
    }
    results = generator.generate(list(prompts.values())) if prompts else ()
    generated = {
        index: _create_model_candidate(requests[index][1], generation)
        for index, generation in zip(prompts, results, strict=True)
    }
    return [
        generated.get(index) if index in prompts else _write_without_model(*request)
        for index, request in enumerate(requests)
    ]
