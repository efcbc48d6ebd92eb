"""`docverb evaluate consistency`, on the engine's side."""

import json

import pytest

from engine.errors import InputError
from engine.judging.evaluation import evaluate_judge, load_bundled_cases, read_labelled_cases
from engine.types.chat import ChatFailure, ChatReply
from tests.support.scripted_judge import ScriptedModel, create_claim


def test_model_that_quotes_every_labelled_line_has_full_recall():
    cases = load_bundled_cases()
    claims_by_chat = {
        request.chat: [
            create_claim(text, request.code[0].text, passage=number)
            for number, passage in enumerate(request.passages, 1)
            for line, text in enumerate(passage.text.split("\n"), passage.line)
            if (passage.path, {line}) in case.false_statements
        ]
        for case in cases
        for request in case.requests
    }

    def alter_reply(request, reply):
        return ChatReply(json.dumps({"claims": claims_by_chat[request]})) if request in claims_by_chat else reply

    card = evaluate_judge(ScriptedModel([], alter_reply), cases, 0.001)
    assert (card["self_test"], card["recall"], card["false_alarms"]) == ("passed", 1, 0)
    assert (len(cases), card["comments"]["wrong"]) == (30, 24)


def test_false_reports_and_unanswered_requests_are_counted():
    def alter_reply(request, reply):
        return ChatFailure("timeout") if "Tank" in request.user_message else reply

    model = ScriptedModel([create_claim("Removes every name", "names.clear()")], alter_reply)
    card = evaluate_judge(model, load_bundled_cases(), 0.001)
    assert (card["found"], card["false_alarms"], card["unanswered_requests"]) == (0, 1, {"timeout": 1})


def test_rows_of_both_forms_are_scored(tmp_path):
    rows = [
        {"comment": "Returns the oldest.", "code": "return max(xs)", "is_wrong": False},
        {"old_comment": "Waits 5 s.", "new_comment": "Waits 9 s.", "new_code": "sleep(9)", "old_code": "sleep(5)"},
    ]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    model = ScriptedModel([create_claim("5 s", "sleep(9)", "9 s")])
    card = evaluate_judge(model, read_labelled_cases(path), 0.001)
    assert (card["comments"], card["found_with_fix"], card["false_alarms"]) == ({"wrong": 1, "true": 2}, 1, 0)
    assert "- sleep(5)\n+ sleep(9)" in model.messages[1]
    with pytest.raises(InputError, match="one wrong and one true"):
        evaluate_judge(model, read_labelled_cases(path)[:1], 0.001)


@pytest.mark.parametrize("line", ["{", "[]", '{"comment": "A.", "code": "a", "is_wrong": "yes"}'])
def test_invalid_row_is_named(tmp_path, line):
    (path := tmp_path / "rows.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=r"rows\.jsonl:2: expected a JSON object"):
        read_labelled_cases(path)
