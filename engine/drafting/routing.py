"""The drafting pipeline: route each function to summarizers, verify their candidates, and choose one or abstain."""

from bisect import bisect
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.classifiers.model_card import Card
from engine.classifiers.model_store import ModelStore
from engine.classifiers.predictors import Prediction
from engine.drafting import summarizers
from engine.drafting.context import NearbyFunctions, load_related_declarations
from engine.drafting.related_docs import RelatedDocIndex
from engine.drafting.retrieval import RetrievalIndex
from engine.drafting.summarizers import (
    INDEX_SUMMARIZERS,
    LANGUAGE_MODEL,
    MODEL_SUMMARIZERS,
    RETRIEVAL,
    SummarizerInput,
    SummarizerRequest,
    SummaryCandidate,
)
from engine.drafting.templates import build_summary_from_name
from engine.drafting.verification import ACCEPTANCE_CARD, Verdict, verify_candidate
from engine.generation.protocol import Generator, ModelUnavailableError
from engine.index.proximity import get_language_family
from engine.types.repository import Repository
from engine.types.symbol import Function

# The band boundaries that index the `routes` of a card without `similarity_bands`.
DEFAULT_SIMILARITY_BANDS = (0.4, 0.55, 0.7)
RETRIEVAL_ONLY_NOTE = "Drafts come from retrieval alone: {}"
# Older router cards name a summarizer that the language model's has replaced.
_SUMMARIZER_ALIASES = {"steered-language-model": LANGUAGE_MODEL}


@dataclass(frozen=True, slots=True)
class Draft:
    function: Function
    prediction: Prediction
    # In the third person, with a full stop; `format_summary` converts it to a file's style.
    summary: str
    summarizer: str
    # The probability that `summary` is true or, without an acceptance card, its expected ROUGE-L.
    confidence: float
    # False if the pipeline abstains: `summary` is then only a guess, which a review does not post.
    is_accepted: bool = False


@dataclass(frozen=True)
class SummarizerEnsemble:
    """The summarizers to route between."""

    # A router card: `routes` and, optionally, `similarity_bands`. Without `acceptance`, `confidence` and `offer_from`.
    card: Card
    # Runs each request's summarizer. Raises ModelUnavailableError.
    write: Callable[[Sequence[SummarizerRequest]], Sequence[SummaryCandidate | None]]
    # Overrides the shipped category classifier.
    categorize: Callable[[Function], str] | None = None
    # The acceptance card. Without one, nothing is verified, and the route's first candidate is the draft.
    acceptance: Card | None = None

    @classmethod
    def load(cls, models: ModelStore, generator: Generator) -> "SummarizerEnsemble":
        acceptance = (models if models.has_model(ACCEPTANCE_CARD) else ModelStore()).read_card(ACCEPTANCE_CARD)
        write = partial(summarizers.write_candidates, generator=generator)
        return cls(models.read_card("router"), write, acceptance=acceptance)

    def is_certain(self, summarizer: str, confidence: float) -> bool:
        if self.acceptance:
            return bool(confidence >= self.acceptance["thresholds"]["true"])
        return bool(confidence >= self.card["offer_from"].get(summarizer, float("inf")))

    def verify(self, summarizer_input: SummarizerInput, candidate: SummaryCandidate) -> Verdict:
        if self.acceptance:
            return verify_candidate(summarizer_input, candidate, self.acceptance)
        weights = self.card["confidence"][candidate.summarizer]
        rouge_l = sum(weights.get(name, 0) * value for name, value in candidate.features.items())
        return Verdict(rouge_l, rouge_l, is_accepted=False)


def get_similarity_band(summarizer_input: SummarizerInput, card: Card) -> int:
    return bisect(card.get("similarity_bands", DEFAULT_SIMILARITY_BANDS), summarizer_input.similarity)


def select_route(summarizer_input: SummarizerInput, ensemble: SummarizerEnsemble) -> list[str]:
    """Return the summarizers to try, in order. A cell of the card's `routes` is one name or a list."""
    routes = ensemble.card["routes"]
    cell = routes.get(summarizer_input.prediction.category, routes["any"])[
        get_similarity_band(summarizer_input, ensemble.card)
    ]
    if not isinstance(cell, str):
        return list(cell)
    name = _SUMMARIZER_ALIASES.get(cell, cell)
    return list(dict.fromkeys([name, LANGUAGE_MODEL])) if ensemble.acceptance else [name]


_VerifiedCandidate = tuple[SummaryCandidate, Verdict]


def _run_routes(
    inputs: Sequence[SummarizerInput], routes: Sequence[Sequence[str]], ensemble: SummarizerEnsemble
) -> list[list[_VerifiedCandidate]]:
    """Try the summarizers of each input's route in order, until one's candidate is accepted."""
    results: list[list[_VerifiedCandidate]] = [[] for _ in inputs]
    pending = {index: deque(route) for index, route in enumerate(routes) if route}
    while pending:
        # The summarizers that need no model run first, so that the model gets few, large batches.
        indices = [index for index, route in pending.items() if route[0] not in MODEL_SUMMARIZERS] or list(pending)
        requests = [(inputs[index], pending[index].popleft()) for index in indices]
        for index, candidate in zip(indices, ensemble.write(requests), strict=True):
            if candidate:
                verdict = ensemble.verify(inputs[index], candidate)
                results[index].append((candidate, verdict))
                if verdict.is_accepted:
                    pending[index].clear()
        pending = {index: route for index, route in pending.items() if route}
    return results


def _select_draft(summarizer_input: SummarizerInput, results: Sequence[_VerifiedCandidate]) -> Draft:
    """Return the accepted candidate; or else the first that is consistent with the code; or else the name in words."""
    function, prediction = summarizer_input.function, summarizer_input.prediction
    usable = [(candidate, verdict) for candidate, verdict in results if verdict.is_consistent]
    if not usable:
        return Draft(function, prediction, build_summary_from_name(function, prediction.action_word), "name", 0.0)
    candidate, verdict = max(usable, key=lambda result: result[1].is_accepted)
    summarizer = LANGUAGE_MODEL if candidate.summarizer in MODEL_SUMMARIZERS else candidate.summarizer
    confidence = round(verdict.true_probability, 2)
    return Draft(function, prediction, candidate.sentence, summarizer, confidence, verdict.is_accepted)


def draft_summaries(inputs: Sequence[SummarizerInput], ensemble: SummarizerEnsemble) -> tuple[list[Draft], list[str]]:
    """Return a draft for each of `inputs`, and a note if the language model is unavailable."""
    if categorize := ensemble.categorize:
        inputs = [
            replace(item, prediction=replace(item.prediction, category=categorize(item.function))) for item in inputs
        ]
    routes = [select_route(summarizer_input, ensemble) for summarizer_input in inputs]
    try:
        results, notes = _run_routes(inputs, routes, ensemble), []
    except ModelUnavailableError as error:
        # In the lowest band, the nearest neighbour's summary describes an unrelated function.
        routes = [
            [*INDEX_SUMMARIZERS, RETRIEVAL] if get_similarity_band(item, ensemble.card) else [*INDEX_SUMMARIZERS]
            for item in inputs
        ]
        results, notes = _run_routes(inputs, routes, ensemble), [RETRIEVAL_ONLY_NOTE.format(error)]
    return list(map(_select_draft, inputs, results)), notes


def build_summarizer_inputs(
    functions: Sequence[Function], nearby_functions: NearbyFunctions, repository: Repository, models: ModelStore
) -> list[SummarizerInput]:
    indexes = {family: RetrievalIndex(members, functions) for family, members in nearby_functions.items()}
    declarations = load_related_declarations(functions, repository)
    related_indexes = {
        family: RelatedDocIndex(
            [*members, *(symbol for symbol in declarations if get_language_family(symbol.path) == family)]
        )
        for family, members in nearby_functions.items()
    }
    inputs = []
    for function in functions:
        family = get_language_family(function.path)
        related_docs = related_indexes[family].find_docs(function)
        inputs.append(replace(SummarizerInput.create(function, indexes[family], models), related_docs=related_docs))
    return inputs
