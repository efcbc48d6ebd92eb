"""Chen et al.'s composite model: the shipped routing algorithm over the paper's summarizers."""

import shutil
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from engine.classifiers.model_card import Card, read_card, write_card
from engine.classifiers.model_store import ModelStore
from engine.classifiers.predictors import predict_category
from engine.drafting.routing import SummarizerEnsemble
from engine.drafting.summarizers import SummarizerRequest, SummaryCandidate
from engine.errors import InputError
from engine.reproduction import categories, scores, summaries
from engine.reproduction.dataset import SummaryPair
from engine.reproduction.experiment_config import ExperimentConfig
from engine.reproduction.model import DESCRIPTION_FILE
from engine.reproduction.names import CHEN_SUMMARIZERS, CLASSIFIERS, COMPOSITE, SHIPPED
from engine.reproduction.views import Snippet
from engine.training.metrics import compute_rouge_l
from engine.training.router import learn_routes
from engine.types.symbol import Function


def _copy_existing_files(paths: Sequence[Path], output_directory: Path) -> None:
    output_directory.mkdir(parents=True)
    for path in filter(Path.exists, paths):
        shutil.copy(path, output_directory)


def train_composite(config: ExperimentConfig, classifier_name: str) -> Card:
    """Select a summarizer per category on the validation split, and copy the models into one directory."""
    pairs = config.read_pairs("validation")
    summarizer_names = [name for name in CHEN_SUMMARIZERS if config.get_run_directory("summary", name).exists()]
    if not summarizer_names:
        raise InputError(
            f"{config.work_directory} contains no summarizers; run `docverb train summary --model NAME` for each first"
        )
    classifier_directory = categories.get_run_directory(config.work_directory, classifier_name, config.seed)
    if classifier_name == SHIPPED:
        models = ModelStore()
        labels = [predict_category(pair.function, models) for pair in pairs]
    else:
        predict_categories = categories.load_classifier(classifier_name, classifier_directory)
        labels = predict_categories([pair.snippet.code for pair in pairs])
    rouge_scores = {
        name: [compute_rouge_l(*output) for output in summaries.run_summarizer(config, name, pairs)]
        for name in summarizer_names
    }
    # The paper has no similarity bands: every function is in band 0, whose route is then used for all bands.
    observations = [
        (label, 0, {name: rouge_scores[name][index] for name in summarizer_names}) for index, label in enumerate(labels)
    ]
    routes = {label: [route[0]] * len(route) for label, route in learn_routes(observations, {}).items()}
    mean_rouge_scores = {name: round(statistics.mean(rouge_scores[name]), 4) for name in summarizer_names}
    output_directory = config.get_run_directory("summary", COMPOSITE, classifier_name)
    shutil.rmtree(output_directory, ignore_errors=True)
    classifier_paths = [classifier_directory / name for name in categories.MODEL_FILES]
    _copy_existing_files(classifier_paths, output_directory / "classifier")
    for name in {route[0] for route in routes.values()}:
        run_directory = config.get_run_directory("summary", name)
        summarizer_paths = [summaries.find_model_file(name, run_directory), run_directory / DESCRIPTION_FILE]
        _copy_existing_files(summarizer_paths, output_directory / name)
    card = {
        "predicts": "the best of Chen et al.'s summarizers for a category",
        "command": f"docverb train summary --model composite --classifier {classifier_name} "
        f"--language {config.language}",
        "classifier": classifier_name,
        "routes": routes,
        "confidence": {name: {"constant": mean} for name, mean in mean_rouge_scores.items()},
        "offer_from": dict.fromkeys(summarizer_names, 0.0),
        "scores": {"validation": {"functions": len(pairs), "rouge_l": mean_rouge_scores}},
    }
    write_card(output_directory, card)
    return card | {"folder": str(output_directory)}


def _read_composite_card(directory: Path) -> Card:
    with suppress(OSError, ValueError, KeyError, AttributeError, TypeError):
        card = read_card(directory)
        routed_names = {name for route in card["routes"].values() for name in route}
        valid_names = {*CHEN_SUMMARIZERS} & {*card["confidence"]} & {*card["offer_from"]}
        if card["classifier"] in (*CLASSIFIERS, SHIPPED) and routed_names <= valid_names:
            return card
    raise InputError(f"{directory} contains no composite; run `docverb train summary --model composite` first")


def load_composite(directory: Path) -> SummarizerEnsemble:
    card = _read_composite_card(directory)
    get_summarizer = cache(lambda name: summaries.load_summarizer(name, directory / name))

    def generate_candidates(requests: Sequence[SummarizerRequest]) -> list[SummaryCandidate | None]:
        candidates: list[SummaryCandidate | None] = [None] * len(requests)
        for name in sorted({requested_name for _, requested_name in requests}):
            snippet_by_index = {
                index: Snippet.from_function(summarizer_input.function)
                for index, (summarizer_input, requested_name) in enumerate(requests)
                if requested_name == name
            }
            outputs = get_summarizer(name).generate_summaries(list(snippet_by_index.values()))
            for index, tokens in zip(snippet_by_index, outputs, strict=True):
                if tokens:
                    candidates[index] = SummaryCandidate(name, " ".join(tokens).capitalize(), {"constant": 1.0})
        return candidates

    if card["classifier"] == SHIPPED:
        return SummarizerEnsemble(card, generate_candidates)
    predict_categories = categories.load_classifier(card["classifier"], directory / "classifier")

    def categorize_function(function: Function) -> str:
        return predict_categories([Snippet.from_function(function).code])[0]

    return SummarizerEnsemble(card, generate_candidates, categorize_function)


def evaluate_composite(
    config: ExperimentConfig, classifier_name: str, test_sets: Mapping[str, Sequence[SummaryPair]]
) -> Card:
    """Score the composite on `test_sets`, with a significance test against each of its candidate summarizers."""
    ensemble = load_composite(config.get_run_directory("summary", COMPOSITE, classifier_name))
    routes = {label: route[0] for label, route in ensemble.card["routes"].items()}
    card: Card = {"model": COMPOSITE, "language": config.language, "classifier": classifier_name, "routes": routes}
    for set_name, pairs in test_sets.items():
        config.log(f"composite with {classifier_name}: drafting {len(pairs)} summaries")
        outputs = summaries.run_ensemble(ensemble, pairs)
        comparisons = {
            name: scores.run_paired_bootstrap(outputs, summaries.run_summarizer(config, name, pairs), config.seed)
            for name in ensemble.card["confidence"]
        }
        card[set_name] = scores.compute_scores(outputs) | {"against": comparisons}
    return card
