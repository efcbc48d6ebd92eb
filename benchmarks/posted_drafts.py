"""Write, as CSV with an empty `label`, the drafts that a review would post for really undocumented functions."""

import csv
import sys
from pathlib import Path

from benchmarks.common import LIST, create_parser, format_share
from bot.git.corpus_repositories import CorpusRepositories
from bot.model_loading.lazy_generator import LazyGenerator
from engine.classifiers.model_store import ModelStore
from engine.drafting.routing import SummarizerEnsemble, draft_summaries
from engine.training.draft_samples import sample_inputs, select_undocumented


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--functions", type=int, default=680)
    parser.add_argument("--split", default="test")
    parser.add_argument("--work", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    repositories = CorpusRepositories(LIST, arguments.copies, arguments.work)
    names = repositories.list_names(arguments.split)
    sample = list(sample_inputs(names, repositories.open_repository, select_undocumented, arguments.functions))
    ensemble = SummarizerEnsemble.load(ModelStore(), LazyGenerator("cpu"))
    drafts, notes = draft_summaries([summarizer_input for _, summarizer_input in sample], ensemble)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["repository", "path", "line", "name", "summarizer", "draft", "label"])
    for (name, _), draft in zip(sample, drafts, strict=True):
        if draft.is_accepted:
            function = draft.function
            writer.writerow([name, function.path, function.line, function.name, draft.summarizer, draft.summary, ""])
    coverage = format_share(sum(draft.is_accepted for draft in drafts), len(drafts))
    print(*notes, f"Eligible functions with a draft: {coverage}", sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
