"""Extract action words by Haque et al.'s definition, and compute their statistics."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from nltk.stem import PorterStemmer

from engine.classifiers.model_card import Card
from engine.reproduction.dataset import SummaryPair
from engine.text.tokenization import split_words
from engine.text.verbs import VERBS, is_third_person
from engine.training.metrics import tokenize_summary

# Not action verbs, but as a summary's first word they identify the kind of function equally well.
_NON_VERB_ACTION_WORDS = ("is", "to", "if")
_POSITION_KEYS = ("in_first_position", "in_second_position", "in_third_position")
_STEMMER = PorterStemmer()

# A pair and the stem of its action word.
LabelledPair = tuple[SummaryPair, str]


@cache
def get_porter_stem(word: str) -> str:
    return str(_STEMMER.stem(word))


ACTION_WORD_STEMS = frozenset(map(get_porter_stem, (*VERBS, *_NON_VERB_ACTION_WORDS)))


def extract_action_word(sentence: str, verb: str) -> str:
    """Return the stem of the action word in `sentence`, or "". `verb` is the result of `parse_first_sentence`.

    The paper uses an English parser. Here a word is a verb if it has the stem of an entry in verbs.txt.
    """
    first_word, *other_words = tokenize_summary(sentence) or [""]
    if verb and first_word not in _NON_VERB_ACTION_WORDS:
        return get_porter_stem(verb)
    if get_porter_stem(first_word) in ACTION_WORD_STEMS:
        return get_porter_stem(first_word)
    # After the first word, a base form is usually a noun, as in "the default value".
    return next((get_porter_stem(word) for word in other_words[:2] if is_third_person(word)), "")


def label_pairs(pairs: Sequence[SummaryPair]) -> list[LabelledPair]:
    """Label `pairs` with their action words, omitting those that have none."""
    return [(pair, stem) for pair in pairs if (stem := extract_action_word(pair.sentence, pair.verb))]


def count_top_action_words(pairs: Sequence[SummaryPair]) -> list[tuple[str, int]]:
    return Counter(stem for _, stem in label_pairs(pairs)).most_common(40)


def map_stems_to_verbs(pairs: Sequence[SummaryPair]) -> dict[str, str]:
    """Map each stem to its most frequent verb, for display."""
    verb_counts = Counter(pair.verb for pair in pairs)
    return {get_porter_stem(verb): verb for verb, _ in reversed(verb_counts.most_common())}


def compute_statistics(pairs: Sequence[SummaryPair]) -> Card:
    """Return the data of the paper's Figure 2, and the proportions in its Sections IV and VI."""
    labelled_pairs = label_pairs(pairs)
    top_counts = count_top_action_words(pairs)
    verb_by_stem = map_stems_to_verbs(pairs)
    counts = Counter(with_action_word=len(labelled_pairs), covered_by_top_40=sum(count for _, count in top_counts))
    for pair, stem in labelled_pairs:
        leading_stems = [get_porter_stem(word) for word in tokenize_summary(pair.sentence)[: len(_POSITION_KEYS)]]
        position_key = _POSITION_KEYS[leading_stems.index(stem)] if stem in leading_stems else "later"
        counts[position_key] += 1
        counts["in_the_name"] += int(stem in map(get_porter_stem, split_words(pair.function.name)))
        counts["in_the_code"] += int(stem in map(get_porter_stem, split_words(pair.snippet.code)))
    return {
        "summaries": len(pairs),
        "shares": {key: round(count / len(pairs), 4) for key, count in counts.items()},
        "top_40": {verb_by_stem.get(stem, stem): count for stem, count in top_counts},
    }
