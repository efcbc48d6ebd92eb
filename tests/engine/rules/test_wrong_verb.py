"""`wrong-verb`: the action-word classifier decides on weak evidence, and is not loaded for any other."""

import random
from types import SimpleNamespace

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.rules.wrong_verb import NAME
from engine.text.antonyms import OPPOSITE_VERBS
from engine.text.verbs import to_third_person
from engine.types.source import Source
from tests.support.checking import check_texts
from tests.support.cli import review_text

GETTER = "/** Sets the retry limit. */\nint getRetryLimit() { return options.lookup(LIMIT); }"
NO_VERB_IN_NAME = "/** Adds the key to the cache. */\nvoid forget(Key key) { keys.remove(key); }"


class FixedPredictionStore(ModelStore):
    """Predicts `probabilities` for every function. Without them, loading a classifier fails the test."""

    def __init__(self, probabilities=None):
        super().__init__()
        self.probabilities = probabilities

    def load_classifier(self, name):
        assert (name, bool(self.probabilities)) == ("action-word", True)
        return SimpleNamespace(predict_probabilities=lambda bags: self.probabilities)


def check_members(members, models):
    return api.check_files([Source("A.java", f"class A {{\n{members}\n}}\n".encode())], models, frozenset()).findings


@pytest.mark.parametrize(
    ("members", "probabilities", "expected_checks"),
    [
        (GETTER, {"return": 0.15, "get": 0.1, "set": 0.05}, ["confirmed-verb"]),
        (GETTER, {"return": 0.5, "set": 0.2}, []),
        (GETTER, {"return": 0.1, "set": 0.0}, []),
        (NO_VERB_IN_NAME, {"remove": 0.6, "add": 0.05}, ["predicted-verb"]),
        (NO_VERB_IN_NAME, {"remove": 0.4, "add": 0.0}, []),
    ],
)
def test_prediction_decides_on_weak_evidence(members, probabilities, expected_checks):
    assert [finding.check for finding in check_members(members, FixedPredictionStore(probabilities))] == expected_checks


def test_predicted_word_is_named_and_replaces_the_verb():
    (finding,) = check_members(NO_VERB_IN_NAME, FixedPredictionStore({"remove": 0.2, "delete": 0.7}))
    assert "the action word predicted from it is `delete`" in finding.message
    assert finding.fix.text == "/** Deletes the key from the cache. */"


@pytest.mark.parametrize(
    ("members", "expected_check"), [(GETTER, "confirmed-verb"), (NO_VERB_IN_NAME, "predicted-verb")]
)
def test_shipped_classifier_confirms_the_code_verb(members, expected_check):
    assert [finding.check for finding in check_members(members, ModelStore())] == [expected_check]


@pytest.mark.parametrize(
    ("members", "expected_checks"),
    [
        ("/** Closes the socket. */\nvoid close() { socket.close(); }", []),
        ("/** Empties the cache. */\nvoid forget() { keys.clear(); }", []),
        ("/** Opens the socket. */\nvoid close() { socket.close(); }", ["opposite-verb"]),
        ("/** Gets the quota. */\nvoid setQuota(int quota);", ["opposite-verb"]),
        ("/** Plays the clip. */\nvoid displayClip();", []),
        ("/** Shows it. */\nvoid show();\n/** Shows it. */\nvoid hide();", ["copied-verb"]),
    ],
)
def test_classifier_is_not_loaded_without_weak_evidence(members, expected_checks):
    assert [finding.check for finding in check_members(members, FixedPredictionStore())] == expected_checks


@pytest.mark.parametrize(("verb", "opposite"), random.Random(0).sample(sorted(OPPOSITE_VERBS), 30))
def test_copied_verb_is_fixed_and_the_result_is_not_reported(verb, opposite):
    template = "class A {{\n/** {} the frame. */\nvoid {}Frame();\n/** {} the frame. */\nvoid {}Frame();\n}}\n"
    word, correct_word = (to_third_person(lemma).capitalize() for lemma in (verb, opposite))
    correct_text = template.format(word, verb, correct_word, opposite)
    assert check_texts({"A.java": template.format(word, verb, word, opposite)}) == ([(NAME, word)], correct_text)
    assert check_texts({"A.java": correct_text})[0] == []


def test_copied_sentence_about_another_object_has_no_fix():
    members = "/** Sets the owner. */\nvoid setOwner(User user);\n/** Sets the owner. */\nint getQuota();"
    assert [(finding.rule, finding.fix) for finding in check_members(members, ModelStore())] == [(NAME, None)]


def test_sentence_that_sets_to_a_value_has_no_fix():
    members = "/** Sets the quota to its default. */\nint getQuota() { return quota; }"
    assert [(finding.rule, finding.fix) for finding in check_members(members, ModelStore())] == [(NAME, None)]


@pytest.mark.parametrize(("old_code", "new_code"), [("total += -fee", "total -= fee"), ("a.add(0)", "a.clear()")])
def test_rewritten_statement_is_no_inverted_action(old_code, new_code):
    template = "class A {{\n/** Adds the charge. */\nvoid charge() {{\n{};\n}}\n}}\n"
    assert review_text("A.java", template.format(old_code), template.format(new_code)) == ()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "a.h",
            "/** Set *size to the size of the file. */\nint file_get_size(long *size, File *file);\n"
            "/** Set the size of the file. */\nint file_set_size(File *file, long length);\n",
        ),
        ("a.py", 'def mark_unread(item):\n    """Unmark the item as read."""\n    post(item)\n'),
        (
            "A.java",
            "class A {\n"
            + "".join(f"/** Gets the option. */\nvoid set{name}(int n) {{ put(n); }}\n" for name in "BCDEFG")
            + "/** Gets the option. */\nint getB() { return b; }\n}\n",
        ),
        ("a.c", "/** Set the value of a register. */\nvoid can_putreg(int value) { store(value); }\n"),
        ("a.c", "/** Detach the old handler and install this one. */\nint pin_attach(Pin *pin) { return go(pin); }\n"),
        ("a.cpp", "/// Returns the engine to configuration defaults.\nvoid Reset() { sinks.clear(); }\n"),
        ("a.cpp", "class A {\n/// Set the labels.\nLabels& labels() { return labels_; }\n};\n"),
        ("a.py", 'def resume_ticks(self):\n    """Release the hold on ticks."""\n    self.resume_clock()\n'),
        ("a.py", 'def get_token(self):\n    """Add a token to the node."""\n    return self.get_node().token\n'),
        ("A.java", "class A {\n/** Submits a task. */\nvoid submit();\n/** Submits a task. */\nvoid execute();\n}"),
        ("a.h", "/** Enable speeds above the safe range. */\nvoid fan_disable_speed_limit(void);\n"),
        ("a.h", "/** Free the cached blocks. */\nvoid alloc_clear_blocks(Pool *pool);\n"),
    ],
    ids=[
        *("output parameter", "negated name", "group comment", "module prefix", "steps", "return to", "reference"),
        *("release a hold", "getter with an effect", "unrelated verbs", "another object", "module named for a verb"),
    ],
)
def test_verb_with_another_reading_is_not_reported(path, text):
    findings = api.check_files([Source(path, text.encode())], ModelStore(), frozenset()).findings
    assert NAME not in [finding.rule for finding in findings]
