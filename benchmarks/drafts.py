"""ROUGE-L against authors' comments, in repositories not trained on: each summarizer alone, and the routed pipeline."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.common import LIST, create_parser
from bot.git.corpus_repositories import CorpusRepositories
from bot.model_loading.lazy_generator import LazyGenerator
from engine.classifiers.model_store import ModelStore
from engine.drafting.routing import SummarizerEnsemble, draft_summaries
from engine.drafting.summarizers import SUMMARIZERS, SummarizerInput
from engine.generation.protocol import Generator
from engine.training.draft_samples import sample_inputs, select_documented
from engine.training.router import cache_candidates, score_summary


def print_ablation(inputs: Sequence[SummarizerInput], generator: Generator) -> None:
    ensemble = cache_candidates(SummarizerEnsemble.load(ModelStore(), generator))
    summaries = {
        name: [
            candidate.summary if candidate else "" for candidate in ensemble.write([(item, name) for item in inputs])
        ]
        for name in SUMMARIZERS
    }
    without_category = replace(ensemble, card=ensemble.card | {"routes": {"any": ensemble.card["routes"]["any"]}})
    summaries["routed without the category"] = [draft.summary for draft in draft_summaries(inputs, without_category)[0]]
    drafts, _ = draft_summaries(inputs, ensemble)
    summaries["routed"] = [draft.summary for draft in drafts]
    indices_by_group = defaultdict(list)
    for index, draft in enumerate(drafts):
        applicable = [f"where {name} applies" for name in SUMMARIZERS[:3] if summaries[name][index]]
        outcome = "accepted" if draft.is_accepted else "abstained"
        for group in ("all", outcome, f"category {draft.prediction.category}", *applicable):
            indices_by_group[group].append(index)
    print("ROUGE-L", *summaries, sep=" | ")
    for group, indices in sorted(indices_by_group.items()):
        means = (
            statistics.mean(score_summary(column[index], inputs[index].function) for index in indices)
            for column in summaries.values()
        )
        print(f"{group} ({len(indices)})", *(f"{100 * mean:.1f}" for mean in means), sep=" | ")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--functions", type=int, default=1700)
    parser.add_argument("--split", default="test")
    parser.add_argument("--work", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    repositories = CorpusRepositories(LIST, arguments.copies, arguments.work)
    names = repositories.list_names(arguments.split)
    sample = sample_inputs(names, repositories.open_repository, select_documented, arguments.functions)
    print_ablation([summarizer_input for _, summarizer_input in sample], LazyGenerator())


if __name__ == "__main__":
    main()
