"""Verify a candidate against the code and the index, and estimate whether it is true and acceptable as written."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from engine.classifiers.model_card import Card
from engine.drafting import draft_filters
from engine.drafting.summarizers import INDEX_SUMMARIZERS, LANGUAGE_MODEL, RETRIEVAL, SummarizerInput, SummaryCandidate
from engine.text.tokenization import extract_content_stems, split_words
from engine.text.verb_lexicon import are_synonyms, extract_action_verbs
from engine.text.verbs import get_lemma
from engine.types.symbol import Function

ACCEPTANCE_CARD = "draft-acceptance"
# Code implies these words by its structure, so they do not count as ungrounded.
_GENERIC_STEMS = extract_content_stems("number element item list array input value true false each every one")
_CLAUSE = re.compile(r", (?!or\b|and\b)|\b(?:and|or|if|unless|when|while|without)\b")
_NEGATION = re.compile(r"\b(?:not|no|non|never|without|unless|except)\b")
# A summary need not repeat these words of a name.
_IMPLIED_STEMS = extract_content_stems("get has do count num")
_ARGUMENT_PHRASE = re.compile(r"\bgiven (?=(\w+(?: \w+)?))")
_PREDICATE = re.compile(r"\w+ (?:whether|if|true)\b")
_MAX_COUNTED_PARAMETERS = 5
_MAX_WORD_COUNT = 14
_MAX_COUNTED_STEMS = 3


@dataclass(frozen=True, slots=True)
class Verdict:
    true_probability: float
    # The probability that a maintainer would accept the draft as written.
    acceptable_probability: float
    is_accepted: bool
    # False if the code or the index contradicts the candidate.
    is_consistent: bool = True


def _get_related_text(summarizer_input: SummarizerInput) -> str:
    return " ".join(doc.summary for doc in summarizer_input.related_docs if doc.relation != "caller")


def _count_omitted_name_words(summary: str, function: Function) -> int:
    # Only the last words count, because a C name starts with library and module prefixes.
    name_stems = extract_content_stems(" ".join(split_words(function.name)[-_MAX_COUNTED_STEMS:])) - _IMPLIED_STEMS
    summary_stems = extract_content_stems(summary)
    return sum(not any(stem.startswith(name_stem) for stem in summary_stems) for name_stem in name_stems)


def _count_unknown_arguments(summary: str, function: Function) -> int:
    """Count the phrases "the given ..." in `summary` that share no word with a parameter's name or type."""
    stems = extract_content_stems(" ".join(f"{parameter.name} {parameter.type}" for parameter in function.parameters))
    return sum(stems.isdisjoint(extract_content_stems(phrase)) for phrase in _ARGUMENT_PHRASE.findall(summary))


def extract_acceptance_features(summarizer_input: SummarizerInput, candidate: SummaryCandidate) -> dict[str, float]:
    """Return the inputs of the estimates. The keys are those of the acceptance card's weights."""
    function, summary = summarizer_input.function, candidate.summary
    verb, _, remainder = summary.partition(" ")
    lemma, word_count = get_lemma(verb) or "", len(summary.split())
    log_probability = candidate.features.get("log_probability", 0.0)
    ungrounded_stems = draft_filters.find_ungrounded_stems(summary, function) - _GENERIC_STEMS
    unsupported_stems = ungrounded_stems - extract_content_stems(_get_related_text(summarizer_input))
    added_stems = extract_content_stems(remainder) - extract_content_stems(function.qualified_name) - _GENERIC_STEMS
    name_coverage = draft_filters.compute_name_coverage(summary, function)
    expected_verbs = (summarizer_input.prediction.action_word, *extract_action_verbs(function.name)[:1])
    uses_neighbours = candidate.summarizer in (RETRIEVAL, LANGUAGE_MODEL)
    return {
        "constant": 1.0,
        "log_probability": log_probability,
        "total_log_probability": log_probability * word_count / _MAX_WORD_COUNT,
        "min_log_probability": candidate.features.get("min_log_probability", 0.0),
        **{name: candidate.summarizer == name for name in (RETRIEVAL, *INDEX_SUMMARIZERS)},
        "neighbours": uses_neighbours,
        "similarity": summarizer_input.similarity if uses_neighbours else 0.0,
        "ungrounded_words": min(len(ungrounded_stems), _MAX_COUNTED_STEMS),
        "unsupported_words": min(len(unsupported_stems), _MAX_COUNTED_STEMS),
        "words_beyond_name": min(len(added_stems), _MAX_COUNTED_STEMS),
        "name_coverage": 1.0 if name_coverage is None else name_coverage,
        "words_beyond_signature": min(len(added_stems - extract_content_stems(function.signature)), _MAX_COUNTED_STEMS),
        "omitted_name_words": min(_count_omitted_name_words(summary, function), _MAX_COUNTED_STEMS),
        "name_has_subject": name_coverage is not None,
        "expected_verb": any(lemma == other or are_synonyms(lemma, other) for other in expected_verbs),
        "returns": lemma in ("return", "get") and function.returns_value,
        "length": min(word_count, _MAX_WORD_COUNT) / _MAX_WORD_COUNT,
        "repeated_words": min(draft_filters.compute_repetition(summary), _MAX_COUNTED_STEMS),
        "clauses": min(len(_CLAUSE.findall(remainder.partition(" ")[2])), _MAX_COUNTED_STEMS),
        "unknown_arguments": _count_unknown_arguments(summary, function),
        "arguments": len(_ARGUMENT_PHRASE.findall(summary)),
        "is_predicate": bool(_PREDICATE.match(summary)),
        "ends_with_signature_word": extract_content_stems(summary.split()[-1])
        <= extract_content_stems(function.signature),
        "has_class": bool(function.scope),
        "parameter_count": min(len(function.parameters), _MAX_COUNTED_PARAMETERS),
        "negation": bool(_NEGATION.search(summary)),
        "body_length": math.log10(max(len(function.body.split()), 1)),
    }


def predict_probability(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    log_odds = sum(weights.get(name, 0.0) * value for name, value in features.items())
    return (1 + math.tanh(log_odds / 2)) / 2


def _copies_neighbour(summarizer_input: SummarizerInput, candidate: SummaryCandidate) -> bool:
    uses_neighbours = candidate.summarizer in (RETRIEVAL, LANGUAGE_MODEL)
    return uses_neighbours and bool(summarizer_input.find_neighbour_words(candidate.summary))


def passes_checks(summarizer_input: SummarizerInput, candidate: SummaryCandidate) -> bool:
    """Return whether `candidate` meets the conditions for posting that involve no estimate."""
    return draft_filters.passes_draft_filters(
        candidate.sentence, summarizer_input.function, _get_related_text(summarizer_input)
    ) and not _copies_neighbour(summarizer_input, candidate)


def verify_candidate(summarizer_input: SummarizerInput, candidate: SummaryCandidate, card: Card) -> Verdict:
    features = extract_acceptance_features(summarizer_input, candidate)
    probabilities = {name: predict_probability(features, weights) for name, weights in card["weights"].items()}
    is_probable = all(probabilities[name] >= threshold for name, threshold in card["thresholds"].items())
    related_text = _get_related_text(summarizer_input)
    return Verdict(
        probabilities["true"],
        probabilities["acceptable"],
        is_accepted=is_probable and passes_checks(summarizer_input, candidate),
        is_consistent=draft_filters.is_consistent_with_code(
            candidate.sentence, summarizer_input.function, related_text
        ),
    )
