"""Seeded mutations of source files, and the invariants that every finding on them must satisfy."""

import random
import re
from textwrap import dedent

from engine import api, fixes
from engine.classifiers.model_store import ModelStore
from engine.parsing.tokens import iterate_code_tokens
from engine.rules.registry import RULES
from engine.types.source import Source, encode
from tests.support.in_memory import review_file

_BLOCK = "/**\n * Adds the item to a list.\n * @param item the item, defaults to 3\n * @return the size\n */\n"
_LINES = "/// Adds the `item` to a list.\n///\n/// # Arguments\n/// * `item` - the item\n"
_XML = '/// <summary>Adds the item to a list.</summary>\n/// <param name="item">The item.</param>\n'
_BODY = "{ items.remove(entry); return 4; }\n"
_SAMPLES = [
    ("Bag.java", f"class Bag {{\n{_BLOCK}public int removeItem(int entry) {_BODY}}}\n"),
    ("Bag.cs", f"class Bag {{\n{_XML}public int RemoveItem(int entry = 4) {_BODY}}}\n"),
    ("bag.c", f"{_BLOCK}int remove_item(int entry) {_BODY}"),
    ("bag.cpp", f"{_BLOCK}template <class T> int Bag::removeItem(T entry = 4) {_BODY}"),
    ("bag.js", f"{_BLOCK}export function removeItem(entry = 4) {_BODY}"),
    ("bag.ts", f"{_BLOCK}export const removeItem = (entry: number = 4): number => {_BODY}"),
    ("bag.tsx", f"{_BLOCK}export function removeItem(entry: Props) {{ return <b>{{entry}}</b>; }}\n"),
    ("bag.rs", f"{_LINES}pub fn remove_item(entry: i32) -> i32 {_BODY}"),
    ("bag.go", f"package bag\n\n// AddItem adds the item to a list.\nfunc RemoveItem(entry int) int {_BODY}"),
    (
        "bag.py",
        'def pop(entry=4):\n    """Add it.\n\n    Args:\n        item (int): Defaults to 3.\n    """\n    f()\n',
    ),
    *((example.path, dedent(example.code)) for rule in RULES for example in rule.examples),
]
_FRAGMENTS = [
    *"( ) [ ] { } < > \" ' ` \\ * / # @ : , . - = | _ $ a 1 é".split(),  # noqa: SIM905
    *(" ", "\t", "\n", "\r\n", "\f", "\u2028", "\udcff", "\\\n", "\n * ", "\n# ", "\n/// ", "\n    "),
    *("/*", "*/", "/**", "//", '"""', 'f"{', '$"{', "`${", 'R"x(', 'r#"', "a<", "a.", "#if a\n", "```", ">>> "),
    *("@param ", "@param {", "@return ", "@throws ", "{@link ", "{@code ", ":param ", "Args:\n", "\n---\n"),
    *('<param name="', "<summary>", "<pre>", "@example ", "defaults to ", "returns null ", "docverb: ignore "),
]


def mutate_text(text: str, generator: random.Random, max_repeat_count: int) -> str:
    """Insert, repeat, delete or rename something at one to three random offsets."""
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(text) + 1)
        end = start + generator.randint(1, 20)
        repeat_count = generator.choice((1, 1, 2, max_repeat_count // 20, max_repeat_count))
        fragment = "".join(generator.choices(_FRAGMENTS, k=generator.randint(1, 2)))
        identifier = generator.choice(re.findall(r"\w+", text) or ["a"])
        text = generator.choice(
            (
                text[:start] + fragment * repeat_count + text[start:],
                text[:start] + text[start:end] * repeat_count + text[start:],
                text[:start] + text[end:],
                text[:start] + text[start:].replace(identifier, "renamed"),
            )
        )
    return text


def generate_case(seed: int, max_repeat_count: int) -> tuple[Source, Source]:
    """Return a file before and after a change. Half of the cases have mutations on both sides."""
    generator = random.Random(seed)
    path, before = _SAMPLES[seed % len(_SAMPLES)]
    if generator.random() < 0.5:
        before = mutate_text(before, generator, max_repeat_count)
    return Source(path, encode(before)), Source(path, encode(mutate_text(before, generator, max_repeat_count // 20)))


def run_case(seed: int, max_repeat_count: int) -> int:
    """Run one case and return its count of findings. Raises if a finding or a fix is invalid."""
    before, after = generate_case(seed, max_repeat_count)
    results = [
        (before, api.check_files([before], ModelStore(), frozenset()).findings),
        (after, review_file(before, after)),
    ]
    for source, findings in results:
        assert all(1 <= finding.line <= len(source.lines) for finding in findings), "line out of range"
        if applicable := [finding.fix for finding in findings if finding.fix]:
            fixed = fixes.apply_fixes(source, applicable)
            assert list(iterate_code_tokens(fixed)) == list(iterate_code_tokens(source)), "the fixes changed code"
    return sum(len(findings) for _, findings in results)
