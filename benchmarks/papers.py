"""Train and score every model of the two papers, and write the tables and pictures of docs/papers.md.

Completed runs are reused, and a larger budget resumes training.
"""

import argparse
import io
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from bot.cli import main as cli
from bot.cli.training_arguments import parse_minutes
from engine.classifiers.model_card import Card
from engine.reproduction import action_words, names, plots
from engine.reproduction.names import COMPOSITE, NAME_BASELINE, SHIPPED
from engine.training.category import CATEGORIES

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
# The default directory of the trained networks, which take seven CPU hours in total.
RUNS_DIRECTORY = Path(__file__).parent / "runs"
LANGUAGES = {"java": "Java", "c": "C/C++"}
SUMMARY_METRICS = {"rouge_l": "ROUGE-L", **{f"bleu_{n}": f"BLEU-{n}" for n in (1, 2, 3, 4)}}

# Training throughput of one AMD EPYC (Zen 5) core, for the fastest language and condition.
EXAMPLES_PER_MINUTE = {
    "action-word": {
        "attendgru": 205_000,
        "ast-attendgru": 110_000,
        "ast-attendgru-fc": 65_000,
        "graph2seq": 175_000,
        "code2seq": 180_000,
    },
    "summary": {
        "codenn": 125_000,
        "deepcom": 60_000,
        "code2seq": 80_000,
        "transformer": 40_000,
        "bilstm": 65_000,
        # Estimated from their action-word throughput.
        "attendgru": 75_000,
        "ast-attendgru": 50_000,
        "graph2seq": 60_000,
    },
}

# The papers' own figures, on their own data. Chen et al., Table 11: weighted F1.
CHEN_F1 = {"random-forest": 76.9, "lightgbm": 74.2, "decision-tree": 72.4, "naive-bayes": 46.7, "bilstm": 73.4}
# Tables 10 and 14: ROUGE-L and BLEU-4.
CHEN_SUMMARIZER_SCORES = {
    "codenn": "9.7 / 0.6",
    "deepcom": "33.1 / 21.0",
    "code2seq": "31.6 / 15.8",
    "nngen": "34.0 / 21.1",
    "transformer": "20.6 / 5.3",
    "bilstm": "17.6 / 2.9",
}
CHEN_COMPOSITE_SCORES = {
    "random-forest": "35.0 / 19.9",
    "lightgbm": "32.9 / 16.1",
    "decision-tree": "32.8 / 15.8",
    "naive-bayes": "32.6 / 14.8",
    "bilstm": "33.2 / 18.0",
}
# Haque et al., Tables I, II and IV: F in the four settings, in the order of ACTION_WORD_MODELS.
HAQUE_F = {
    ("java", "standard"): ("46 61 53 99", "46 62 53 99", "46 61 52 99", "47 62 54 99", "47 61 54 99"),
    ("c", "standard"): ("60 67 68 96", "60 66 67 96", "58 63 63 96", "55 65 65 95", "47 56 60 96"),
    ("java", "challenge"): ("01 05 08 36", "12 36 24 96", "23 45 30 97", "04 13 08 74", "03 11 08 78"),
    ("c", "challenge"): ("02 08 08 35", "10 10 08 77", "20 26 15 81", "02 08 09 51", "02 08 09 56"),
}
# Section IV, Java.
HAQUE_BLEU = {
    "attendgru": "14.6 / 22.2 / 6.2 / 9.4",
    "ast-attendgru": "15.3 / 23.2 / 6.4 / 9.3",
    "graph2seq": "14.5 / 22.2 / 6.1 / 8.9",
    "code2seq": "14.7 / 22.6 / 6.2 / 9.1",
}
HAQUE_SHARES = {
    "with_action_word": 94.8,
    "in_first_position": 80.6,
    "in_second_position": 5.1,
    "in_third_position": 9.7,
    "covered_by_top_40": 71,
    "in_the_code": 67,
}

# The marker name and the Markdown of each generated block in papers.md.
PageBlocks = Iterator[tuple[str, str]]


def run_docverb(*arguments: object) -> Card:
    with redirect_stdout(io.StringIO()) as stdout:
        exit_code = cli.main([*map(str, arguments), "--format", "json"])
    if exit_code:
        sys.exit(exit_code)
    card: Card = json.loads(stdout.getvalue())
    return card


def get_pace_arguments(options: argparse.Namespace, task: str, model: str) -> tuple[object, ...]:
    return ("--pace", EXAMPLES_PER_MINUTE[task][model]) if options.paced and model in EXAMPLES_PER_MINUTE[task] else ()


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def format_percentages(scores: Card | None, *keys: str) -> str:
    return " / ".join(f"{100 * scores[key]:.1f}" for key in keys) if scores and scores.get("functions", 1) else ""


def format_core_minutes(card: Card) -> str:
    return f"{card['training']['core_minutes']:.1f}" if "training" in card else ""


def build_category_blocks(options: argparse.Namespace) -> PageBlocks:
    common_arguments = ("--data", options.labels, "--work", options.work, "--minutes", options.category_minutes)
    cards = {
        model: run_docverb("evaluate", "category", "--model", model, *common_arguments) for model in options.classifiers
    }
    header = ["Model", "Random folds: P / R / F1", "Deviation of F1", "Paper's F1", "Grouped folds: F1"]
    rows = [
        [
            f"`{model}`",
            format_percentages(card["random"]["weighted"], "precision", "recall", "f1"),
            format_percentages(card["random"]["weighted"], "f1_deviation"),
            CHEN_F1.get(model, ""),
            format_percentages(card, "grouped_weighted_f1"),
            " / ".join(f"{100 * f1:.0f}" for f1 in card["grouped"]["weighted_f1_by_quarter"]),
        ]
        for model, card in cards.items()
    ]
    count = cards[options.classifiers[0]]["rows"]
    budget = f"{count:,} rows. Core-minutes for `bilstm` in each fold: **{options.category_minutes:g}**."
    yield "categories", f"{budget}\n\n{format_table([*header, 'The same, by quarter of the file'], rows)}"
    rows = [
        [
            f"`{model}`",
            *(
                format_percentages(card["random"]["by_category"].get(category), "precision", "recall", "f1")
                for category in CATEGORIES
            ),
        ]
        for model, card in cards.items()
    ]
    yield "each-category", format_table(["Model", *CATEGORIES], rows)


def _build_action_word_table(options: argparse.Namespace, language: str, condition: str) -> str:
    paper_scores = dict(zip(names.ACTION_WORD_MODELS, HAQUE_F[language, condition], strict=True))
    rows = []
    external = ("--external", options.external) if language == "java" else ()
    experiment = ("--language", language, "--condition", condition, *options.corpus_arguments)
    for model in (*names.ACTION_WORD_MODELS, *names.ACTION_WORD_BASELINES):
        if not action_words.supports_condition(model, condition):
            continue
        if model in names.ACTION_WORD_MODELS:
            budget = ("--minutes", options.action_word_minutes, *get_pace_arguments(options, "action-word", model))
            run_docverb("train", "action-word", "--model", model, *experiment, *budget)
        card = run_docverb("evaluate", "action-word", "--model", model, *experiment, *external)
        if model == "ast-attendgru-fc" or (model, language) == (SHIPPED, "java"):
            plots.plot_confusion_matrix(card, "top-10", options.docs / "images")
        settings = card["settings"]
        cells = [f"`{model}`", format_core_minutes(card)]
        cells += [format_percentages(scores, "precision", "recall", "f") for scores in settings.values()]
        if external:
            cells.append(" / ".join(format_percentages(scores, "f") for scores in card["external"].values()))
        cells.append(" / ".join(str(int(score)) for score in paper_scores.get(model, "").split()))
        rows.append(cells)
    sizes = "; ".join(
        f"{card[key]['top-40']['functions']:,} {name} functions, {card[key]['get/set']['functions']} of them get or set"
        for key, name in (("settings", "test"), ("external", "external"))
        if key in card
    )
    header = ["Model", "Core-minutes", *settings]
    if external:
        header.append("External: four F")
    header.append("Paper's four F")
    return f"**{LANGUAGES[language]}, {condition}**: {sizes}.\n\n{format_table(header, rows)}"


def build_action_word_blocks(options: argparse.Namespace) -> PageBlocks:
    tables = []
    statistics_by_language = {}
    for language, title in LANGUAGES.items():
        tables += [_build_action_word_table(options, language, condition) for condition in names.CONDITIONS]
        arguments = ("--model", NAME_BASELINE, "--language", language, "--statistics", *options.corpus_arguments)
        statistics_by_language[title] = run_docverb("evaluate", "action-word", *arguments)["statistics"]
    yield "action-words", "\n\n".join(tables)
    rows = [
        [
            name.replace("_", " "),
            *(f"{100 * statistics['shares'].get(name, 0):.1f}" for statistics in statistics_by_language.values()),
            paper_scores,
        ]
        for name, paper_scores in HAQUE_SHARES.items()
    ]
    frequency_lists = [
        f"{title}, of {statistics['summaries']:,}: "
        f"{', '.join(f'{word} {count}' for word, count in statistics['top_40'].items())}."
        for title, statistics in statistics_by_language.items()
    ]
    yield (
        "statistics",
        "\n\n".join(
            [format_table(["% of summaries", *statistics_by_language, "Paper's Java"], rows), *frequency_lists]
        ),
    )


def _train_summarizers(options: argparse.Namespace) -> None:
    for model in options.summarizers:
        budget = ("--minutes", options.summary_minutes, *get_pace_arguments(options, "summary", model))
        run_docverb("train", "summary", "--model", model, *budget, *options.corpus_arguments)


def build_summary_blocks(options: argparse.Namespace) -> PageBlocks:
    cards = {}
    for model in options.summarizers:
        cards[model] = run_docverb(
            "evaluate", "summary", "--model", model, "--external", options.external, *options.corpus_arguments
        )
    first = cards[options.summarizers[0]]
    rows = [
        [
            f"`{model}`",
            format_core_minutes(card),
            *(format_percentages(card["test"], key) for key in SUMMARY_METRICS),
            format_percentages(card["external"], "rouge_l", "bleu_4"),
            CHEN_SUMMARIZER_SCORES.get(model, ""),
        ]
        for model, card in cards.items()
    ]
    header = ["Model", "Core-minutes", *SUMMARY_METRICS.values(), "External: ROUGE-L / BLEU-4", "Paper's, on its data"]
    sizes = f"{first['test']['functions']:,} test functions, and {first['external']['functions']:,} external ones."
    yield "summarizers", f"{sizes}\n\n{format_table(header, rows)}"
    counts = {name: scores["functions"] for name, scores in first["test"]["by_category"].items()}
    rows = [
        [f"`{model}`", *(format_percentages(card["test"]["by_category"][name], "rouge_l", "bleu_4") for name in counts)]
        for model, card in cards.items()
    ]
    yield (
        "summaries-by-category",
        format_table(["Model", *(f"{name} ({count})" for name, count in counts.items())], rows),
    )
    groups = ("all", "right", "wrong", "forced")
    rows = [
        [
            f"`{model}`",
            *(format_percentages(card["test"]["without_first_word"].get(group), "bleu_4") for group in groups),
            HAQUE_BLEU.get(model, ""),
        ]
        for model, card in cards.items()
    ]
    yield "first-word", format_table(["Model", *map(str.capitalize, groups), "Paper's four, on its data"], rows)


def build_composite_blocks(options: argparse.Namespace) -> PageBlocks:
    rows = []
    for classifier in options.classifiers:
        if classifier != SHIPPED:
            data = ("--data", options.labels, "--work", options.work, "--minutes", options.category_minutes)
            run_docverb("train", "category", "--model", classifier, *data)
        run_arguments = ("summary", "--model", COMPOSITE, "--classifier", classifier, *options.corpus_arguments)
        validation = run_docverb("train", *run_arguments)["scores"]["validation"]["rouge_l"]
        card = run_docverb("evaluate", *run_arguments, "--external", options.external)
        best = max(validation, key=validation.get)
        cells = [f"`{classifier}`", ", ".join(sorted(set(card["routes"].values())))]
        for scores in (card["test"], card["external"]):
            gains = (f"{100 * result['gain']:+.1f} ({result['p']:.2f})" for result in scores["against"][best].values())
            cells += [format_percentages(scores, "rouge_l", "bleu_4"), " / ".join(gains)]
        rows.append([*cells, CHEN_COMPOSITE_SCORES.get(classifier, "")])
    header = [
        "Classifier",
        "Summarizers selected",
        "Test",
        "Gain (p)",
        "External",
        "Gain (p)",
        "Paper's, on its test data",
    ]
    yield "composite", f"Gains are over `{best}`, the best single model on validation.\n\n{format_table(header, rows)}"


def build_shipped_summary_blocks(options: argparse.Namespace) -> PageBlocks:
    rows = []
    sample = ("--functions", options.functions, "--external", options.external, *options.corpus_arguments)
    for model in (SHIPPED, *(name for name in options.summarizers if name in names.CHEN_SUMMARIZERS)):
        card = run_docverb("evaluate", "summary", "--model", model, *sample)
        rows.append(
            [f"`{model}`", *(format_percentages(card[name], "rouge_l", "bleu_4") for name in ("test", "external"))]
        )
    header = ["Model", *(f"{name.capitalize()}, {card[name]['functions']} functions" for name in ("test", "external"))]
    yield "shipped-summary", format_table(header, rows)


PARTS = {
    "category": build_category_blocks,
    "action-word": build_action_word_blocks,
    "summary": build_summary_blocks,
    "composite": build_composite_blocks,
    "shipped-summary": build_shipped_summary_blocks,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=Path, required=True, metavar="XLSX", help="Chen et al.'s workbook")
    parser.add_argument("--external", type=Path, required=True, metavar="JSONL", help="Java of unrelated repositories")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"), metavar="DIRECTORY")
    parser.add_argument("--work", type=Path, default=RUNS_DIRECTORY, metavar="DIRECTORY")
    parser.add_argument("--docs", type=Path, default=DOCS_DIRECTORY, metavar="DIRECTORY", help="output directory")
    for task, default in names.DEFAULT_MINUTES.items():
        parser.add_argument(f"--{task}-minutes", type=parse_minutes, default=default, metavar="N")
    classifiers = (*names.CLASSIFIERS, SHIPPED)
    parser.add_argument("--classifiers", nargs="+", choices=classifiers, default=classifiers)
    parser.add_argument("--summarizers", nargs="+", choices=names.SUMMARIZERS, default=names.CHEN_SUMMARIZERS)
    parser.add_argument("--functions", type=int, default=200, metavar="N", help="for the shipped summarizer's table")
    parser.add_argument("--paced", action="store_true", help="measure budgets in examples, as on one CPU core")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    options.corpus_arguments = ("--data", options.corpus, "--work", options.work)
    page = options.docs / "papers.md"
    if not page.exists():
        options.docs.mkdir(parents=True, exist_ok=True)
        shutil.copy(DOCS_DIRECTORY / page.name, page)
    if {"summary", "composite", "shipped-summary"} & set(options.only):
        _train_summarizers(options)
    for part in options.only:
        for name, text in PARTS[part](options):
            before, _, after = re.split(
                rf"(?<=<!-- {name} -->)(.*)(?=<!-- end {name} -->)", page.read_text(), flags=re.S
            )
            page.write_text(f"{before}\n\n{text}\n\n{after}")


if __name__ == "__main__":
    main()
