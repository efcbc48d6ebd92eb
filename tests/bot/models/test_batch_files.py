"""Reading Batch output files, and writing Batch input files."""

import json

import pytest

from bot.models.batch_files import BatchFiles
from engine.errors import InputError
from engine.types.chat import ChatFailure, ChatReply, ChatRequest
from tests.support.batch import format_reply_line

REQUESTS = [ChatRequest("Judge.", f"Passage {index} \u2028é") for index in range(3)]


def read_written_requests(batch):
    batch.write_requests()
    return list(map(json.loads, batch.requests_path.read_text().splitlines()))


def test_unanswered_requests_are_written_once_as_batch_input(tmp_path):
    batch = BatchFiles(tmp_path / "requests.jsonl", [])
    assert all(isinstance(result, ChatFailure) for result in batch.complete_chats([REQUESTS[0], REQUESTS[0]]))
    body = {"messages": REQUESTS[0].messages}
    expected = {"custom_id": REQUESTS[0].digest, "method": "POST", "url": "/v1/chat/completions", "body": body}
    assert read_written_requests(batch) == [expected]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n \n"])
def test_replies_are_read_in_any_order_and_encoding(tmp_path, encoding, line_end):
    lines = [format_reply_line(request.digest, request.user_message) for request in reversed(REQUESTS)]
    (tmp_path / "replies").write_bytes(line_end.join(lines).encode(encoding))
    batch = BatchFiles(tmp_path / "requests", [tmp_path / "replies"])
    assert batch.complete_chats(REQUESTS) == [ChatReply(request.user_message, 50, 7) for request in REQUESTS]
    assert read_written_requests(batch) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"custom_id": "ID", "resp', "not valid JSON"),
        (b'{"custom_id": "ID", "note": "caf\xe9"}', "not valid JSON in UTF-8"),
        (b"[1]", "expected an object"),
        (b'{"custom_id": "ID", "response": null, "error": {"code": "expired"}}', "the batch reports an error"),
        (b'{"custom_id": "ID", "response": {"status_code": 429, "body": {}}}', "the request failed with HTTP 429"),
        (b'{"custom_id": "ID", "response": {"body": {"choices": [{"message": {"content": null}}]}}}', "`response.body"),
    ],
)
def test_bad_line_costs_only_its_request(tmp_path, capsys, line, cause):
    first, second, third = (request.digest for request in REQUESTS)
    lines = [format_reply_line(first, "a").encode(), b"", line.replace(b"ID", second.encode())]
    (tmp_path / "replies").write_bytes(b"\n".join([*lines, format_reply_line(third, "c").encode()]))
    batch = BatchFiles(tmp_path / "requests", [tmp_path / "replies"])
    batch.complete_chats(REQUESTS)
    assert [request["custom_id"] for request in read_written_requests(batch)] == [second]
    assert f"line 3: {cause}" in capsys.readouterr().err


def test_replies_in_utf16_are_an_error_that_names_the_encoding(tmp_path):
    (tmp_path / "replies").write_bytes(format_reply_line(REQUESTS[0].digest, "{}").encode("utf-16"))
    with pytest.raises(InputError, match="line 1: not valid JSON in UTF-8"):
        BatchFiles(None, [tmp_path / "replies"])


def test_discarded_reply_is_requested_again_and_unknown_ids_are_counted(tmp_path, capsys):
    (tmp_path / "first").write_text(format_reply_line(REQUESTS[0].digest, "malformed"))
    (tmp_path / "second").write_text(format_reply_line("unknown", "{}"))
    batch = BatchFiles(tmp_path / "requests", [tmp_path / "first", tmp_path / "second"])
    batch.complete_chats(REQUESTS[:1])
    batch.discard_reply(REQUESTS[0])
    assert len(read_written_requests(batch)) == 1
    assert "1 line of --replies with an unknown `custom_id`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), ("# Notes\n", "line 1: not valid JSON"), ('{"custom_id": "a", "body": {}}', "a request,")],
)
def test_missing_or_wrong_replies_file_is_an_error(tmp_path, content, message):
    if content:
        (tmp_path / "replies").write_text(content)
    with pytest.raises(InputError, match=message):
        BatchFiles(None, [tmp_path / "replies"])


@pytest.mark.parametrize("link_method", ["symlink_to", "hardlink_to"])
def test_both_options_cannot_name_one_file(tmp_path, link_method):
    (tmp_path / "replies").touch()
    getattr(tmp_path / "link", link_method)(tmp_path / "replies")
    with pytest.raises(InputError, match="cannot name the same file"):
        BatchFiles(tmp_path / "link", [tmp_path / "replies"])
