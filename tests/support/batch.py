"""Answer a Batch input file, as a provider would."""

import json


def format_reply_line(custom_id, content):
    usage = {"prompt_tokens": 50, "completion_tokens": 7}
    body = {"choices": [{"message": {"role": "assistant", "content": content}}], "usage": usage}
    record = {"custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None}
    return json.dumps(record, ensure_ascii=False)


def answer_requests(requests_path, replies_path, get_reply_text):
    """`get_reply_text` takes a request's `body`."""
    requests = map(json.loads, requests_path.read_text().splitlines())
    lines = (format_reply_line(request["custom_id"], get_reply_text(request["body"])) for request in requests)
    replies_path.write_text("\n".join(lines), encoding="utf-8")
