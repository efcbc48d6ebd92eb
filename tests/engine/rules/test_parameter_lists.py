"""Which parameter lists `stale-param` reads, and the exact result of its fixes."""

import pytest

from engine import fixes
from engine.types.source import Source
from tests.support.cli import review_text


def render_python(parameters, comment, body="return work()"):
    docstring = "\n".join(f"    {line}".rstrip() for line in comment.split("\n"))
    return "a.py", f'def run({parameters}):\n    r"""Run the job.\n\n{docstring}\n    """\n    {body}\n'


def render_block(path, declaration, comment):
    lines = "\n".join(f" * {line}".rstrip() for line in comment.split("\n"))
    code = f"/**\n * Runs the job.\n{lines}\n */\n{declaration} {{ work(); }}\n"
    return path, f"class A {{\n{code}}}\n" if path.endswith(".java") else code


def render_script(parameters, comment):
    return render_block("a.js", f"function run({parameters})", comment)


def render_c(parameters, comment):
    return render_block("a.c", f"void run({parameters})", comment)


def render_java(parameters, comment):
    return render_block("A.java", f"void run({parameters})", comment)


# The renderer, the parameters before and after the change, the comment, and the comment after the fix.
FIXED = [
    (render_python, "a, *, low", "a, *, floor", "Keyword Arguments:\n    low: L.", "Keyword Arguments:\n    floor: L."),
    (render_python, "a, b", "a", "Args:\n    a: A.\n\nOther Parameters:\n    b: B.", "Args:\n    a: A."),
    (render_python, "a, b", "a", ":param a: A.\n:keyword b: B.\n:type b: int", ":param a: A."),
    (render_python, "b", "c", ":param b: B.\n:type b: int", ":param c: B.\n:type c: int"),
    (render_python, "in_", "from_", ":param in\\_: Source.", ":param from\\_: Source."),
    (render_python, "a, in_", "a", "Args:\n    a: A.\n    in\\_: Source.", "Args:\n    a: A."),
    (render_python, "a, **kw", "b, **kw", "Args:\n    a: A.\n    **kw: K.", "Args:\n    b: A.\n    **kw: K."),
    (render_python, "**kw", "**extra", "Args:\n    \\*\\*kw: K.", "Args:\n    \\*\\*extra: K."),
    (render_python, "a, **kw", "a", "Args:\n    a: A.\n    **kw: K.", "Args:\n    a: A."),
    (render_python, "a, b, **kw", "a, **kw", "Args:\n    a: A.\n    b: B.", "Args:\n    a: A."),
    (render_python, "a, b", "a", "Args:\n    a: A.\n    b: B.\n\n        Args:\n            x: X.", "Args:\n    a: A."),
    (render_python, "top", "cap", ":param top: T.\n\n>>> run(top=1)", ":param cap: T.\n\n>>> run(cap=1)"),
    (render_python, "wait", "wait_ms", ":param wait: In milliseconds.", ":param wait_ms: In milliseconds."),
    (render_script, "a, o", "a", "@param a A.\n@param o O.\n@param o.size S.", "@param a A."),
    (render_script, "o", "p", "@param o O.\n@param [o.size] S.", "@param p O.\n@param [p.size] S."),
    (render_script, "{a, b}", "{a, c}", "@param o.a A.\n@param o.b B.", "@param o.a A.\n@param o.c B."),
    (render_script, "{a, b = [1, 2]}", "{a}", "@param o.a A.\n@param o.b B.", "@param o.a A."),
    (render_script, "a, b", "a", "@param a A.\n@param b B.\n@param b Again.", "@param a A."),
    (render_script, "a, b", "a", "@param a A.\n@param b a long\nwrapped text", "@param a A."),
    (render_script, "version", "release", "@param version V.\n@version 2", "@param release V.\n@version 2"),
    (render_c, "int x, int y, int z", "int x, int z", "@param x, y, z a position", "@param x, z a position"),
    (render_c, "int x, int y", "int y", "@param x,y a position", "@param y a position"),
    (render_c, "int n", "int size", "It reads n bytes.\n@param n N.", "It reads size bytes.\n@param size N."),
    (render_java, "int size", "int cap", "See {@link #size()}.\n@param size S.", "See {@link #size()}.\n@param cap S."),
    (render_java, "int code", "int id", "It is {@code 1}.\n@param code C.", "It is {@code 1}.\n@param id C."),
    (render_java, "int all", "int any", "It is <em>all</em>.\n@param all A.", "It is <em>all</em>.\n@param any A."),
    (render_script, "all", "every", "It is *all*.\n@param all A.", "It is *all*.\n@param every A."),
    (render_python, "top", "cap", "It stops at *top*.\n\n:param top: T.", "It stops at *cap*.\n\n:param cap: T."),
    (render_python, "top", "cap", ":param top: T.\n\n>>> pd.run(top=1)", ":param cap: T.\n\n>>> pd.run(top=1)"),
    (render_python, "n_max", "cap", "See `f(n_max=1)`.\n\n:param n_max: N.", "See `f(n_max=1)`.\n\n:param cap: N."),
    (render_python, "top", "cap", "Formerly `top`.\n\n:param top: T.", "Formerly `top`.\n\n:param cap: T."),
    (render_python, "s", "text", "It is the user's.\n\n:param s: S.", "It is the user's.\n\n:param text: S."),
]
REPORTED_WITHOUT_FIX = [
    (render_python, "wait", "wait_ms", ":param wait: Seconds to sleep."),
    (render_python, "size_kb", "size_bytes", "Args:\n    size_kb: The limit, in KB."),
    (render_python, "tilt_deg", "tilt_rad", ":param tilt_deg: The tilt, in degrees."),
    (render_python, "reach", "reach_km", ":param reach: The distance in miles."),
    (render_python, "enable", "disable", ":param enable: True turns it on."),
    (render_python, "min_age", "max_age", ":param min_age: The youngest accepted."),
    (render_python, "user: int", "user_name: str", "Args:\n    user (int): The owner."),
    (render_python, "a, b", "a", ":param a: A.\n:param b: B.\nThis blocks."),
    (render_python, "a, b", "a", "It stops at `b`.\n\n:param a: A.\n:param b: B."),
    (render_python, "a, b", "a", "Args:\n    a: A.\n    b: B. It is one of the\n    modes: fast or slow."),
    (render_java, "int a, int b", "int a", "@param a A.\n@param b B.\n\nIt may be negative."),
    (render_c, "int w, int h", "int h", "@param w, h the width and the height"),
]
CORRECT = [
    (render_python, "a", "Args:\n    a: A. It is one of the\n    modes: fast or slow."),
    (render_python, "a", ":param a: A.\n\n.. code-block:: rst\n\n    :param b: B."),
    (render_python, "a", "Args:\n    a (list): The sizes.\n    sample: [1, 2]"),
    (render_python, "a", "Args:\n    a: The size.\n    default: 5"),
    (render_python, "a", "Args:\n    a: The unit.\n    choices: inch or foot"),
    (render_script, "a", "@param a A.\n@example\n  @param b B."),
    (render_script, "a", "It reads `a @param b tag`.\n@param a A."),
    (render_script, "a", "@overload\n@param {string} text T.\n@overload\n@param {number} size S."),
    (render_script, "a", "@param {string} a Text.\n@param {number} a Text."),
    (render_script, "{a}", "@param o O.\n@param o.a A.\n@param o.b B."),
    (render_java, "int a", "{@code\n@param b B.\n}\n@param a A."),
    (render_c, "int size", "@param size, in bytes"),
    (render_c, "int size", "@param size, measured in bytes"),
]


def review_change(render, old_parameters, new_parameters, comment, *options):
    path, before = render(old_parameters, comment, *options)
    after = render(new_parameters, comment, *options)[1]
    return Source(path, after.encode()), review_text(path, before, after)


@pytest.mark.parametrize(("render", "old_parameters", "new_parameters", "comment", "expected"), FIXED)
def test_fix_gives_the_expected_comment(render, old_parameters, new_parameters, comment, expected):
    source, (finding,) = review_change(render, old_parameters, new_parameters, comment)
    assert finding.rule == "stale-param"
    assert fixes.apply_fixes(source, [finding.fix]).data.decode() == render(new_parameters, expected)[1]


@pytest.mark.parametrize(("render", "old_parameters", "new_parameters", "comment"), REPORTED_WITHOUT_FIX)
def test_uncertain_fix_is_withheld(render, old_parameters, new_parameters, comment):
    _, findings = review_change(render, old_parameters, new_parameters, comment)
    assert [(finding.rule, finding.fix) for finding in findings] == [("stale-param", None)]


@pytest.mark.parametrize(("render", "parameters", "comment"), CORRECT)
def test_correct_list_has_no_finding(render, parameters, comment):
    path, code = render(parameters, comment)
    assert review_text(path, None, code) == ()


@pytest.mark.parametrize("body", ["return work(**kw)", "return kw.get('b')"])
def test_parameter_that_moved_into_kwargs_stays_documented(body):
    assert review_change(render_python, "a, b, **kw", "a, **kw", ":param a: A.\n:param b: B.", body)[1] == ()


def test_keyword_that_the_body_still_passes_makes_a_mention_ambiguous():
    comment = "It sets `timeout` on the socket.\n\n:param timeout: T."
    _, findings = review_change(render_python, "timeout", "wait", comment, "return connect(timeout=wait)")
    assert [finding.fix for finding in findings if finding.rule == "stale-param"] == [None]


def test_similar_name_at_another_index_is_not_the_replacement():
    path, code = render_script("unused, rows", "@param rows1 What to drop.\n@param rows2 The table.")
    (fix,) = [finding.fix for finding in review_text(path, None, code) if finding.fix]
    assert "@param rows The table." in fix.text


def test_swapped_name_and_type_have_no_fix():
    path, code = render_python("size", "Args:\n    int (size): The size.")
    assert [finding.fix for finding in review_text(path, None, code)] == [None]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        render_python("a", ":param a: A.\n:param task: T.", "def wrap(task):\n        pass\n    return wrap"),
        ("a.js", "/**\n * @param a A.\n * @param b B.\n */\nconst add = (a) => (b) => a + b;"),
        ("a.js", "/**\n * @param req R.\n */\nfunction guard(role) { load(); return function (req) { use(req); }; }"),
        ("a.js", "/**\n * @param a A.\n * @param b B.\n * @returns {Function} F.\n */\nconst add = (a) => f(a);"),
        ("a.ts", "/**\n * @param a A.\n * @param b B.\n */\nfunction add(a): (x: number) => void { return f(a); }"),
    ],
)
def test_factory_may_document_the_function_that_it_returns(path, code):
    assert review_text(path, None, code) == ()


def test_property_that_moved_into_a_rest_element_stays_documented():
    assert review_change(render_script, "{a, b}", "{a, ...rest}", "@param o.a A.\n@param o.b B.")[1] == ()


def test_python_overloads_share_their_parameters():
    stub = '@overload\ndef run(text, encoding):\n    """Run it."""\n'
    path, implementation = render_python("text", ":param text: T.\n:param encoding: E.")
    assert review_text(path, None, stub + implementation) == ()


def test_verbatim_duplicate_is_deleted():
    path, code = render_java("int a", "@param a A.\n@param a A.")
    (finding,) = review_text(path, None, code)
    fixed = fixes.apply_fixes(Source(path, code.encode()), [finding.fix])
    assert fixed.data.decode() == render_java("int a", "@param a A.")[1]


def test_duplicate_that_replaces_another_tag_has_no_fix():
    path, code = render_java("int a, int b", "@param a First.\n@param a Second.")
    (finding,) = review_text(path, None, code)
    assert (finding.message, finding.fix) == ("The comment documents `a` twice, and omits `b`.", None)


def test_unmarked_english_word_is_not_a_reference_without_tags():
    assert review_change(render_java, "int turn", "int step", "Workers start in turn.")[1] == ()
