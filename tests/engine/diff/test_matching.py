"""Each match key pairs functions that the other keys pair differently, or not at all."""

from dataclasses import replace

import pytest

from engine.diff import matching
from engine.parsing.files import parse_file
from engine.types.source import Source
from engine.types.symbol import Doc

(BASE,) = parse_file(Source("a.py", b"def load(key):\n    return read(key)\n")).functions
LONG_BODY = "return merge(first, second, third, fourth, fifth)"
OTHER_BODY = "yield alpha + beta + gamma + delta"
DOC = Doc(2, '"""Load it."""')


def build_function(name="load", parameters="key", **fields):
    return replace(BASE, name=name, signature=f"def {name}({parameters}):", **fields)


# In key order: the old functions, of which the last is the expected match, and the new function.
CASES = {
    "identical": ([build_function(), build_function(doc=DOC)], build_function(doc=DOC)),
    "signature": ([build_function(parameters="key, read"), build_function(body=OTHER_BODY)], build_function()),
    "code and comment": (
        [build_function(path="b.py"), build_function(path="c.py", doc=DOC)],
        build_function(doc=DOC),
    ),
    "name and code": ([build_function(parameters="x"), build_function(path="b.py", doc=DOC)], build_function()),
    "qualified name": ([build_function(parameters="x", body=OTHER_BODY)], build_function()),
    "signature in another file": ([build_function(path="b.py", body="return fetch(key, a, b)")], build_function()),
    "name in another scope": (
        [
            build_function(path="b.py", scope=("A",), body="return read(key)+1"),
            build_function(scope=("A",), body="read(key)"),
        ],
        build_function(),
    ),
    "name in another file": ([build_function(path="b.py", parameters="key, mode")], build_function()),
    "long body": ([build_function("fetch", path="b.py", body=LONG_BODY)], build_function(body=LONG_BODY)),
    "comment": ([build_function("fetch", body=OTHER_BODY, doc=DOC)], build_function(doc=DOC)),
    "short body and parameters": ([build_function("fetch")], build_function()),
    "similar body": ([build_function("fetch", body=LONG_BODY + " + extra")], build_function(body=LONG_BODY)),
}


@pytest.mark.parametrize(("key_index", "case"), list(enumerate(CASES.values())), ids=list(CASES))
def test_match_depends_on_key(key_index, case, monkeypatch):
    old_functions, new_function = case
    assert matching.match_functions(old_functions, [new_function]) == ([old_functions[-1]], old_functions[:-1])

    other_keys = list(matching._MATCH_KEYS)
    del other_keys[key_index]
    monkeypatch.setattr(matching, "_MATCH_KEYS", other_keys)
    assert matching.match_functions(old_functions, [new_function])[0] != [old_functions[-1]]


def test_unrelated_functions_are_not_matched():
    old_function = build_function("fetch", body=OTHER_BODY)
    assert matching.match_functions([old_function], [build_function(body=LONG_BODY)]) == ([None], [old_function])
