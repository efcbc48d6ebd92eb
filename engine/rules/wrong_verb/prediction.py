"""Ask the action-word classifier which of two opposed verbs describes a function's code."""

from dataclasses import dataclass

from engine.classifiers.model_store import ModelStore
from engine.classifiers.predictors import predict_action_words
from engine.rules.wrong_verb.mismatches import VerbMismatch
from engine.text.verb_lexicon import are_synonyms
from engine.types.symbol import Function


@dataclass(frozen=True, slots=True)
class _Threshold:
    # The least probability of the code's verb, and its least ratio to that of the comment's verb.
    probability: float
    ratio: float


# Chosen on the corpus's validation and training repositories. Without a verb in the name, the prediction stands alone.
_THRESHOLD_WITH_NAME = _Threshold(probability=0.2, ratio=4)
_THRESHOLD_WITHOUT_NAME = _Threshold(probability=0.5, ratio=10)


def predict_code_verb(function: Function, verb: str, mismatch: VerbMismatch, models: ModelStore) -> str | None:
    """Return the likeliest synonym of the code's verb, or None unless those are far likelier than those of `verb`.

    The prediction omits the function's name, so that it is evidence apart from the name.
    """
    _, probabilities = predict_action_words(function, models.load_classifier("action-word"))
    code_words = [word for word in probabilities if are_synonyms(word, mismatch.code_verb)]
    code_probability = sum(probabilities[word] for word in code_words)
    comment_probability = sum(probabilities[word] for word in probabilities if are_synonyms(word, verb))
    threshold = _THRESHOLD_WITH_NAME if mismatch.is_in_name else _THRESHOLD_WITHOUT_NAME
    if code_probability < max(threshold.probability, threshold.ratio * comment_probability):
        return None
    return max(code_words, key=probabilities.__getitem__)
