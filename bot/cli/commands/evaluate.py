"""`docverb evaluate`: score the judge, a shipped model, or a reproduction of a paper's model."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.cli.commands.experiment import create_category_config, create_experiment_config, print_card
from bot.cli.run_options import open_judge_selector
from bot.model_loading.lazy_generator import LazyGenerator
from bot.settings import Settings
from engine.classifiers.model_card import Card
from engine.classifiers.model_store import ModelStore
from engine.errors import InputError
from engine.reproduction.names import COMPOSITE, SHIPPED


def _evaluate_action_word(arguments: Namespace) -> Card:
    from engine.reproduction import action_words, stems

    config = create_experiment_config(arguments)
    card = action_words.evaluate_predictor(
        config, arguments.model, arguments.condition, ModelStore(), arguments.external
    )
    if arguments.statistics:
        card["statistics"] = stems.compute_statistics(config.read_pairs("train"))
    if arguments.pictures:
        from engine.reproduction import plots

        settings = (setting for setting, scores in card["settings"].items() if scores["functions"])
        card["pictures"] = [str(plots.plot_confusion_matrix(card, setting, arguments.pictures)) for setting in settings]
    return card


def _evaluate_summary(arguments: Namespace) -> Card:
    from engine.drafting.routing import SummarizerEnsemble
    from engine.reproduction import composite, summaries

    config = create_experiment_config(arguments)
    test_sets = summaries.read_test_sets(config, arguments.external, arguments.functions)
    if arguments.model == COMPOSITE:
        return composite.evaluate_composite(config, arguments.classifier, test_sets)
    ensemble = SummarizerEnsemble.load(ModelStore(), LazyGenerator()) if arguments.model == SHIPPED else None
    return summaries.evaluate_summarizer(config, arguments.model, test_sets, ensemble)


def _evaluate_consistency(arguments: Namespace) -> Card:
    from engine.judging.evaluation import evaluate_judge, load_bundled_cases, read_labelled_cases

    cases = (read_labelled_cases(arguments.data) if arguments.data else load_bundled_cases())[: arguments.comments]
    generator = LazyGenerator(arguments.device, arguments.model)
    # The reply cache is temporary, since the model behind a name may have changed.
    with open_judge_selector(arguments, generator) as judges, TemporaryDirectory() as directory:
        judge = judges.create_judge(Settings(), Path(directory), is_review=False, allows_cpu=True)
        if judge is None:
            raise InputError("no model to evaluate; set DOCVERB_MODEL_URL, pass --model, or use --requests")
        return evaluate_judge(judge.model, cases, arguments.false_alarm_rate)


def evaluate_model(arguments: Namespace) -> Card:
    if arguments.task == "consistency":
        return _evaluate_consistency(arguments)
    if arguments.task == "category":
        from engine.reproduction import categories

        return categories.evaluate_classifier(create_category_config(arguments), arguments.data, arguments.folds)
    return _evaluate_action_word(arguments) if arguments.task == "action-word" else _evaluate_summary(arguments)


def run(arguments: Namespace) -> int:
    print_card(evaluate_model(arguments), arguments.format)
    return 0
