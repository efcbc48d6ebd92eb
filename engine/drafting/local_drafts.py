"""Draft doc comments with the routed summarizers."""

from collections.abc import Sequence

from engine.classifiers.model_store import ModelStore
from engine.comments.rendering import create_doc_fix
from engine.comments.style import Style
from engine.comments.tag_reuse import build_tag_index
from engine.drafting import routing
from engine.drafting.comment_draft import CommentDraft
from engine.drafting.context import infer_function_style, load_nearby_functions
from engine.generation.protocol import Generator
from engine.types.parsed_file import ParsedFile
from engine.types.repository import Repository
from engine.types.symbol import Function, Symbol


def draft_locally(
    selected: Sequence[tuple[Function, ParsedFile]], repository: Repository, models: ModelStore, generator: Generator
) -> tuple[dict[Symbol, CommentDraft], list[str]]:
    """Return the accepted drafts of `selected`, and notes on the summarizers that were unavailable."""
    functions = [function for function, _ in selected]
    nearby_functions = load_nearby_functions(functions, repository)
    inputs = routing.build_summarizer_inputs(functions, nearby_functions, repository, models)
    summaries, notes = routing.draft_summaries(inputs, routing.SummarizerEnsemble.load(models, generator))
    styles_by_path: dict[str, Style] = {}
    drafts: dict[Symbol, CommentDraft] = {}
    for (function, file), summary in zip(selected, summaries, strict=True):
        if summary.is_accepted:
            if function.path not in styles_by_path:
                styles_by_path[function.path] = infer_function_style(function, file, nearby_functions)
            tag_index, style = file.get_view(build_tag_index), styles_by_path[function.path]
            fix = create_doc_fix(file.source, function, summary.summary, tag_index, style)
            drafts[function] = CommentDraft(fix, summary.confidence)
    return drafts, notes
