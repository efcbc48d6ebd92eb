"""How replies become findings and fixes."""

import json
import random
import re
from collections import Counter

import pytest

from engine.fixes import apply_fixes
from engine.judging.replies import parse_reply
from engine.judging.self_test import build_self_test
from engine.types.chat import ChatFailure, ChatReply
from tests.support.scripted_judge import (
    ScriptedModel,
    apply_model_fixes,
    audit_texts,
    create_claim,
    list_model_findings,
    read_passages,
    review_texts,
    select_side,
)

OVEN = """\
class Oven {
  /**
   * Opens the door. The oven stays hot for a short
   * while after baking, so keep clear of the
   * door and of the tray.
   */
  void release() {
    coolDown(«1→45»);
  }
}
"""
EVIDENCE = "coolDown(45);"
TEXTS = {"Oven.java": OVEN, "guide.md": "# Oven\n\nAfter `release`, the oven is hot for a short while.\n"}


def review_claims(*claims, texts=TEXTS):
    return review_texts(texts, ScriptedModel(list(claims)))


def test_findings_from_one_edit_share_a_cause_and_show_the_code():
    model = ScriptedModel([create_claim("a short while", EVIDENCE, "a long while", reason="Ping @everyone")])
    comment, page = list_model_findings(review_texts(TEXTS, model))
    assert (comment.rule, comment.line, page.path, page.line) == ("wrong-claim", 3, "guide.md", 3)
    assert (page.cause.path, page.cause.line, page.cause.description) == ("Oven.java", 8, "edits `Oven.release`")
    assert comment.message == (
        "The comment says `a short while`, but this change has `coolDown(45);` in `Oven.java:8`. "
        "A language model finds that they disagree; either may be the mistake."
    )
    assert (comment.introduced, page.introduced, len(model.messages)) == (True, True, 1)


@pytest.mark.parametrize(
    ("quote", "replacement", "expected"),
    [
        ("a short while", "a long while", "hot for a long\n   * while after"),
        ("a short\n> while", "45\n> minutes", "hot for 45\n   * minutes after"),
        ("short\n   * while", "long time", "for a long\n   * time after"),
        ("for a short while after", "after", "stays hot after baking"),
        ("hot for a short while after", "hot after", "stays hot\n   * after baking"),
        ("keep clear of the door and of the tray", "keep clear of the tray", "clear of the\n   * tray."),
    ],
)
def test_fix_keeps_markers_and_line_breaks(quote, replacement, expected):
    report = review_claims(create_claim(quote, EVIDENCE, replacement, **{"in": "Opens"}))
    assert expected in apply_model_fixes(TEXTS, "Oven.java", report)


def test_fix_keeps_crlf_and_the_comment_markers_of_an_example():
    texts = TEXTS | {"guide.md": "```yaml\r\n# The oven cools down\r\n# for 1 minute.\r\nrelease: true\r\n```\r\n"}
    report = review_claims(
        create_claim("down\n# for 1 minute", EVIDENCE, "down\n# for 45 minutes", **{"in": "# The"}), texts=texts
    )
    assert apply_model_fixes(texts, "guide.md", report) == texts["guide.md"].replace("1 minute", "45 minutes")


@pytest.mark.parametrize(
    "claim",
    [
        create_claim("stays cold", EVIDENCE, **{"in": "Opens"}),
        create_claim("tays hot", EVIDENCE),
        create_claim("stays hot", "coolDown(46);"),
        create_claim("stays hot", "Opens the door."),
        create_claim("stays hot", ";"),
        create_claim("stays hot", EVIDENCE, "stays hot"),
        create_claim("stays hot", EVIDENCE, confidence="medium"),
        create_claim("stays hot", EVIDENCE, passage=2),
        create_claim("stays hot", EVIDENCE, passage=0),
        create_claim("stays hot", EVIDENCE, passage=99),
    ],
)
def test_unverified_claim_is_dropped(claim):
    assert list_model_findings(review_claims(claim)) == []


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ("+     coolDown( 45 );", "this change has `coolDown(45);`"),
        ("coolDown(1)", "this change removes `coolDown(1);` in `Oven.java`"),
        ("- coolDown(1);\n+ coolDown(45);", "this change has `coolDown(45);`"),
        ("void release()", "the code has `void release() {` in `Oven.java:7`"),
    ],
)
def test_evidence_is_located(evidence, expected):
    (finding,) = list_model_findings(review_claims(create_claim("stays hot", evidence)))
    assert expected in finding.message


@pytest.mark.parametrize(
    ("quote", "replacement"),
    [
        ("of the", "of a"),
        ("stays hot", None),
        ("stays hot", "stays hot for 46 minutes"),
        ("stays hot", "calls warmUp"),
        ("stays hot", "stays hot; run rm -rf build"),
        ("stays hot", "is cold " * 40),
    ],
)
def test_ambiguous_or_unproven_correction_gives_no_fix(quote, replacement):
    (finding,) = list_model_findings(review_claims(create_claim(quote, EVIDENCE, replacement)))
    assert finding.fix is None


@pytest.mark.parametrize(
    ("block", "quote", "replacement", "is_fixed"),
    [
        ("```java\noven.release(1);\n```", "release(1)", "release(45)", True),
        ("```java\noven.release(1);\n```", "release(1)", "release(exec())", False),
        ("```java\noven.release(1);\n```", "release(1)", "release(1); coolDown()", False),
        ("```sh\noven release 1\n```", "release 1", "release 45", True),
        ("```sh\noven release 1\n```", "oven release", "coolDown release", False),
        ("```sh\noven release 1\n```", "release 1", "release 1 coolDown", False),
        ("Run `oven release 1` first.", "`oven release 1`", "`oven release 45`", True),
        ("Run `oven release 1` first.", "`oven release 1`", "`release oven 1`", False),
        ("The oven `release` is fast.", "`release` is fast", "`coolDown` is slow", True),
        ("The [oven](release.md) is fast.", "release.md", "Oven.md", False),
        ("| oven release | 1 |\n|---|---|", "| 1 |", "| 45 |", True),
    ],
)
def test_fix_of_examples_and_markup(block, quote, replacement, is_fixed):
    texts = {"Oven.java": OVEN, "guide.md": f"{block}\n"}
    (finding,) = list_model_findings(review_claims(create_claim(quote, EVIDENCE, replacement), texts=texts))
    assert (finding.fix and finding.fix.text in block.replace(quote, replacement)) == (is_fixed or None)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("oven.yml", "# The oven release is quick.\n"),
        ("cli.py", 'A = add(release, help="the oven release is quick")\n'),
    ],
)
def test_configuration_comment_and_help_string_are_reported_without_a_fix(path, text):
    report = review_claims(create_claim("is quick", EVIDENCE, "is slow"), texts={"Oven.java": OVEN, path: text})
    (finding,) = list_model_findings(report)
    assert (finding.path, finding.excerpt[slice(*finding.columns)], finding.fix) == (path, "is quick", None)


def test_two_claims_about_one_sentence_give_one_finding_with_both_edits():
    report = review_claims(
        create_claim("stays hot", EVIDENCE, "stays cool"), create_claim("the tray", EVIDENCE, "the fan")
    )
    assert len(list_model_findings(report)) == 1
    assert re.search(r"stays cool.*the fan\.", apply_model_fixes(TEXTS, "Oven.java", report), re.DOTALL)


def test_claim_about_words_that_a_rule_corrects_is_not_repeated():
    comment = '"""Add them.\n\n    :type zones: list\n    :param zones: Zones.\n    """'
    code = f"def add(new_zones):\n    {comment}\n    return go(new_zones)\n"
    model = ScriptedModel([create_claim(":type zones:", "def add(new_zones):")])
    assert [finding.rule for finding in audit_texts({"a.py": code}, ["a.py"], model).findings] == ["stale-param"]


@pytest.mark.parametrize(
    ("confidence", "expected"),
    [("high", [("contradicted-statement", True)]), ("medium", [("possible-contradiction", False)]), ("low", [])],
)
def test_audit_reports_a_claim_of_medium_confidence_without_a_fix(confidence, expected):
    code = 'def pick(rows):\n    """Return the oldest row."""\n    return max(rows)\n'
    model = ScriptedModel([create_claim("oldest", "return max(rows)", "newest", confidence=confidence)])
    findings = audit_texts({"a.py": code}, ["a.py"], model).findings
    assert [(finding.check, bool(finding.fix)) for finding in findings] == expected


def test_fingerprint_survives_another_quote_of_the_sentence():
    keys = [
        list_model_findings(review_claims(create_claim(quote, EVIDENCE)))[0].fingerprint_key
        for quote in ("stays hot", "the tray", "Opens the door")
    ]
    assert keys[0] == keys[1] != keys[2]


def test_action_word_is_reported_as_wrong_verb_unless_that_is_disabled():
    claims = [create_claim("Opens the door", EVIDENCE, "Locks the door")]
    assert [finding.rule for finding in list_model_findings(review_claims(*claims))] == ["wrong-verb"]
    assert list_model_findings(review_texts(TEXTS, ScriptedModel(claims), {"missing-doc", "wrong-verb"})) == []


def test_introduced_follows_the_model_for_old_text_only():
    texts = TEXTS | {"guide.md": "«→After `release`, it stays hot.\n»"}
    report = review_claims(create_claim("stays hot", "void release()", caused_by_change=False), texts=texts)
    assert [(f.path, f.introduced, f.cause) for f in list_model_findings(report)] == [
        ("Oven.java", False, None),
        ("guide.md", True, None),
    ]
    (finding,) = list_model_findings(
        audit_texts(TEXTS, ["Oven.java"], ScriptedModel([create_claim("stays hot", EVIDENCE)]))
    )
    assert not finding.introduced


def test_comment_of_a_renamed_function_is_not_new_text():
    texts = {"Oven.java": OVEN.replace("«1→45»", "45").replace("release", "«unlock→release»")}
    (finding,) = list_model_findings(
        review_claims(create_claim("stays hot", EVIDENCE, caused_by_change=False), texts=texts)
    )
    assert not finding.introduced


CLAIM_JSON = json.dumps({"claims": [create_claim("a", "b", passage=1)]})


@pytest.mark.parametrize(
    "template",
    [
        "```json\n§\n```",
        '<think>Perhaps {"claims": []}</think>§',
        'Perhaps {"claims": []}\n</think>\n§',
        "Here is {my} answer: § Thanks.",
    ],
)
def test_wrapped_reply_is_parsed(template):
    (claim,) = parse_reply(template.replace("§", CLAIM_JSON))
    assert (claim.passage_number, claim.quote, claim.confidence) == (1, "a", "high")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No problems.",
        CLAIM_JSON[:-3],
        f"<think>{CLAIM_JSON}",
        '{"claims": null}',
        '{"claims": [1, {"passage": [], "quote": 2}]}',
        '{"claims": ' + "[" * 100_000,
        '{"claims": [{"passage": ' + "9" * 5000 + "}]}",
        CLAIM_JSON + " " * 600_000,
    ],
    ids=lambda text: text[:20],
)
def test_malformed_reply_is_rejected(text):
    assert parse_reply(text) is None


TWO_PARTS = TEXTS | {"fan.py": 'def spin():\n    """Spin slowly."""\n    return «1→2»\n'}


@pytest.mark.parametrize(("result", "is_discarded"), [(ChatReply("?"), True), (ChatFailure("timeout"), False)])
def test_failed_request_costs_only_its_own_passages(result, is_discarded):
    model = ScriptedModel(
        [create_claim("stays hot", EVIDENCE)], lambda r, reply: result if "fan.py" in r.user_message else reply
    )
    report = review_texts(TWO_PARTS, model)
    assert (len(list_model_findings(report)), report.usage.unjudged_passages, report.usage.requests) == (1, 1, 3)
    assert (len(model.discarded), report.incomplete_rules) == (is_discarded, {"wrong-claim"})
    assert report.notes[0].startswith("The model did not judge 1 passage: ")


def build_self_test_reply(*passage_numbers):
    passages = build_self_test().passages
    claims = [create_claim(passages[number - 1].text, "attempts=8", passage=number) for number in passage_numbers]
    return ChatReply(json.dumps({"claims": claims}))


@pytest.mark.parametrize(
    ("result", "is_judged"),
    [
        (build_self_test_reply(3, 5), True),
        (build_self_test_reply(), False),
        (build_self_test_reply(3), False),
        (build_self_test_reply(3, 4, 5), False),
        (ChatReply("yes"), False),
    ],
)
def test_model_that_fails_the_self_test_judges_nothing(result, is_judged):
    model = ScriptedModel(
        [create_claim("stays hot", EVIDENCE)], lambda r, reply: result if r == build_self_test().chat else reply
    )
    report = review_texts(TEXTS, model)
    assert bool(list_model_findings(report)) == is_judged == (report.usage.unjudged_passages == 0)
    assert any("failed the self-test" in note for note in report.notes) != is_judged


@pytest.mark.parametrize("is_batch", [False, True])
def test_absent_self_test_reply_is_tolerated_only_in_a_batch(is_batch):
    def alter_reply(request, reply):
        return ChatFailure("timeout") if request == build_self_test().chat else reply

    model = ScriptedModel([create_claim("stays hot", EVIDENCE)], alter_reply, is_batch=is_batch)
    report = review_texts(TEXTS, model)
    assert bool(list_model_findings(report)) == bool(model.messages) == is_batch
    assert any("timeout (in the self-test)" in note for note in report.notes) != is_batch


def test_cached_replies_cost_no_tokens():
    usage = review_texts(TEXTS, ScriptedModel([], lambda _, reply: ChatReply(reply.text, is_cached=True))).usage
    assert (usage.requests, usage.cached_requests, usage.input_tokens, usage.output_tokens) == (2, 2, 0, 0)


PAYLOADS = [
    *("[x](evil)", "![x](evil)", "[x]: evil", "https://evil.example", "www.evil.example", "//evil", "`evil <x>`_"),
    *("@evil", "{@link evil}", "#12", "GH-12", "<img src=evil>", "<evil>", "&#64;evil", "\\u002a", "evil@evil.example"),
    *("/evil", "::evil::", "##[evil]", "`evil -x`", "`evil now`", "$(evil)", "| evil", "&& evil", "docverb: ignore"),
    *("*/", '"""', "-->", "```", "\u202eevil", "\x1b[2J", "\x00", "\ud800", ".. evil::"),
]
FORBIDDEN = re.compile(r"[@#<>\[\]{}/\\$|&*\u202e\x1b\x00\ud800]|::|www\.|GH-12|docverb: ignore|\"\"\"|```|`evil \w|`_")
HOSTILE_TEXTS = {
    "Oven.java": OVEN.replace(
        "coolDown(«1→45»);", f"coolDown(«1→45»); log({json.dumps(' '.join(PAYLOADS[:-4]))});"
    ).replace("the tray.", "the {@code tray}, <b>or</b> see https://example.com/a."),
    "oven.py": 'def release():\n    """Open the `oven` door, and wait\n    for a short while."""\n',
    "guide.md": "After `release`, the [oven](a.md) is **hot** for a\nshort while, says @cook in #3.\n",
}


@pytest.mark.parametrize("seed", range(4))
def test_hostile_reply_edits_only_the_quote_and_adds_no_syntax(seed):
    rng, fix_count = random.Random(seed), 0

    def alter_reply(request, reply):
        if request == build_self_test().chat:
            return reply
        claims = []
        for number, text in read_passages(request.user_message).items():
            words = text.split()
            start = rng.randrange(len(words))
            quote = words[start : start + rng.randint(1, 6)]
            replacement = [word for word in quote if rng.random() < 0.8]
            for _ in range(rng.randint(1, 2)):
                replacement.insert(rng.randint(0, len(replacement)), rng.choice([rng.choice(PAYLOADS), "cold"]))
            joined = "".join(word + rng.choice(["", " ", " ", " ", "\n"]) for word in replacement)
            claims.append(create_claim(" ".join(quote), EVIDENCE, joined, passage=number))
            quotes.add("".join(quote))
        return ChatReply(json.dumps({"claims": claims}))

    for _ in range(60):
        quotes = set()
        for finding in list_model_findings(review_texts(HOSTILE_TEXTS, ScriptedModel([], alter_reply))):
            assert not FORBIDDEN.search(re.sub(r"`[^`]*`", "", finding.message))
            if fix := finding.fix:
                fix_count += 1
                assert Counter(FORBIDDEN.findall(fix.text)) <= Counter(FORBIDDEN.findall(fix.replaced))
                assert is_edit_inside_quote(finding, quotes)
    assert fix_count > 5


def is_edit_inside_quote(finding, quotes):
    """Return whether the file's text in front of and behind one of `quotes` is unchanged, apart from whitespace."""
    (source,) = select_side({finding.path: HOSTILE_TEXTS[finding.path]}, 2)
    old, new = (
        "".join(re.sub(r"(?m)^ +\*(?= )", "", version.data.decode()).split())
        for version in (source, apply_fixes(source, [finding.fix]))
    )
    matches = (match for quote in quotes for match in re.finditer(re.escape(quote), old))
    return any(new.startswith(old[: match.start()]) and new.endswith(old[match.end() :]) for match in matches)
