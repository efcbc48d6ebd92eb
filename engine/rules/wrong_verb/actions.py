"""The actions that a function's body performs, as far as its calls and operators show."""

import re
from dataclasses import dataclass

from engine.patterns import compile_lazily
from engine.text import accessor_patterns
from engine.text.verb_lexicon import are_antonyms, are_synonyms, extract_action_verbs
from engine.types.symbol import Function

_MAX_BODY_LENGTH = 3000
_CALL = compile_lazily(r"\b(\w+)!?\s*\(")
_OPERATORS = [
    (compile_lazily(pattern), verb)
    for pattern, verb in (
        (r"\+\+|\+= *1\b", "increment"),
        (r"--|-= *1\b", "decrement"),
        (r"\+=(?! *1\b)", "add"),
        (r"-=(?! *1\b)", "subtract"),
        (r"\*=", "multiply"),
        (r"/=", "divide"),
        (r"\b(?:del|delete) \w", "delete"),
        (r"(?i)(?:enabled?|active)_?\)? *[=(] *true\b", "enable"),
        (r"(?i)(?:enabled?|active)_?\)? *[=(] *false\b", "disable"),
    )
]


@dataclass(frozen=True, slots=True)
class Action:
    verb: str
    # The call or operator that performs it.
    code: str


def extract_actions(function: Function) -> list[Action]:
    body = function.own_body[:_MAX_BODY_LENGTH]
    calls = [Action(verb, call[1]) for call in _CALL.finditer(body) for verb in extract_action_verbs(call[1])[:1]]
    return calls + [Action(verb, match[0]) for pattern, verb in _OPERATORS if (match := pattern.search(body))]


def find_action(function: Function, verb: str) -> Action | None:
    """Return the first action of `function` that is a synonym of `verb`."""
    return next((action for action in extract_actions(function) if are_synonyms(verb, action.verb)), None)


def get_accessor_verb(function: Function) -> str:
    """Return "get" or "set" if the body only reads a field or assigns a parameter to one, or else ""."""
    body = function.own_body
    if function.returns_value and not function.parameters and accessor_patterns.ONLY_RETURNS.fullmatch(body):
        return "get" if re.search(r"\b(?!this\b|self\b|pass\b)\w*[a-z]\w*+\W*$", body) else ""
    assignment = accessor_patterns.ONLY_ASSIGNS.fullmatch(body)
    return "set" if assignment and assignment[1] in (parameter.name for parameter in function.parameters) else ""


def find_inverted_action(old: Function, function: Function, verb: str) -> Action | None:
    """Return the opposite of `verb` if it is the only edit to a line of `old`, and nothing else performs `verb`."""
    removed_actions = {action for action in extract_actions(old) if are_synonyms(verb, action.verb)}
    # Reading a value is part of most other actions.
    if not removed_actions or find_action(function, verb) or are_synonyms(verb, "get"):
        return None
    old_lines, lines = (
        set(map(str.strip, version.own_body[:_MAX_BODY_LENGTH].split("\n"))) for version in (old, function)
    )
    for action in dict.fromkeys(extract_actions(function)):
        for removed in removed_actions:
            if are_antonyms(removed.verb, action.verb) and not are_synonyms(action.verb, "get"):
                if any(line.replace(action.code, removed.code) in old_lines for line in lines - old_lines):
                    return action
    return None
