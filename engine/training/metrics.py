"""ROUGE-L and BLEU of generated summaries against references."""

import math
import re
from collections.abc import Sequence

import numpy as np
from nltk.translate.bleu_score import brevity_penalty, modified_precision
from numpy.typing import NDArray

Tokens = Sequence[str]
DraftsWithReferences = Sequence[tuple[Tokens, Tokens]]

MAX_BLEU_ORDER = 4


def tokenize_summary(sentence: str) -> list[str]:
    """Split `sentence` into lower-case words. Punctuation is dropped, so that it does not count as a match."""
    return re.findall(r"\w+", sentence.lower())


def compute_rouge_l(draft: Tokens, reference: Tokens) -> float:
    """Return the F1 score of the longest common subsequence."""
    lengths = [0] * (len(reference) + 1)
    for draft_token in draft:
        previous_lengths = lengths.copy()
        for index, reference_token in enumerate(reference):
            if draft_token == reference_token:
                lengths[index + 1] = previous_lengths[index] + 1
            else:
                lengths[index + 1] = max(lengths[index], previous_lengths[index + 1])
    return 2 * lengths[-1] / max(len(draft) + len(reference), 1)


def get_bleu_counts(outputs: DraftsWithReferences) -> NDArray[np.int64]:
    """Return BLEU's sufficient statistics, with shape (len(outputs), 1 + MAX_BLEU_ORDER, 2).

    For each output, row 0 is (reference length, draft length), and row n is (matching n-grams, draft n-grams).
    """
    counts = np.zeros((len(outputs), 1 + MAX_BLEU_ORDER, 2), np.int64)
    for index, (draft, reference) in enumerate(outputs):
        counts[index, 0] = len(reference), len(draft)
        for order in range(1, MAX_BLEU_ORDER + 1):
            # NLTK does not reduce this fraction.
            precision = modified_precision([reference], draft, order)
            counts[index, order] = precision.numerator, precision.denominator
    return counts


def compute_bleu_from_counts(counts: NDArray[np.int64], order: int = MAX_BLEU_ORDER) -> float:
    """Return the corpus BLEU of any rows of `get_bleu_counts`, so that a bootstrap need not recount n-grams."""
    (reference_length, draft_length), *ngram_totals = counts.sum(axis=0)
    precisions = [match_count / max(ngram_count, 1) for match_count, ngram_count in ngram_totals[:order]]
    return float(brevity_penalty(reference_length, draft_length) * math.prod(precisions) ** (1 / order))


def compute_corpus_bleu(outputs: DraftsWithReferences, order: int = MAX_BLEU_ORDER) -> float:
    """Return unsmoothed BLEU-`order`, equal to NLTK's `corpus_bleu`."""
    return compute_bleu_from_counts(get_bleu_counts(outputs), order)


def compute_smoothed_bleu(draft: Tokens, reference: Tokens) -> float:
    """Return sentence-level BLEU-4, with add-one smoothing of both lengths and of the counts above unigrams."""
    log_precision = 0.0
    for order in range(1, MAX_BLEU_ORDER + 1):
        smoothing = 0 if order == 1 else 1
        match_count = modified_precision([reference], draft, order).numerator + smoothing
        if not match_count:
            return 0.0
        ngram_count = max(len(draft) - order + 1, 0) + smoothing
        log_precision += math.log(match_count / ngram_count) / MAX_BLEU_ORDER
    return math.exp(log_precision + min(0, 1 - (len(reference) + 1) / (len(draft) + 1)))
