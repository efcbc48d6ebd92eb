"""Load the trained models in one directory, each once."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.classifiers.model_card import MODELS_DIRECTORY, Card, read_card, verify_feature_digest

if TYPE_CHECKING:
    from engine.classifiers.network import Classifier


class ModelStore:
    """The models under `directory`, by default those that ship with docverb. Callers pass it to whatever predicts."""

    def __init__(self, directory: Path = MODELS_DIRECTORY) -> None:
        self.directory = directory
        self._classifiers: dict[str, Classifier] = {}

    def has_model(self, name: str) -> bool:
        return (self.directory / name).is_dir()

    def read_card(self, name: str) -> Card:
        return read_card(self.directory / name)

    def load_classifier(self, name: str) -> "Classifier":
        """Raises InputError if the features have changed since training; see `verify_feature_digest`."""
        if name not in self._classifiers:
            verify_feature_digest(self.directory / name)
            # Most runs predict nothing, and importing NumPy would be a third of their time.
            from engine.classifiers.network import Classifier

            self._classifiers[name] = Classifier.load(self.directory / name)
        return self._classifiers[name]
