"""Compose and post the answer to an authorized `/summarize` command."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.forges.protocol import CommandForge, Comment
from bot.forges.retry import retry_unconfirmed_write
from bot.git.index_cache import IndexedRepository
from bot.model_loading.lazy_generator import configure_generator
from bot.review import markers, summarize_markdown
from bot.review.pull_request import Change, fetch_pull_request
from bot.review.service import read_changed_sources
from bot.review.summarize_command import CommandRequest, read_command
from engine.api import summarize_change
from engine.classifiers.model_store import ModelStore
from engine.diff import change_summary
from engine.generation.protocol import Generation, Generator
from engine.types.finding import SkippedFile, quote_code


@dataclass(frozen=True)
class Answer:
    command_id: int
    # The review thread to answer in; None for the conversation.
    thread_id: int | str | None
    body: str


class _CachingGenerator:
    """Memoize generations: a new function's summary and its `missing-doc` draft nearly always share a prompt."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._cache: dict[str, Generation] = {}

    def generate(self, prompts: Sequence[str]) -> Iterable[Generation]:
        if uncached := [prompt for prompt in prompts if prompt not in self._cache]:
            self._cache |= zip(uncached, self._generator.generate(uncached), strict=True)
        return [self._cache[prompt] for prompt in prompts]


def _summarize_selection(
    change: Change, generator: Generator, selector: change_summary.ChangeSelector
) -> change_summary.ChangeSummary:
    skipped: list[SkippedFile] = []
    old_sources, new_sources = map(list, read_changed_sources(change.old, change.new, change.settings, skipped, []))
    unread_paths = {file.path for file in skipped}
    summary = summarize_change(
        old_sources,
        new_sources,
        IndexedRepository(change.new, change.index_directory, change.settings.is_excluded),
        ModelStore(),
        _CachingGenerator(configure_generator(generator, change.settings)),
        change.settings.get_disabled_rules,
        is_unread=lambda path: path in unread_paths or change.settings.is_excluded(path),
        select_changes=selector,
    )
    return replace(summary, skipped=(*skipped, *summary.skipped))


def _render_line_answer(change: Change, generator: Generator, comment: Comment) -> str:
    path = comment.path
    selector = partial(change_summary.select_at_line, path=path, line=comment.line, old_side=comment.ends_on_old_side)
    summary = _summarize_selection(change, generator, selector)
    fix_blocks = []
    if summary.entries:
        lines = range(0)
        line_texts: Sequence[str] = []
        # A suggestion cannot be applied to deleted lines.
        if not (comment.starts_on_old_side or comment.ends_on_old_side):
            lines = range(comment.start_line, comment.line + 1)
            line_texts = change.new.read(path).lines[comment.start_line - 1 : comment.line]
        fix_blocks = summarize_markdown.render_fix_blocks(summary.entries[0], lines, line_texts, change.revisions)
    summary = replace(summary, skipped=tuple(file for file in summary.skipped if file.path == path))
    empty_message = "docverb sees no function at this line."
    return summarize_markdown.render_answer(summary, empty_message, change.revisions, fix_blocks)


def _render_name_answer(change: Change, generator: Generator, name: str) -> str:
    """Summarize the functions that match `name`, or all changed functions if it is empty."""
    if name:
        summary = _summarize_selection(change, generator, partial(change_summary.select_by_name, name=name))
        empty_message = f"No function in this pull request's files matches {quote_code(name)}."
    else:
        summary = _summarize_selection(change, generator, change_summary.select_changed)
        empty_message = "This pull request adds, changes and removes no function that docverb can read."
    return summarize_markdown.render_answer(summary, empty_message, change.revisions)


def compose_answer(
    forge: CommandForge, request: CommandRequest, generator: Generator, cache_directory: Path | None = None
) -> Answer | None:
    """Return the answer to `request`, or None if its comment no longer contains a command."""
    pull_request = forge.get_pull_request()
    command = read_command(forge, request)
    if command is None:
        return None
    comment, argument = command
    if not argument and comment.is_on_file:
        argument = comment.path
    selects_line = comment.thread_id is not None and not argument
    if argument.lower() == "help":
        text = summarize_markdown.HELP_MESSAGE
    elif selects_line and not comment.line:
        text = summarize_markdown.OUTDATED_MESSAGE
    else:
        with fetch_pull_request(forge, pull_request, cache_directory) as change:
            if selects_line:
                text = _render_line_answer(change, generator, comment)
            else:
                text = _render_name_answer(change, generator, argument)
    return Answer(comment.id, comment.thread_id, f"{markers.format_answer_marker(comment.id)}\n\n{text}")


def _find_posted_answer(forge: CommandForge, thread_id: int | str | None) -> Comment | None:
    if thread_id is None:
        comments = forge.list_conversation_comments()
    else:
        comments = (reply for reply in forge.list_inline_comments() if reply.is_reply and reply.thread_id == thread_id)
    answers = (comment for comment in comments if markers.read_answer_marker(comment.body))
    return next(filter(forge.is_own_comment, answers), None)


def _sync_answer(forge: CommandForge, answer: Answer) -> str:
    posted = _find_posted_answer(forge, answer.thread_id)
    if posted is None:
        if answer.thread_id is None:
            forge.create_conversation_comment(answer.body)
        else:
            forge.create_reply(answer.thread_id, answer.body)
        return "Posted an answer."
    if posted.body == answer.body or (markers.read_answer_marker(posted.body) or 0) > answer.command_id:
        return "This command, or a later one, is already answered."
    if answer.thread_id is None:
        forge.update_conversation_comment(posted, answer.body)
    else:
        forge.update_inline_comment(posted, answer.body)
    return "Edited the earlier answer."


def post_answer(forge: CommandForge, answer: Answer) -> str:
    """Create or update the one answer in the thread or conversation, and return a status line. Idempotent."""
    return retry_unconfirmed_write(lambda: _sync_answer(forge, answer))
