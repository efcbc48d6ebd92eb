"""A fixed comment equals the comment rendered from the corrected model, so the oracle shares no code with the fix."""

from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.cli import review_text
from tests.support.comment_styles import STYLES, Entry

# Each name is also an English word in `PROSE` or `CONTINUATIONS`.
NAMES = ["order", "turn", "time", "part"]
PROSE = ["Work is done in order, and in turn.", "It is on time if part of it is cached.", "Both are *in order* here."]
CONTINUATIONS = [
    (),
    ("wrapped in time, or in part.",),
    ("caveat: a colon starts no entry.",),
    ("", "A second paragraph, in order."),
    ("", "Example:", "", "    work(1)", "", "A third paragraph."),
    ("- first choice", "- second choice"),
]
models = st.fixed_dictionaries(
    {
        "names": st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True),
        "continuations": st.lists(st.sampled_from(CONTINUATIONS), min_size=4, max_size=4),
        "prose": st.lists(st.sampled_from(PROSE), max_size=2),
        "index": st.integers(0, 3),
        "has_example": st.booleans(),
        "layout": st.fixed_dictionaries({"has_next_section": st.booleans(), "is_spaced": st.booleans()}),
    }
)


def build_comment(style, model):
    """Return the prose lines, the entries and the name to change."""
    entries = [
        Entry(name, (f"Setting {'ABCD'[index]} of the job.", *model["continuations"][index]))
        for index, name in enumerate(model["names"])
    ]
    example = [line.format(head=style.head.format("unrelated")) for line in style.example]
    prose_lines = ["Runs the job.", *model["prose"], *(["", *example] if model["has_example"] else [])]
    return prose_lines, entries, model["names"][model["index"] % len(entries)]


def apply_only_fix(path, before, after):
    """Return `after` with the fix of its only finding applied, if there is one."""
    (finding,) = review_text(path, before, after)
    assert finding.rule == "stale-param"
    lines = after.split("\n")
    if finding.fix:
        lines[finding.fix.start_line - 1 : finding.fix.end_line] = finding.fix.text.split("\n")
    return "\n".join(lines)


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@settings(max_examples=20, phases=[Phase.generate])
@given(models)
def test_removal_deletes_exactly_the_lines_of_the_tag(style, model):
    prose_lines, entries, name = build_comment(style, model)
    remaining_entries = [entry for entry in entries if entry.name != name]
    remaining_names = [entry.name for entry in remaining_entries]
    before = style.render_file(model["names"], prose_lines, entries, **model["layout"])
    after = style.render_file(remaining_names, prose_lines, entries, **model["layout"])
    expected = style.render_file(remaining_names, prose_lines, remaining_entries, **model["layout"])
    assert review_text(style.path, None, before) == ()
    assert apply_only_fix(style.path, before, after) == expected


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@settings(max_examples=15, phases=[Phase.generate])
@given(models)
def test_rename_changes_exactly_the_tag_and_marked_references(style, model):
    prose_lines, entries, name = build_comment(style, model)
    new_names = ["ranking" if parameter_name == name else parameter_name for parameter_name in model["names"]]
    new_entries = [
        replace(entry, name=parameter_name) for entry, parameter_name in zip(entries, new_names, strict=True)
    ]
    old_prose, new_prose = (
        [prose_lines[0], f"It reads {style.reference.format(parameter_name)} once.", *prose_lines[1:]]
        for parameter_name in (name, "ranking")
    )
    before = style.render_file(model["names"], old_prose, entries, **model["layout"])
    after = style.render_file(new_names, old_prose, entries, **model["layout"])
    expected = style.render_file(new_names, new_prose, new_entries, **model["layout"])
    assert apply_only_fix(style.path, before, after) == expected


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@settings(max_examples=10, phases=[Phase.generate])
@given(models)
def test_removal_never_deletes_an_unindented_sentence(style, model):
    prose_lines, entries, name = build_comment(style, model)
    sentence = "Callers must hold the lock."
    last_line = style.render_entry(next(entry for entry in entries if entry.name == name))[-1]
    indent = style.head[: len(style.head) - len(style.head.lstrip())]
    before, after = (
        style.render_file(names, prose_lines, entries, **model["layout"]).replace(
            f"{last_line}\n", f"{last_line}\n{style.margin}{indent}{sentence}\n"
        )
        for names in (model["names"], [parameter_name for parameter_name in model["names"] if parameter_name != name])
    )
    assert apply_only_fix(style.path, before, after).count(sentence) == after.count(sentence) > 0
