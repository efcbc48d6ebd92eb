"""`docverb action`, which `action.yml` runs: handle one workflow event."""

import json
import os
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot import cache, gate, settings
from bot.forges.errors import ForgeError, ReadOnlyError, RequestError
from bot.forges.github import events
from bot.forges.github.client import translate_api_errors
from bot.forges.github.forge import GitHubForge, create_forge
from bot.forges.github.payload import Payload, decode_pull_request, decode_repository
from bot.forges.protocol import RemoteRepository
from bot.git import remote
from bot.git.index_cache import IndexedRepository
from bot.git.snapshot import Commit
from bot.model_loading import lazy_generator
from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.selection import JudgeSelector
from bot.progress import log_message, track_progress
from bot.reporters import annotations, json_format, sarif, text
from bot.review import summarize_command, summarize_reply
from bot.review.grouping import select_annotated
from bot.review.posting import post_review
from bot.review.pull_request import Change, ReviewResult, fetch_change, fetch_pull_request, review_change
from bot.review.summary_markdown import render_step_summary
from engine.errors import InputError
from engine.generation.protocol import ModelUnavailableError
from engine.parsing import file_classification
from engine.parsing.languages import detect_language
from engine.types.finding import Report

_INDEX_BATCH_SIZE = 200


def _require_variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise InputError(f"{name} is not set; `docverb action` runs inside a GitHub workflow, with its token")


def _append_to_runner_file(variable: str, content: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(content)


def _write_outputs(report: Report) -> None:
    if not os.environ.get("GITHUB_OUTPUT"):
        return
    # A directory for each run, since a job may use the Action twice.
    directory = Path(tempfile.mkdtemp(prefix="docverb-", dir=os.environ.get("RUNNER_TEMP") or None))
    json_path, sarif_path = directory / "report.json", directory / "report.sarif"
    json_path.write_text(json_format.format_json(json_format.serialize_report(report)) + "\n", encoding="utf-8")
    sarif_path.write_text(sarif.format_report(report) + "\n", encoding="utf-8")
    _append_to_runner_file(
        "GITHUB_OUTPUT", f"findings={len(report.findings)}\nreport={json_path}\nsarif={sarif_path}\n"
    )


def _warm_cache(repository: RemoteRepository, head: str) -> None:
    try:
        lazy_generator.get_converted_model_directory()
    except ModelUnavailableError as error:
        print(annotations.format_workflow_command("warning", f"The language model is not cached: {error}"))
    with (
        remote.fetch_commits(repository.clone_url, repository.credentials, head) as git,
        closing(Commit(git, head)) as snapshot,
    ):
        index = IndexedRepository(snapshot, cache.get_repository_cache_directory(repository.web_url))
        paths = list(filter(file_classification.is_production_path, filter(detect_language, snapshot.paths)))
        starts = range(0, len(paths), _INDEX_BATCH_SIZE)
        for start in track_progress(starts, "Indexing", len(starts)):
            index.load_functions(paths[start : start + _INDEX_BATCH_SIZE])
        indexed_count = len(index.words_by_path)
    log_message(f"Indexed {text.format_count(indexed_count, 'file')} for later pull requests.")


def _create_forge(token: str, number: int = 0) -> GitHubForge:
    return create_forge(token, _require_variable("GITHUB_REPOSITORY"), number)


def _try_posting(post_result: Callable[[], str], fallback_description: str) -> bool:
    """Call `post_result`, and return whether it succeeded. On failure, log the cause and `fallback_description`."""
    try:
        log_message(post_result())
    except ReadOnlyError:
        log_message(f"The token is read-only, so {fallback_description}.")
    except ForgeError as error:
        # An error annotation, because the findings need all ten warnings that GitHub shows for a step.
        print(annotations.format_workflow_command("error", f"Posting failed, so {fallback_description}: {error}"))
    else:
        return True
    return False


def _review_change(change: Change) -> ReviewResult:
    generator = LazyGenerator()
    return review_change(change, generator, JudgeSelector(generator))


def _review_pull_request(
    number: int, head: str, token: str, fallback_payload: Payload | None = None
) -> tuple[ReviewResult, bool] | None:
    """Return the review, and whether it was posted. `fallback_payload` is used if the API is unavailable."""
    forge = _create_forge(token, number)
    try:
        pull_request = forge.get_pull_request()
    except RequestError as error:
        if fallback_payload is None or not error.is_transient:
            raise
        pull_request = decode_pull_request(fallback_payload, token)
    if pull_request.head_sha != head:
        log_message("The pull request has a newer commit, which its own run reviews.")
        return None
    fallback_description = "the findings are in the annotations and the step summary"
    with fetch_pull_request(forge, pull_request) as change:
        result = _review_change(change)
        return result, _try_posting(partial(post_review, forge, result), fallback_description)


def _answer_command(event: events.CommandEvent, token: str) -> None:
    forge = _create_forge(token, event.number)
    if refusal := summarize_command.authorize_command(forge, event.request):
        log_message(refusal)
        return
    answer = summarize_reply.compose_answer(forge, event.request, LazyGenerator())
    if answer is None:
        return
    if not _try_posting(partial(summarize_reply.post_answer, forge, answer), "the answer is in the step summary"):
        _append_to_runner_file("GITHUB_STEP_SUMMARY", answer.body + "\n")


def _handle_event(name: str, payload: Payload, token: str) -> tuple[ReviewResult, bool] | None:
    """Return the review and whether it was posted, or None if the event leads to no review."""
    match events.decode_event(name, payload):
        case events.PullRequestEvent(number, head):
            return _review_pull_request(number, head, token, payload.get_object("pull_request"))
        case events.WorkflowRunEvent(head, label) if run_number := _create_forge(token).find_open_number(label, head):
            return _review_pull_request(run_number, head, token)
        case events.MergeGroupEvent(base, head):
            repository = decode_repository(payload.get_object("repository"), token)
            with fetch_change(repository, base, base, head) as change:
                return _review_change(change), False
        case events.CommandEvent() as event:
            _answer_command(event, token)
        case events.DefaultBranchPushEvent(head):
            _warm_cache(decode_repository(payload.get_object("repository"), token), head)
        case _:
            log_message(f"This {name} event has nothing to review.")
    return None


def run(_arguments: Namespace) -> int:
    name, path, token = map(_require_variable, ("GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_TOKEN"))
    fail_on = settings.validate_rule_names(os.environ.get("DOCVERB_FAIL_ON", "").replace(",", " ").split())
    try:
        payload = Payload(json.loads(Path(path).read_bytes()))
    except ValueError:
        raise InputError(f"GITHUB_EVENT_PATH ({path}) does not contain a JSON object") from None
    with translate_api_errors(f"the {name} event"):
        outcome = _handle_event(name, payload, token)
    _write_outputs(outcome[0].report if outcome else Report())
    if outcome is None:
        return 0
    result, is_posted = outcome
    if gate.JUDGE_RULE in fail_on and not JudgeSelector(LazyGenerator()).has_model(result.settings):
        print(annotations.format_workflow_command("warning", gate.NO_JUDGE_WARNING))
    is_failing = partial(result.settings.is_failing, extra_rules=fail_on)
    if is_posted:
        print(*text.format_report(result.report), sep="\n")
    else:
        annotated = replace(result.report, findings=select_annotated(result.report.findings, is_failing))
        print(*annotations.format_report(annotated), sep="\n")
    for note in result.report.notes:
        if note != result.settings_error:
            print(annotations.format_workflow_command("notice", note))
    _append_to_runner_file("GITHUB_STEP_SUMMARY", render_step_summary(result.report, result.revisions))
    if result.settings_error:
        print(
            annotations.format_workflow_command(
                "error", result.settings_error, file=settings.SETTINGS_PATH, title="docverb settings"
            )
        )
    if unverified_rules := gate.list_unverified_rules(result.report, result.settings, fail_on):
        print(annotations.format_workflow_command("error", gate.describe_unverified_rules(unverified_rules)))
    if gate.is_failing(result.report, result.settings, fail_on):
        return 1
    if result.settings_error:
        raise InputError(result.settings_error)
    return 0
