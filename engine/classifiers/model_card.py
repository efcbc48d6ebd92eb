"""Read and write model cards. Each model is a directory whose card.json has its parameters, scores and sources."""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from engine.classifiers.feature_digest import FEATURE_PROBES, compute_feature_digest
from engine.errors import InputError

CARD_FORMAT = 1
FEATURE_DIGEST_KEY = "feature_digest"
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel carries the models inside the package; a checkout has them beside it.
MODELS_DIRECTORY = (
    _PACKAGE_DIRECTORY / "models" if (_PACKAGE_DIRECTORY / "models").is_dir() else _PACKAGE_DIRECTORY.parent / "models"
)

Card = dict[str, Any]


@cache
def read_card(directory: Path) -> Card:
    card: Card = json.loads((directory / "card.json").read_bytes())
    if card.get("format") != CARD_FORMAT:
        raise InputError(f"{directory} has model format {card.get('format')}; this docverb reads {CARD_FORMAT}")
    return card


def get_model_versions() -> dict[str, str]:
    """Identify each model by a digest of its files."""
    directories = sorted(card.parent for card in MODELS_DIRECTORY.glob("*/card.json"))
    return {
        directory.name: sha256(b"".join(map(Path.read_bytes, sorted(directory.iterdir())))).hexdigest()[:12]
        for directory in directories
    }


def verify_feature_digest(directory: Path) -> None:
    """Raise InputError if the card in `directory` has a feature digest other than that of its model's probe."""
    probe = FEATURE_PROBES.get(directory.name)
    card = read_card(directory)
    if probe and FEATURE_DIGEST_KEY in card and card[FEATURE_DIGEST_KEY] != (actual := compute_feature_digest(probe)):
        raise InputError(
            f"{directory} was trained on other features: its {FEATURE_DIGEST_KEY} is {card[FEATURE_DIGEST_KEY]}, "
            f"and the current extractors give {actual}; retrain it with `docverb train`"
        )


def write_card(directory: Path, card: Card) -> None:
    """Write `card` with the feature digest of the probe that is registered under the directory's name."""
    if probe := FEATURE_PROBES.get(directory.name):
        card = card | {FEATURE_DIGEST_KEY: compute_feature_digest(probe)}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "card.json").write_text(json.dumps({"format": CARD_FORMAT, **card}, indent=2) + "\n")
    read_card.cache_clear()
