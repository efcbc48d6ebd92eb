"""Argument conversion and card output shared by `docverb train` and `docverb evaluate`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.progress import log_message
from bot.reporters import json_format
from bot.reporters.sanitization import sanitize_log_line
from engine.classifiers.model_card import Card

if TYPE_CHECKING:
    from engine.reproduction.categories import CategoryConfig
    from engine.reproduction.experiment_config import ExperimentConfig
    from engine.reproduction.training_loop import Budget

_JSON_ONLY_KEYS = ("confusion", "classes")


def create_experiment_config(arguments: Namespace) -> "ExperimentConfig":
    from engine.reproduction.experiment_config import ExperimentConfig

    return ExperimentConfig(arguments.corpus, arguments.work, log_message, arguments.language, arguments.seed)


def create_budget(arguments: Namespace) -> "Budget":
    from engine.reproduction.training_loop import Budget

    return Budget(arguments.minutes, arguments.seed, arguments.pace)


def create_category_config(arguments: Namespace) -> "CategoryConfig":
    from engine.reproduction import categories

    return categories.CategoryConfig(arguments.model, arguments.work, create_budget(arguments), log_message)


def _format_card_lines(card: Card, indent: str = "") -> Iterator[str]:
    for name, value in card.items():
        if name in _JSON_ONLY_KEYS:
            continue
        if not isinstance(value, dict):
            yield f"{indent}{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        elif any(isinstance(item, dict | list) for item in value.values()):
            yield f"{indent}{name}"
            yield from _format_card_lines(value, indent + "  ")
        else:
            yield f"{indent}{name}: {', '.join(f'{key} {item}' for key, item in value.items())}"


def print_card(card: Card, output_format: str) -> None:
    if output_format == "json":
        print(json_format.format_json(card))
    else:
        print("\n".join(map(sanitize_log_line, _format_card_lines(card))))
