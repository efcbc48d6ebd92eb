"""Fit the router card: the similarity bands, and the summarizers to try for each band and category."""

import random
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from engine.classifiers.model_card import Card, write_card
from engine.classifiers.model_store import ModelStore
from engine.comments.sentences import extract_summary
from engine.drafting import routing
from engine.drafting.related_docs import RelatedDocIndex
from engine.drafting.retrieval import RetrievalIndex
from engine.drafting.routing import SummarizerEnsemble
from engine.drafting.summarizers import (
    INDEX_SUMMARIZERS,
    LANGUAGE_MODEL,
    LITERAL,
    RETRIEVAL,
    SummarizerInput,
    SummarizerRequest,
    SummaryCandidate,
)
from engine.generation.protocol import Generator
from engine.training import corpus
from engine.training.metrics import compute_rouge_l, tokenize_summary
from engine.training.search import maximize_by_coordinate
from engine.types.symbol import Function

VALIDATION_SOURCE = "the validation split of the repositories in corpus-repositories.csv"
_MIN_INDEX_EXAMPLES = 5
_MIN_ROUTE_EXAMPLES = 20
_BAND_STEPS = (-0.1, -0.05, 0.05, 0.1)


def score_summary(summary: str, function: Function) -> float:
    """Return the ROUGE-L of `summary` against the comment of `function`."""
    return compute_rouge_l(tokenize_summary(summary), tokenize_summary(extract_summary(function)))


def sample_functions(
    corpus_directory: Path, split: str, function_count: int
) -> Iterator[tuple[list[Function], list[Function]]]:
    """Yield each repository's functions, and an equal share of `function_count` of them that have a body."""
    sample_size = -(-function_count // len(corpus.list_repositories(corpus_directory, split)))
    for _, functions in corpus.read_split(corpus_directory, split):
        functions_with_body = [function for function in functions if function.body]
        yield functions, random.Random(0).sample(functions_with_body, min(sample_size, len(functions_with_body)))


def cache_candidates(ensemble: SummarizerEnsemble) -> SummarizerEnsemble:
    """Return a copy of `ensemble` that runs each summarizer at most once on each input object."""
    # The value keeps the input alive, so that its id stays unique.
    results: dict[tuple[int, str], tuple[SummarizerInput, SummaryCandidate | None]] = {}

    def write_candidates(requests: Sequence[SummarizerRequest]) -> list[SummaryCandidate | None]:
        new_requests = [(item, name) for item, name in requests if (id(item), name) not in results]
        for (item, name), candidate in zip(new_requests, ensemble.write(new_requests), strict=True):
            results[id(item), name] = item, candidate
        return [results[id(item), name][1] for item, name in requests]

    return replace(ensemble, write=write_candidates)


def learn_routes(
    scores: Sequence[tuple[str, int, Mapping[str, float]]], score_bonuses: Mapping[str, float]
) -> dict[str, list[str]]:
    """Select a summarizer for each category and band. Each of `scores` is (category, band, score by summarizer).

    A category deviates from the band's default only for a gain above one standard error.
    """
    cells: dict[tuple[str, int], list[Mapping[str, float]]] = defaultdict(list)
    for category, band, scores_by_summarizer in scores:
        row = {
            summarizer: score + score_bonuses.get(summarizer, 0) for summarizer, score in scores_by_summarizer.items()
        }
        cells[category, band].append(row)
        cells["any", band].append(row)

    def select_best(rows: Sequence[Mapping[str, float]]) -> str:
        return max(rows[0], key=lambda summarizer: sum(row[summarizer] for row in rows))

    def select_route(category: str, band: int) -> str:
        rows = cells[category, band]
        default = select_best(cells["any", band] or [row for *_, row in scores])
        if len(rows) < _MIN_ROUTE_EXAMPLES:
            return default
        category_best = select_best(rows)
        gains = [row[category_best] - row[default] for row in rows]
        return category_best if statistics.mean(gains) > statistics.stdev(gains) / len(gains) ** 0.5 else default

    categories = sorted({category for category, _ in cells})
    band_count = len(routing.DEFAULT_SIMILARITY_BANDS) + 1
    return {name: [select_route(name, band) for band in range(band_count)] for name in categories}


def _score_route(inputs: Sequence[SummarizerInput], route: Sequence[str], ensemble: SummarizerEnsemble) -> list[float]:
    """Return the ROUGE-L of the pipeline's draft for each of `inputs`, if every cell has `route`."""
    card = {"routes": {"any": [route]}, "similarity_bands": []}
    drafts, _ = routing.draft_summaries(inputs, replace(ensemble, card=card))
    return [score_summary(draft.summary, draft.function) for draft in drafts]


def _fit_routes(
    inputs: Sequence[SummarizerInput], scores: Sequence[Mapping[str, float]], bands: Sequence[float]
) -> tuple[dict[str, list[str]], float]:
    """Return the best key of `scores` for each category and each of `bands`, and their total score."""
    rows = [
        (item.prediction.category, routing.get_similarity_band(item, {"similarity_bands": bands}), row)
        for item, row in zip(inputs, scores, strict=True)
    ]
    routes = learn_routes(rows, {})
    return routes, sum(row[routes["any"][band]] for _, band, row in rows)


def _select_index_summarizers(inputs: Sequence[SummarizerInput], ensemble: SummarizerEnsemble) -> dict[str, list[str]]:
    """Return, by category, the index summarizers that raise ROUGE-L when they precede the language model."""
    selected: dict[str, list[str]] = {name: [] for name in ("any", *(item.prediction.category for item in inputs))}
    for name in INDEX_SUMMARIZERS:
        candidates = ensemble.write([(item, name) for item in inputs])
        applicable = [item for item, candidate in zip(inputs, candidates, strict=True) if candidate]
        scores = (_score_route(applicable, route, ensemble) for route in ([name, LANGUAGE_MODEL], [LANGUAGE_MODEL]))
        gains = defaultdict(list)
        for item, with_index, without_index in zip(applicable, *scores, strict=True):
            for category in ("any", item.prediction.category):
                gains[category].append(with_index - without_index)
        for category, names in selected.items():
            if sum(gains[category if len(gains[category]) >= _MIN_INDEX_EXAMPLES else "any"]) > 0:
                names.append(name)
    return selected


def _fit_similarity_bands(inputs: Sequence[SummarizerInput], scores: Sequence[Mapping[str, float]]) -> list[float]:
    def score_bands(boundaries: Mapping[str, float]) -> float:
        bands = list(boundaries.values())
        if any(lower >= upper for lower, upper in pairwise([0, *bands, 1])):
            return float("-inf")
        return _fit_routes(inputs, scores, bands)[1]

    initial = {str(index): boundary for index, boundary in enumerate(routing.DEFAULT_SIMILARITY_BANDS)}
    fitted_bands, _ = maximize_by_coordinate(
        initial, lambda boundary: [round(boundary + step, 2) for step in _BAND_STEPS], score_bands
    )
    return list(fitted_bands.values())


def fit_router(inputs: Sequence[SummarizerInput], ensemble: SummarizerEnsemble) -> Card:
    """Return a router card. A route runs the language model once, because a second prompt doubles the time."""
    sequences = {"model": [LANGUAGE_MODEL], "code": [LITERAL], "retrieval": [RETRIEVAL, LANGUAGE_MODEL]}
    ensemble = cache_candidates(ensemble)
    columns = {key: _score_route(inputs, route, ensemble) for key, route in sequences.items()}
    scores = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    bands = _fit_similarity_bands(inputs, scores)
    index_summarizers = _select_index_summarizers(inputs, ensemble)
    means = {key: round(statistics.mean(column), 3) for key, column in columns.items()}
    return {
        "predicts": "the summarizers to try, in order, by category and similarity band",
        "command": "docverb train router",
        "sources": [VALIDATION_SOURCE],
        "similarity_bands": bands,
        "routes": {
            # The other index summarizers come last, for the functions that would otherwise get no draft.
            category: [
                list(dict.fromkeys([*index_summarizers[category], *sequences[key], *INDEX_SUMMARIZERS])) for key in keys
            ]
            for category, keys in _fit_routes(inputs, scores, bands)[0].items()
        },
        "scores": {"validation": {"functions": len(inputs), "rouge_l": means}},
    }


def build_validation_inputs(corpus_directory: Path, function_count: int) -> list[SummarizerInput]:
    """Return inputs from the corpus, which has the documentation of functions but not of fields and types."""
    inputs, models = [], ModelStore()
    for functions, sample in sample_functions(corpus_directory, "validation", function_count):
        index, related_index = RetrievalIndex(functions), RelatedDocIndex(functions)
        inputs += [
            replace(SummarizerInput.create(function, index, models), related_docs=related_index.find_docs(function))
            for function in sample
        ]
    return inputs


def train_router(inputs: Sequence[SummarizerInput], generator: Generator, output_directory: Path) -> Card:
    card = fit_router(inputs, SummarizerEnsemble.load(ModelStore(), generator))
    write_card(output_directory, card)
    return card
