import json

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.memory_repository import MemoryRepository
from engine.judging.self_test import build_self_test
from engine.types.chat import ChatFailure, ChatReply, Judge
from engine.types.source import Source
from tests.support.in_memory import UnavailableGenerator
from tests.support.scripted_judge import ScriptedModel

JAVA_CODE = """public class Ledger {
    /**
     * Opens an account for a customer.
     *
     * @param owner the legal name of the customer
     * @return the number of the account
     * @throws IllegalStateException if the ledger is closed
     */
    public int open(String owner) { if (closed) throw new IllegalStateException(); return accounts.add(owner); }
%s}
"""
JAVA_FUNCTION = """
    public long withdraw(long amount) {
        if (amount > balance) throw new Overdraft();
        return balance -= amount;
    }
"""
PYTHON_CODE = '''def open_account(owner):
    """Open an account for a customer.

    Args:
        owner: The legal name of the customer.

    Returns:
        The number of the account.
    """
    return accounts.add(owner)
%s'''
PYTHON_FUNCTION = "\n\ndef withdraw(amount):\n    ledger.balance -= amount\n    return ledger.balance\n"
DRAFT = {
    "summary": "Subtract an amount from the balance",
    "parameters": {"amount": "The sum to subtract.", "invented": "a fee"},
    "result": "Returns the remaining balance",
    "errors": {"Overdraft": "Throws an Overdraft if the balance is too low", "IOException": "if the disk fails"},
    "confidence": "high",
}


def create_model(draft, *, passes_self_test=True):
    def alter_reply(request, reply):
        if request.system_message != build_self_test().chat.system_message:
            return draft if isinstance(draft, ChatFailure) else ChatReply(json.dumps(draft))
        return reply if passes_self_test else ChatReply('{"claims": []}')

    return ScriptedModel(alter_reply=alter_reply)


def run_draft(model, path="Ledger.java", code=JAVA_CODE, function=JAVA_FUNCTION, token_budget=40_000):
    """Return the stripped lines of the fix for `withdraw`, and the notes."""
    old, new = (Source(path, (code % text).encode()) for text in ("", function))
    report = api.review_change(
        [old],
        [new],
        MemoryRepository([new]),
        ModelStore(),
        UnavailableGenerator(),
        frozenset(),
        Judge(model, token_budget),
    )
    (finding,) = [finding for finding in report.findings if finding.rule == "missing-doc"]
    return [line.strip() for line in finding.fix.text.split("\n")] if finding.fix else [], "\n".join(report.notes)


def test_whole_comment_uses_the_javadoc_tags_of_the_file():
    assert run_draft(create_model(DRAFT))[0][1:-2] == [
        "* Subtracts an amount from the balance.",
        "*",
        "* @param amount the sum to subtract",
        "* @return the remaining balance",
        "* @throws Overdraft if the balance is too low",
    ]


def test_whole_comment_uses_the_docstring_sections_of_the_file():
    lines, _ = run_draft(create_model(DRAFT), "ledger.py", PYTHON_CODE, PYTHON_FUNCTION)
    assert lines[1:-1] == [
        '"""Subtract an amount from the balance.',
        *("", "Args:", "amount: The sum to subtract."),
        *("", "Returns:", "The remaining balance."),
    ]


@pytest.mark.parametrize("description", ["the amount argument", "x */ int y; /*", "at most 500", ["a sum"]])
def test_filler_or_unsafe_description_is_omitted(description):
    lines, _ = run_draft(create_model(DRAFT | {"parameters": {"amount": description}}))
    assert [line.split()[1] for line in lines if "@" in line] == ["@return", "@throws"]


@pytest.mark.parametrize(
    "model",
    [
        create_model(DRAFT | {"summary": "Subtracts the serviceFee from the balance."}),
        create_model(DRAFT | {"summary": None}),
        create_model(DRAFT | {"confidence": "medium"}),
    ],
)
def test_unverified_draft_is_not_offered(model):
    assert run_draft(model)[0] == []


def test_model_that_accepts_everything_does_not_draft():
    lines, notes = run_draft(create_model(DRAFT, passes_self_test=False))
    assert lines == []
    assert "did not draft 1 of 1 comments: it failed the self-test" in notes


@pytest.mark.parametrize(
    ("draft", "token_budget", "cause"),
    [
        (ChatFailure("the timeout expired"), 40_000, "the timeout expired"),
        (["Subtracts an amount."], 40_000, "its reply is not in the requested format"),
        (DRAFT, 100, "the review exceeds the `token-budget`"),
    ],
)
def test_function_without_a_reply_is_reported_and_counted(draft, token_budget, cause):
    lines, notes = run_draft(create_model(draft), token_budget=token_budget)
    assert lines == []
    assert f"did not draft 1 of 1 comments: {cause}" in notes
