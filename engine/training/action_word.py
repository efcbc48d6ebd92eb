"""Train the action-word predictor on the corpus."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from sklearn.metrics import accuracy_score, f1_score

from engine.classifiers.action_word_features import extract_action_word_features
from engine.classifiers.model_card import Card, write_card
from engine.classifiers.network import Classifier
from engine.comments.sentences import parse_first_sentence
from engine.training import corpus
from engine.training.classifier_training import LabelledExample, TrainingConfig, fit_classifier

TRAINING_CONFIG = TrainingConfig(
    width=64, epochs=4, min_groups=3, hide_first_bag=0.3, hide_features=0.4, weight_decay=0.15
)
# Prevents one repository's conventions from determining which synonym is predicted.
_MAX_EXAMPLES_PER_REPOSITORY = 5000


def read_examples(corpus_directory: Path, split: str) -> list[LabelledExample]:
    split_examples = []
    for repository, functions in corpus.read_split(corpus_directory, split):
        labelled_functions = [
            (function, sentence.verb)
            for function in functions
            if (sentence := parse_first_sentence(function)) and sentence.summary
        ]
        sample = random.Random(0).sample(labelled_functions, min(len(labelled_functions), _MAX_EXAMPLES_PER_REPOSITORY))
        split_examples += [
            LabelledExample(extract_action_word_features(function), verb, repository) for function, verb in sample
        ]
    return split_examples


def train_out_of_fold_classifiers(corpus_directory: Path, work_directory: Path) -> dict[str, Classifier]:
    """Map each training repository to a classifier trained on the other fold.

    In-sample predictions are overconfident, which would bias the models that use them as features.
    """
    repositories = corpus.list_repositories(corpus_directory, "train")
    classifiers: dict[str, Classifier] = {}
    for fold in (repositories[::2], repositories[1::2]):
        cache_directory = work_directory / f"action-word-without-{zlib.crc32(' '.join(fold).encode()):x}"
        if not cache_directory.exists():
            training_examples = [
                example for example in read_examples(corpus_directory, "train") if example.group not in fold
            ]
            fit_classifier(training_examples, TRAINING_CONFIG).save(cache_directory)
        classifiers |= dict.fromkeys(fold, Classifier.load(cache_directory))
    return classifiers


def _evaluate_model(model: Classifier, test_examples: Sequence[LabelledExample]) -> Card:
    expected = [example.label for example in test_examples]
    top_40_verbs = [verb for verb, _ in Counter(expected).most_common(40)]
    predictions = {
        "with_name": [model.predict_label(example.bags) for example in test_examples],
        "without_name": [model.predict_label([[], example.bags[1]]) for example in test_examples],
        "first_word_of_name": [example.bags[0][0].removeprefix("first:") for example in test_examples],
    }
    return {"functions": len(expected)} | {
        name: {
            "accuracy": round(accuracy_score(expected, predicted), 3),
            "macro_f1_top_40": round(f1_score(expected, predicted, labels=top_40_verbs, average="macro"), 3),
        }
        for name, predicted in predictions.items()
    }


def train_action_word_classifier(corpus_directory: Path, output_directory: Path) -> Card:
    training_examples = read_examples(corpus_directory, "train")
    model = fit_classifier(training_examples, TRAINING_CONFIG)
    model.save(output_directory)
    card = {
        "predicts": "the verb that opens a function's doc comment, with or without the function's name",
        "command": "docverb train action-word",
        "sources": [corpus.SOURCE],
        "hyperparameters": asdict(TRAINING_CONFIG),
        "training_functions": len(training_examples),
        "action_words": len(model.labels),
        "scores": {
            split: _evaluate_model(model, read_examples(corpus_directory, split)) for split in ("validation", "test")
        },
    }
    write_card(output_directory, card)
    return card
