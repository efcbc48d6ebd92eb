"""Train and evaluate the summarizers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.classifiers.features import extract_sentence_features
from engine.classifiers.model_card import Card
from engine.classifiers.model_store import ModelStore
from engine.drafting import routing
from engine.drafting.retrieval import RetrievalIndex
from engine.drafting.summarizers import SummarizerInput
from engine.errors import InputError
from engine.reproduction import nngen, scores, stems, storage, training_loop
from engine.reproduction.dataset import SummaryPair, read_external_pairs
from engine.reproduction.experiment_config import ExperimentConfig
from engine.reproduction.model import END_TOKEN, MAX_SUMMARY_WORDS, WEIGHTS_FILE, Model, TrainingExample
from engine.reproduction.names import NNGEN, SHIPPED
from engine.training.metrics import DraftsWithReferences, Tokens, tokenize_summary
from engine.types.symbol import Function

_CATEGORY_LABEL_SOURCE = "model-labelled: the shipped classifier's reading of the reference comment"


def train_summarizer(config: ExperimentConfig, model_name: str, budget: training_loop.Budget) -> Card:
    run_directory = config.get_run_directory("summary", model_name)
    if model_name == NNGEN:
        pairs = config.read_pairs("train")
        nngen.save_examples([(pair.snippet, tokenize_summary(pair.summary)) for pair in pairs], run_directory)
        return {"pairs": len(pairs)}

    def read_examples(split: str) -> list[TrainingExample]:
        return [
            (pair.snippet, [*tokenize_summary(pair.summary)[:MAX_SUMMARY_WORDS], END_TOKEN])
            for pair in config.read_pairs(split)
        ]

    return training_loop.train_network(
        model_name, read_examples("train"), read_examples("validation"), run_directory, budget, config.log
    )


def find_model_file(model_name: str, directory: Path) -> Path:
    """Return the path of the weights, or of NNGen's examples. Raises InputError if the file does not exist."""
    path = directory / (nngen.PAIRS_FILE if model_name == NNGEN else WEIGHTS_FILE)
    if not path.exists():
        raise InputError(
            f"{directory} contains no trained model; run `docverb train summary --model {model_name}` first"
        )
    return path


def load_summarizer(model_name: str, directory: Path) -> Model | nngen.NNGenSummarizer:
    find_model_file(model_name, directory)
    return nngen.NNGenSummarizer(directory) if model_name == NNGEN else Model.load(directory)


def _attach_references(drafts: Sequence[Tokens], pairs: Sequence[SummaryPair]) -> DraftsWithReferences:
    return [(draft, tokenize_summary(pair.summary)) for draft, pair in zip(drafts, pairs, strict=True)]


def run_summarizer(
    config: ExperimentConfig, model_name: str, pairs: Sequence[SummaryPair], first_words: Sequence[str] = ()
) -> DraftsWithReferences:
    """Summarize `pairs`, with results cached on disk. `first_words` forces a network's first token for each pair."""
    run_directory = config.get_run_directory("summary", model_name)
    snippets = [pair.snippet for pair in pairs]

    def generate_drafts() -> list[list[str]]:
        config.log(f"{model_name}: drafting {len(snippets)} summaries")
        if first_words:
            return Model.load(run_directory).generate_summaries(snippets, first_words)
        return load_summarizer(model_name, run_directory).generate_summaries(snippets)

    cache_key = storage.compute_digest(find_model_file(model_name, run_directory).read_bytes()), snippets, first_words
    drafts = storage.compute_cached(config.work_directory / "papers" / "drafts", cache_key, generate_drafts)
    return _attach_references(drafts, pairs)


def run_ensemble(
    ensemble: routing.SummarizerEnsemble, pairs: Sequence[SummaryPair], context_pairs: Sequence[SummaryPair] = ()
) -> DraftsWithReferences:
    """Summarize as `docverb summarize` does. Retrieval searches the `context_pairs` of each pair's repository."""
    functions_by_repository: dict[str, list[Function]] = defaultdict(list)
    for pair in context_pairs:
        functions_by_repository[pair.repository].append(pair.function)
    indexes = {name: RetrievalIndex(functions_by_repository[name]) for name in {pair.repository for pair in pairs}}
    models = ModelStore()
    inputs = [SummarizerInput.create(pair.function, indexes[pair.repository], models) for pair in pairs]
    drafts, notes = routing.draft_summaries(inputs, ensemble)
    if notes:
        raise InputError(f"cannot score the summarizer. {notes[0]}")
    return _attach_references([tokenize_summary(draft.summary) for draft in drafts], pairs)


def read_test_sets(
    config: ExperimentConfig, external_path: Path | None, max_pair_count: int | None
) -> dict[str, list[SummaryPair]]:
    test_sets = {"test": config.read_pairs("test")[:max_pair_count]}
    if external_path:
        test_sets["external"] = read_external_pairs(external_path)[:max_pair_count]
    return test_sets


def _score_by_first_word(
    config: ExperimentConfig, model_name: str, pairs: Sequence[SummaryPair], outputs: DraftsWithReferences
) -> Card:
    """Reproduce Haque et al.'s Section IV, on the references whose first word is an action word."""
    correct_outputs, incorrect_outputs, incorrect_pairs = [], [], []
    for pair, (draft, reference) in zip(pairs, outputs, strict=True):
        if reference and (stem := stems.get_porter_stem(reference[0])) in stems.ACTION_WORD_STEMS:
            if draft and stems.get_porter_stem(draft[0]) == stem:
                correct_outputs.append((draft, reference))
            else:
                incorrect_outputs.append((draft, reference))
                incorrect_pairs.append(pair)
    groups: dict[str, DraftsWithReferences] = {
        "all": correct_outputs + incorrect_outputs,
        "right": correct_outputs,
        "wrong": incorrect_outputs,
    }
    if model_name not in (NNGEN, SHIPPED) and incorrect_pairs:
        first_words = [reference[0] for _, reference in incorrect_outputs]
        groups["forced"] = run_summarizer(config, model_name, incorrect_pairs, first_words)
    return {name: scores.compute_scores_without_first_word(group) for name, group in groups.items()}


def evaluate_summarizer(
    config: ExperimentConfig,
    model_name: str,
    test_sets: Mapping[str, Sequence[SummaryPair]],
    ensemble: routing.SummarizerEnsemble | None = None,
) -> Card:
    """Score `ensemble` on `test_sets` if it is given, and otherwise the trained run of `model_name`."""
    card: Card = {"model": model_name, "language": config.language, "categories_from": _CATEGORY_LABEL_SOURCE}
    classifier = ModelStore().load_classifier("comment-category")
    for set_name, pairs in test_sets.items():
        if ensemble:
            outputs = run_ensemble(ensemble, pairs, config.read_pairs("test"))
        else:
            outputs = run_summarizer(config, model_name, pairs)
        categories = [classifier.predict_label([extract_sentence_features(pair.sentence)]) for pair in pairs]
        card[set_name] = scores.compute_scores(outputs) | {
            "by_category": scores.compute_scores_by_category(outputs, categories),
            "without_first_word": _score_by_first_word(config, model_name, pairs, outputs),
        }
    if model_name not in (NNGEN, SHIPPED):
        card["training"] = training_loop.read_training_progress(config.get_run_directory("summary", model_name))
    return card
