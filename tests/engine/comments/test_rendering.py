"""Rendering of new doc comments. `benchmarks.linters` checks the same formats with the real linters."""

import pytest

from engine import api, fixes
from engine.classifiers.model_store import ModelStore
from engine.comments import style
from engine.comments.escaping import apply_markup
from engine.comments.rendering import create_doc_fix
from engine.comments.tag_reuse import TagIndex
from engine.parsing.files import parse_file
from engine.parsing.languages import LANGUAGES_BY_NAME
from engine.types.source import Source
from tests.support import rendering_samples


def render_comment(path, text, summary):
    """Document a file's last function, and return the comment with no indentation."""
    file = parse_file(Source(path, text.encode()))
    function = file.functions[-1]
    fix = create_doc_fix(
        file.source,
        function,
        summary,
        TagIndex(file.functions),
        style.infer_style(function.traits.doc_tool, file.functions),
    )
    raw = parse_file(fixes.apply_fixes(file.source, [fix])).functions[-1].doc.raw
    return "\n".join(line.strip() for line in raw.split("\n"))


def render_beside_tagged_sibling(language, summary, function=None):
    sample = rendering_samples.SAMPLES[language]
    text = sample.frame.replace("%", f"{sample.tagged}\n{function or sample.functions[1]}\n")
    return render_comment(sample.path, text, summary)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("java", "a Map<K, List<V>> if a < b & c.", "a {@code Map<K, List<V>>} if a &lt; b &amp; c."),
        ("java", "`a < b` in a <p>, `{` or @name", "{@code a < b} in a &lt;p&gt;, <code>{</code> or &#64;name"),
        ("csharp", "a List<T>, `x` & y", "a <c>List&lt;T&gt;</c>, <c>x</c> &amp; y"),
        ("typescript", "a Set<T> if a > b, or *args", "a `Set<T>` if a `>` b, or `*args`"),
        ("typescript", "``a`` after a ` mark", "`a` after a ' mark"),
        ("rust", "max_depth, a::b (or run()).", "`max_depth`, `a::b` (or `run()`)."),
        ("rust", "a HashMap's Option<&str> in [0, n].", "a `HashMap`'s `Option<&str>` in `[0, n]`."),
        ("rust", "the IDs of 2D points if a < b, `as_is`", "the IDs of 2D points if a < b, `as_is`"),
        ("rust", "from https://example.com/a_b.", "from <https://example.com/a_b>."),
        ("cpp", "a vector<T> in `<b>`, #top, ::size or a::b", r"a `vector<T>` in \<b>, \#top, \::size or a::b"),
        ("go", "``a`` of a List<T>", "`a` of a List<T>"),
        ("python", "``a`` of a List<T>", "``a`` of a List<T>"),
    ],
)
def test_apply_markup_escapes_text(language, text, expected):
    doc_tool = LANGUAGES_BY_NAME[language].traits.doc_tool
    assert apply_markup(text, doc_tool, style.infer_style(doc_tool, [])) == expected


def test_plain_c_comment_has_no_markup():
    assert apply_markup("a <b> or #top", "doxygen", style.Style("/*")) == "a <b> or #top"


@pytest.mark.parametrize("language", ["java", "csharp"])
def test_return_description_is_escaped_once(language):
    assert render_beside_tagged_sibling(language, "Returns the R&D shelf.").count("R&amp;D shelf") == 2


@pytest.mark.parametrize("mark", ["*", "-", "+", ">", "#", "1.", "`a b`"])
def test_wrapping_preserves_markers_and_code_spans(mark):
    for length in range(80, 95):
        lines = render_comment("a.rs", "pub fn f() {}", f"Adds {'x' * length} {mark} more to it.").split("\n")
        assert not any(line.startswith(f"/// {mark} ") for line in lines if mark != "`a b`")
        assert all(line.count("`") % 2 == 0 for line in lines)


def test_python_summary_is_one_line_without_signature():
    written = render_comment("a.py", "def close(f):\n    f.close()\n", f"Calls close() on a {'very ' * 15}old file.")
    assert written == f'"""Call close on a {"very " * 15}old file."""'


def test_python_section_ending_matches_file_style():
    written = render_beside_tagged_sibling("python", "Empties a shelf.", "def empty(shelf):\n    shelf.clear()")
    assert written.endswith('shelf: The name of the shelf.\n\n"""')


@pytest.mark.parametrize("language", ["python", "cpp", "csharp"])
def test_parameter_list_is_never_partial(language):
    assert "name of the shelf" in render_beside_tagged_sibling(
        language, "Fills it.", rendering_samples.SAMPLES[language].functions[0]
    )
    assert "name of the shelf" not in render_beside_tagged_sibling(language, "Fills it.")


def test_filler_tags_are_left_out():
    header = "public <K extends Map<A, B>, V> V fill(String shelf, int maxDepth, boolean force, K k) throws A, b.C"
    assert render_beside_tagged_sibling("java", "Fills it.", header + " { return null; }").split("\n")[3:-1] == [
        "* @param shelf the name of the shelf"
    ]


def test_typescript_tags_match_file_style():
    assert (
        render_beside_tagged_sibling("typescript", "Fills it.").split("\n")[-2]
        == "* @param shelf - the name of the shelf"
    )


def test_parameter_type_is_not_inferred():
    assert render_beside_tagged_sibling("javascript", "Fills it.").split("\n")[2:-1] == [
        "* @param {string} shelf the name of the shelf"
    ]


def test_untagged_file_gets_no_tags():
    text = "class A {\n/** Clears a shelf. */\nvoid clear(int shelf) {}\nint fill(int shelf) throws B { return 1; }\n}"
    assert render_comment("A.java", text, "Fills a shelf.") == "/** Fills a shelf. */"


@pytest.mark.parametrize("tagged", [True, False])
@pytest.mark.parametrize("sample", rendering_samples.SAMPLES.values(), ids=rendering_samples.SAMPLES)
def test_rendered_comment_attaches_and_has_no_findings(sample, tagged):
    _, after = rendering_samples.render_sample_files(sample, tagged=tagged)
    report = api.check_files([after], ModelStore(), frozenset())
    assert (report.findings, report.documented_count) == ((), report.function_count)


@pytest.mark.parametrize(
    ("indent", "margin", "closer"),
    [
        ("", "", "*/"),
        ("\t", "", "*/"),
        ("\t", "\t", "*/"),
        ("\t", " * ", " */"),
        ("  ", "* ", "*/"),
        ("", "  ", " **/"),
    ],
)
def test_draft_has_the_margin_and_closer_of_its_file(indent, margin, closer):
    def format_method(name, summary=""):
        comment = ["/**", margin + summary, closer] * bool(summary)
        return "".join(f"{indent}{line}\n" for line in [*comment, f"{name}() {{ run(); }}"])

    documented = "class Valve {\n" + format_method("open", "Opens the valve.")
    file = parse_file(Source("valve.ts", f"{documented}{format_method('close')}}}\n".encode()))
    inferred = style.infer_style("jsdoc", file.functions)
    fix = create_doc_fix(file.source, file.functions[-1], "Closes the valve.", TagIndex(()), inferred)
    expected = f"{documented}{format_method('close', 'Closes the valve.')}}}\n"
    assert fixes.apply_fixes(file.source, [fix]).data.decode() == expected
