"""The reply cache: what is sent again, and what is not."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from bot.models import reply_cache
from bot.models.reply_cache import CachingChatModel
from engine.types.chat import ChatFailure, ChatReply, ChatRequest

REQUESTS = [ChatRequest("Judge.", f"Passage {index}") for index in range(4)]


@dataclass
class ReversingTransport:
    """Echoes the requests, last first."""

    identity: str = "first"
    interrupt_at: ChatRequest | None = None
    fail_at: ChatRequest | None = None
    sent: list = field(default_factory=list)

    def iterate_results(self, requests):
        for index, request in reversed(list(enumerate(requests))):
            if request == self.interrupt_at:
                raise KeyboardInterrupt
            self.sent.append(request)
            yield index, ChatFailure("timeout") if request == self.fail_at else ChatReply(request.user_message, 9, 2)


def list_sent_requests(directory, requests=REQUESTS, **options):
    transport = ReversingTransport(**options)
    CachingChatModel(transport, directory).complete_chats(requests)
    return transport.sent


def test_results_are_in_order_and_a_second_run_sends_nothing(tmp_path):
    transport, requests = ReversingTransport(), [*REQUESTS, REQUESTS[0]]
    first, second = (CachingChatModel(transport, tmp_path).complete_chats(requests) for _ in range(2))
    assert first == [ChatReply(request.user_message, 9, 2) for request in requests]
    assert second == [ChatReply(request.user_message, is_cached=True) for request in requests]
    assert transport.sent == REQUESTS[::-1]


def test_interrupted_run_resumes_and_failures_are_sent_again(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        list_sent_requests(tmp_path, interrupt_at=REQUESTS[0], fail_at=REQUESTS[2])
    assert list_sent_requests(tmp_path) == [REQUESTS[2], REQUESTS[0]]


def test_models_and_repositories_share_no_reply(tmp_path):
    list_sent_requests(tmp_path / "a")
    assert len(list_sent_requests(tmp_path / "a", identity="second")) == len(list_sent_requests(tmp_path / "b")) == 4


def test_request_that_is_always_answered_badly_is_sent_twice(tmp_path):
    transport = ReversingTransport()
    for _ in range(5):
        model = CachingChatModel(transport, tmp_path)
        model.complete_chats(REQUESTS[:1])
        model.discard_reply(REQUESTS[0])
    assert transport.sent == [REQUESTS[0]] * 2


def test_size_limit_evicts_the_oldest_replies(tmp_path, monkeypatch):
    monkeypatch.setattr(reply_cache, "MAX_CACHE_BYTES", 150)
    list_sent_requests(tmp_path)
    assert list_sent_requests(tmp_path) == [REQUESTS[3], REQUESTS[2]]


def test_damaged_cache_is_recreated(tmp_path):
    (tmp_path / reply_cache.FILE_NAME).write_bytes(b"not a database" * 100)
    assert [len(list_sent_requests(tmp_path)) for _ in range(2)] == [4, 0]


def test_concurrent_writers_lose_no_reply(tmp_path):
    batches = [[ChatRequest(str(writer), str(index)) for index in range(20)] for writer in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(list_sent_requests, [tmp_path] * 4, batches))
    assert list_sent_requests(tmp_path, [request for batch in batches for request in batch]) == []


def test_estimate_counts_only_what_is_not_cached(tmp_path, capsys):
    list_sent_requests(tmp_path, REQUESTS[:3])
    CachingChatModel(ReversingTransport(), tmp_path).log_estimate(REQUESTS)
    expected = f"Sending 1 request, about {REQUESTS[3].estimated_tokens} input tokens; 3 more cached.\n"
    assert capsys.readouterr().err == expected
