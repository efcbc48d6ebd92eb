"""Chen et al.'s comment-category classifiers and their code features."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from engine.text.tokenization import IDENTIFIER, split_words

# Predicts a category for each code string.
CategoryClassifier = Callable[[Sequence[str]], list[str]]

# More features do not improve F1, and a random forest over all of them is 20 times slower.
_MAX_FEATURES = 1000
# The ensemble's hyperparameters, selected on a held-out tenth of Chen et al.'s methods.
_MARGIN_SCALE = 3
_PRIOR_POWER = 0.3
_ESTIMATOR_FACTORIES: dict[str, Callable[[int], Any]] = {
    "random-forest": lambda seed: RandomForestClassifier(random_state=seed),
    # n_jobs=1: LightGBM's threads busy-wait, which stalls training when another process uses a core.
    "lightgbm": lambda seed: LGBMClassifier(random_state=seed, n_jobs=1, reg_lambda=1, verbose=-1),
    "decision-tree": lambda seed: DecisionTreeClassifier(random_state=seed),
    "naive-bayes": lambda seed: MultinomialNB(),
}
_LITERAL_PATTERNS = {
    "STR_": re.compile(r'"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])+\''),
    "NUM_": re.compile(r"\b\d[\w.]*"),
    "BOOL_": re.compile(r"\b(?:true|false)\b"),
}


def normalize_code(code: str) -> str:
    """Convert `code` to the format of Chen et al.'s data: space-separated tokens, with placeholders for literals."""
    for placeholder, pattern in _LITERAL_PATTERNS.items():
        code = pattern.sub(placeholder, code)
    return " ".join(re.findall(r"[\w$]+|[=!<>+*/-]=|&&|\|\||\+\+|--|\S", code))


@lru_cache(maxsize=50_000)  # Every fold reads the same methods.
def extract_paper_features(code: str) -> list[str]:
    """Return tokens, bigrams, name and parameter words, and a `count:` feature per line, token and variable."""
    code = normalize_code(code)
    tokens = code.split()
    header = re.search(r"(?<!@ )\b([\w$]+) \( (.*?)\)", code)
    name, parameters = header.groups() if header else ("", "")
    variables = re.findall(r"(?<=[\w>\]] )([a-z_]\w*) (?=[=;,):])", re.sub(r"\breturn \w+", "", code))
    return [
        *tokens,
        *map(" ".join, pairwise(tokens)),
        *(f"name:{word}" for word in dict.fromkeys((name, *split_words(name)))),
        *(f"parameter:{word}" for word in dict.fromkeys(IDENTIFIER.findall(parameters))),
        # The published code has no line breaks, so these tokens approximate them.
        *("count:lines" for token in tokens if token in (";", "{", "}")),
        *("count:tokens" for _ in tokens),
        *("count:variables" for _ in set(variables)),
    ]


def fit_paper_classifier(model_name: str, codes: Sequence[str], labels: Sequence[str], seed: int) -> CategoryClassifier:
    vectorizer = CountVectorizer(analyzer=extract_paper_features, dtype=np.float32)
    counts = vectorizer.fit_transform(codes)
    document_frequencies = counts.getnnz(axis=0)
    frequent_columns = np.argsort(-document_frequencies, kind="stable")[:_MAX_FEATURES]
    repeated_columns = document_frequencies >= min(2, len(codes))
    estimator = _ESTIMATOR_FACTORIES["random-forest" if model_name == "ensemble" else model_name](seed)
    estimator.fit(counts[:, frequent_columns].toarray(), labels)
    if model_name != "ensemble":
        return lambda test_codes: list(
            map(str, estimator.predict(vectorizer.transform(test_codes)[:, frequent_columns].toarray()))
        )
    # The linear model also uses the rare features, which are too costly for the forest.
    linear_model = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(C=0.5, random_state=seed))
    linear_model.fit(counts[:, repeated_columns], labels)
    classes, class_sizes = np.unique(labels, return_counts=True)

    def predict_categories(test_codes: Sequence[str]) -> list[str]:
        test_counts = vectorizer.transform(test_codes)
        margins = linear_model.decision_function(test_counts[:, repeated_columns])
        if len(classes) == 2:
            margins = np.stack([-margins, margins], axis=1)
        probabilities = estimator.predict_proba(test_counts[:, frequent_columns].toarray()) + softmax(
            _MARGIN_SCALE * margins, axis=1
        )
        # Dividing by a power of the class size reduces both models' majority-class bias, which improves F1.
        return list(map(str, classes[(probabilities / class_sizes**_PRIOR_POWER).argmax(axis=1)]))

    return predict_categories
