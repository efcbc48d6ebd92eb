"""`docverb train`: build the corpus, or train one model."""

from argparse import Namespace
from pathlib import Path

from bot.cli.commands.experiment import create_budget, create_category_config, create_experiment_config, print_card
from bot.git.corpus_repositories import CorpusRepositories
from bot.model_loading.conversion import get_base_model_directory
from bot.model_loading.lazy_generator import LazyGenerator
from bot.progress import log_message
from engine.classifiers.model_card import MODELS_DIRECTORY, Card
from engine.classifiers.model_store import ModelStore
from engine.errors import InputError
from engine.generation.protocol import ModelUnavailableError
from engine.reproduction.names import COMPOSITE, SHIPPED


def _list_repositories(arguments: Namespace) -> CorpusRepositories:
    return CorpusRepositories(arguments.list, arguments.copies, arguments.work)


def _train_adapter(arguments: Namespace, output_directory: Path) -> Card:
    from engine.training import adapter, adapter_dataset, references

    def build_literal_examples() -> list[adapter_dataset.TrainingExample]:
        if not arguments.literal_only and not arguments.copies.is_dir():
            log_message(f"{arguments.copies} does not exist, so the model-written summaries are skipped; see --copies.")
            return []
        rows = references.read_references(MODELS_DIRECTORY / references.WRITTEN_SUMMARIES_FILE, "summary")
        open_repository = _list_repositories(arguments).open_repository
        return adapter_dataset.build_literal_examples(rows, open_repository, arguments.corpus)

    return adapter.train_adapter(
        arguments.corpus,
        get_base_model_directory(),
        arguments.work,
        output_directory,
        arguments.example_count,
        build_literal_examples,
        log_message,
        literal_only=arguments.literal_only,
    )


def _train_router(arguments: Namespace, output_directory: Path) -> Card:
    from engine.training import draft_samples, router

    if arguments.copies.is_dir():
        repositories = _list_repositories(arguments)
        names, select = repositories.list_names("validation"), draft_samples.select_documented
        sample = draft_samples.sample_inputs(names, repositories.open_repository, select, arguments.functions)
        inputs = [summarizer_input for _, summarizer_input in sample]
    else:
        log_message(f"{arguments.copies} does not exist, so no route uses the documentation of fields; see --copies.")
        inputs = router.build_validation_inputs(arguments.corpus, arguments.functions)
    return router.train_router(inputs, LazyGenerator(), output_directory)


def _train_shipped_model(arguments: Namespace, part: str) -> Card:
    # Each part imports only its own libraries: building the corpus does not need the `train` extra.
    if part == "category":
        from engine.training import category

        return category.train_category_classifiers(arguments.data, arguments.models)
    corpus_directory, output_directory = arguments.corpus, arguments.models / part
    match part:
        case "corpus":
            from bot.git import corpus

            counts = corpus.build_corpus(arguments.list, arguments.copies, corpus_directory)
            return {"pairs": counts.total(), **{" ".join(key): count for key, count in sorted(counts.items())}}
        case "summary":
            return {name: _train_shipped_model(arguments, name) for name in ("adapter", "router")}
        case "action-word":
            from engine.training import action_word

            return action_word.train_action_word_classifier(corpus_directory, output_directory)
        case "adapter":
            return _train_adapter(arguments, output_directory)
        case "draft-acceptance":
            from engine.training import draft_acceptance

            labels_path = MODELS_DIRECTORY / draft_acceptance.LABELS_FILE
            open_repository = _list_repositories(arguments).open_repository
            return draft_acceptance.train_draft_acceptance(labels_path, open_repository, output_directory)
        case "retrieval":
            from engine.training import retrieval

            return retrieval.train_retrieval(corpus_directory, ModelStore(), output_directory, arguments.functions)
        case _:
            return _train_router(arguments, output_directory)


def train_model(arguments: Namespace) -> Card:
    if arguments.model == SHIPPED:
        return _train_shipped_model(arguments, arguments.part)
    from engine.reproduction import action_words, categories, composite, summaries

    if arguments.part == "category":
        return categories.train_classifier(create_category_config(arguments), arguments.data)
    if arguments.part == "action-word":
        return action_words.train_predictor(
            create_experiment_config(arguments), arguments.model, arguments.condition, create_budget(arguments)
        )
    if arguments.model == COMPOSITE:
        return composite.train_composite(create_experiment_config(arguments), arguments.classifier)
    return summaries.train_summarizer(create_experiment_config(arguments), arguments.model, create_budget(arguments))


def run(arguments: Namespace) -> int:
    try:
        print_card(train_model(arguments), arguments.format)
    except ModelUnavailableError as error:
        raise InputError(str(error)) from None
    return 0
