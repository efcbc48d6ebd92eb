"""A model that reports given quotes, and calls of the engine with it."""

import json
import re
from dataclasses import dataclass, field

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.fixes import apply_fixes
from engine.index.memory_repository import MemoryRepository
from engine.index.symbol_table import RepositoryIndex
from engine.judging.self_test import build_self_test
from engine.types.chat import ChatReply, Judge
from engine.types.source import Source, decode, encode
from tests.support.in_memory import UnavailableGenerator


def create_claim(quote, evidence, replacement=None, **fields):
    claim = {"quote": quote, "evidence": evidence, "replacement": replacement}
    return claim | {"caused_by_change": True, "confidence": "high"} | fields


_SELF_TEST_CLAIMS = [create_claim("returns `None`", "raise LookupError(size)"), create_claim("3 times", "attempts=8")]


def read_passages(user_message):
    """Return the text of each passage in a request, on one line, by its number."""
    return {
        int(number): " ".join(re.sub(r"(?m)^\+?>", "", text).split())
        for number, text in re.findall(r"(?m)^### Passage (\d+).*\n((?:\+?>.*\n?)+)", user_message)
    }


def answer_request(user_message, claims):
    """Pass the self-test, and otherwise make each of `claims` about every passage that contains its quote."""
    if user_message == build_self_test().chat.user_message:
        claims = _SELF_TEST_CLAIMS
    passages = read_passages(user_message).items()
    claims = [
        {"passage": n} | claim for claim in claims for n, text in passages if claim.get("in", claim["quote"]) in text
    ]
    return json.dumps({"claims": claims})


@dataclass
class ScriptedModel:
    claims: list = field(default_factory=list)
    # Takes a request and its scripted reply, and returns the result.
    alter_reply: object = lambda _request, reply: reply
    batches: list = field(default_factory=list)
    discarded: list = field(default_factory=list)
    is_batch: bool = False

    def log_estimate(self, requests):
        pass

    def complete_chats(self, requests):
        self.batches.append(requests)
        return [self.alter_reply(r, ChatReply(answer_request(r.user_message, self.claims))) for r in requests]

    def discard_reply(self, request):
        self.discarded.append(request)

    @property
    def messages(self):
        """The user message of every request except the self-test."""
        return [
            request.user_message for batch in self.batches for request in batch if request != build_self_test().chat
        ]


class _Repository(MemoryRepository):
    def is_excluded(self, path):
        return path.startswith("private/")


def select_side(texts, side):
    """Resolve each `«old→new»` to group `side`. An empty file is absent."""
    resolved = {path: re.sub(r"«([^→]*)→([^»]*)»", rf"\{side}", text) for path, text in texts.items()}
    return [Source(path, encode(text)) for path, text in resolved.items() if text]


def review_texts(texts, model, disabled_rules=frozenset(["missing-doc"]), token_budget=40_000):
    """Review the change that `texts` mark with `«old→new»`. The directory `private` is excluded."""
    old, new = select_side(texts, 1), select_side(texts, 2)
    repository = _Repository(new)
    return api.review_change(
        [source for source in old if source not in new],
        [source for source in new if source not in old and not repository.is_excluded(source.path)],
        repository,
        ModelStore(),
        UnavailableGenerator(),
        disabled_rules,
        model and Judge(model, token_budget),
    )


def audit_texts(texts, paths, model):
    repository = _Repository(select_side(texts, 2))
    sources = map(repository.read, paths)
    return api.check_files(sources, ModelStore(), frozenset(), RepositoryIndex(repository), Judge(model, 0))


def list_model_findings(report):
    return [finding for finding in report.findings if finding.source == "model"]


def apply_model_fixes(texts, path, report):
    (source,) = select_side({path: texts[path]}, 2)
    return decode(apply_fixes(source, [f.fix for f in list_model_findings(report) if f.path == path and f.fix]).data)
