"""Wrong verbs that maintainers later fixed: found before the fix, and left alone after it."""

import json
from argparse import Namespace
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from unittest.mock import patch

from benchmarks.common import create_parser, format_share, open_commit
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.comments.sentences import parse_first_sentence
from engine.errors import InputError
from engine.parsing.extraction import extract_functions
from engine.rules.wrong_verb import prediction
from engine.text.verb_lexicon import are_antonyms, extract_action_verbs
from engine.types.source import Source
from engine.types.symbol import Function

ABLATIONS = ("reject", "accept")


def ablate_classifier(ablation: str | None) -> AbstractContextManager[object]:
    if ablation is None:
        return nullcontext()
    return patch.object(
        prediction,
        "predict_code_verb",
        lambda function, verb, mismatch, models: mismatch.code_verb if ablation == "accept" else None,
    )


def has_opposite_verb_in_name(function: Function) -> bool:
    """The simple baseline."""
    sentence, candidates = parse_first_sentence(function), extract_action_verbs(function.name)
    return bool(
        sentence
        and sentence.verb not in candidates
        and any(are_antonyms(sentence.verb, verb) for verb in candidates[:1])
    )


def check_function(source: Source, name: str, line: int) -> tuple[set[str], bool]:
    """Return the rules that fire on the function, and whether the baseline does."""
    candidates = [f for f in extract_functions(source) if f.name == name.replace("::", ".").rpartition(".")[2]]
    if not candidates:
        return set(), False
    function = min(candidates, key=lambda f: min(abs(f.line - line), abs((f.doc.line if f.doc else 0) - line)))
    findings = api.check_files([source], ModelStore(), frozenset()).findings
    return {
        finding.rule for finding in findings if finding.span[0] <= function.line <= finding.span[1]
    }, has_opposite_verb_in_name(function)


def count_outcomes(arguments: Namespace) -> Counter[tuple[str, str]]:
    """Count the rows of each group that have each outcome."""
    counts: Counter[tuple[str, str]] = Counter()
    for row in map(json.loads, (arguments.data / "wrong-verbs.jsonl").read_text().splitlines()):
        try:
            commits = [open_commit(arguments.copies, row["repo"], row[key]) for key in ("parent", "fix_commit")]
        except InputError as error:
            print(f"Left out: {error}")
            continue
        before, simple = check_function(commits[0].read(row["path"]), row["function"], row["line"])
        after, simple_after = check_function(commits[1].read(row["path"]), row["function"], row["fixed_line"])
        for group in ("all", f"name_reveals={row['name_reveals']}", f"kind={row['kind']}"):
            outcomes = {"cases": True, "found": "wrong-verb" in before, "any": bool(before), "simple": simple}
            outcomes |= {"after": "wrong-verb" in after, "simple after": simple_after}
            counts.update((group, name) for name, is_true in outcomes.items() if is_true)
    return counts


def main() -> None:
    parser = create_parser(__doc__, data=True)
    parser.add_argument(
        "--ablation",
        choices=ABLATIONS,
        help="instead of asking the action-word classifier, reject or accept every mismatch that needs it",
    )
    arguments = parser.parse_args()
    with ablate_classifier(arguments.ablation):
        counts = count_outcomes(arguments)
    for group in sorted({group for group, _ in counts}):
        findings, by_any, simple = (
            format_share(counts[group, key], counts[group, "cases"]) for key in ("found", "any", "simple")
        )
        print(f"{group}: wrong-verb {findings}, any rule {by_any}, baseline {simple}")
    print(f"Flagged after the fix: {counts['all', 'after']}, baseline {counts['all', 'simple after']}")


if __name__ == "__main__":
    main()
