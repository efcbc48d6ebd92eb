"""Exchange a benchmark's requests and replies through Batch files, so that any model can judge them."""

import json
from collections.abc import Sequence, Set
from pathlib import Path

from bot.git.snapshot import Commit
from bot.models.batch_files import BatchFiles
from engine.types.chat import ChatFailure, ChatReply, ChatRequest
from engine.types.finding import Finding
from engine.types.source import replace_invalid_utf8

DIRECTORY_HELP = "receives requests.jsonl, the unanswered requests; replies are read from its *replies*.jsonl"
_CONTEXT_LINES = 6


class BatchExchange(BatchFiles):
    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        super().__init__(directory / "requests.jsonl", sorted(directory.glob("*replies*.jsonl")))
        # The estimated input tokens of every request so far, including the omitted ones.
        self.token_count = 0
        # The requests that are neither written nor answered.
        self.omitted_digests: Set[str] = frozenset()

    def complete_chats(self, requests: Sequence[ChatRequest]) -> list[ChatReply | ChatFailure]:
        self.token_count += sum(request.estimated_tokens for request in requests)
        kept = [request for request in requests if request.digest not in self.omitted_digests]
        results = dict(zip(kept, super().complete_chats(kept), strict=True))
        return [results.get(request, ChatFailure("omitted")) for request in requests]


def print_finding(finding: Finding, repository: str, commit: Commit, **fields: object) -> None:
    """Print `finding` as one JSON line, with its fix and the lines around it."""
    lines = commit.read(finding.path).lines[max(finding.line - 1 - _CONTEXT_LINES, 0) : finding.line + _CONTEXT_LINES]
    record = {
        "repository": repository,
        "commit": commit.revision,
        **{name: getattr(finding, name) for name in ("path", "line", "rule", "source", "introduced", "message")},
        "fix": finding.fix and {"old": finding.fix.replaced, "new": finding.fix.text},
        "context": replace_invalid_utf8("\n".join(lines)),
    }
    print(json.dumps(record | fields), flush=True)
