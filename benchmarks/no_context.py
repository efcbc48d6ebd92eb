"""Drafts for single functions with no repository around them, in smoothed BLEU-4 beside published outputs."""

import json
import re
import statistics

from benchmarks.common import create_parser
from bot.model_loading.lazy_generator import LazyGenerator
from engine.classifiers.model_store import ModelStore
from engine.comments import style
from engine.comments.rendering import format_summary
from engine.drafting import routing
from engine.drafting.retrieval import RetrievalIndex
from engine.drafting.summarizers import SummarizerInput
from engine.parsing.extraction import extract_functions
from engine.training.metrics import compute_smoothed_bleu
from engine.types.source import Source
from engine.types.symbol import Function

FILES = {
    "java": ("A.java", "class {owner} {{\n{code}\n}}"),
    "python": ("a.py", "{code}"),
    "go": ("a.go", "package a\n{code}"),
    "javascript": ("a.js", "{code}"),
}


def parse_function(language: str, row: dict[str, str]) -> Function | None:
    path, template = FILES[language]
    owner, code = row["function"].rpartition(".")[0].rpartition(".")[2] or "A", row["code"]
    if language == "javascript":
        # A nameless function is no statement.
        code = re.sub(r"^((?:async )?function\s*\*?)\s*\(", r"\1 anonymous(", code)
    return next(iter(extract_functions(Source(path, template.format(owner=owner, code=code).encode()))), None)


def compute_mean_bleu(drafts: list[str], rows: list[dict[str, str]]) -> float:
    """Score as CodeXGLUE does: lower case, with punctuation and underscores as tokens."""

    def split_tokens(text: str) -> list[str]:
        return re.findall(r"[^\W_]+|[^\w\s]|_", text.lower())

    return 100 * statistics.mean(
        compute_smoothed_bleu(split_tokens(d), split_tokens(row["reference"]))
        for d, row in zip(drafts, rows, strict=True)
    )


def main() -> None:
    arguments = create_parser(__doc__, data=True).parse_args()
    ensemble, scores = routing.SummarizerEnsemble.load(ModelStore(), LazyGenerator()), []
    for language in FILES:
        rows = list(map(json.loads, (arguments.data / "summaries" / f"{language}.jsonl").read_text().splitlines()))
        functions = [parse_function(language, row) for row in rows]
        drafts = iter(
            routing.draft_summaries(
                [
                    SummarizerInput.create(function, RetrievalIndex([]), ModelStore())
                    for function in functions
                    if function
                ],
                ensemble,
            )[0]
        )
        summaries = [
            format_summary(next(drafts).summary, f, style.infer_style(f.traits.doc_tool, [])) if f else ""
            for f in functions
        ]
        scores.append(compute_mean_bleu(summaries, rows))
        others = (
            f"{name} {compute_mean_bleu([row[name] for row in rows], rows):.2f}"
            for name in ("codex_10shot", "codebert")
            if name in rows[0]
        )
        print(f"{language}: docverb {scores[-1]:.2f}", *others, f"{functions.count(None)} not parsed", sep=", ")
    print(f"mean: {statistics.mean(scores):.2f}")


if __name__ == "__main__":
    main()
