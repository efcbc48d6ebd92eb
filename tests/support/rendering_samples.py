"""Summaries with markup hazards, and a file in each language to render them into."""

from dataclasses import dataclass

from engine import fixes
from engine.comments import style
from engine.comments.rendering import create_doc_fix
from engine.comments.tag_reuse import TagIndex
from engine.parsing.files import parse_file
from engine.types.source import Source

SUMMARIES = [
    "Returns the number of items on a shelf.",
    "Returns the max_depth of a ShelfIndex, as shelf::depth and self.top_row() give it.",
    "Converts a List<T> to a Map<String, List<T>> (or to an Option<&str>).",
    "Checks whether depth < limit && limit > 0, or a <= b & c >= d.",
    "Returns depth * 2 for *args, **options and a char* -> int* table.",
    "Returns items[depth], or [missing] outside the range [0, depth].",
    "Wraps `shelf` and ``a < b`` in a <b> or <div> element, after a ` mark.",
    "Reads the R&D shelf's #top row, 50% of ::size and the HashMap's keys.",
    "Reads an X509Cert, the IDs of 2D points, or an IOError from get_all(a, b).",
    "Fetches the list from https://example.com/a_b?c=1&d=2.",
    "Counts the items that are left on a shelf once every order has been served.",
    # Each of these marks falls at the start of a line in one of the copies.
    *(
        f"Computes the {'very ' * pad}long sum of the sizes of all of the shelves, as a * b - c + d > e # f, from 1. "
        "It goes on with `one + two` for long enough to need a further line in every language."
        for pad in range(9)
    ),
]


@dataclass(frozen=True)
class Sample:
    path: str
    # `%` stands for the functions.
    frame: str
    # A comment with every tag, for the first of the functions.
    tagged: str
    # NAME stands for a name. The first has the parameter that `tagged` describes; the others add one, and throw.
    functions: tuple[str, ...]


_BLOCK = "/**\n * Measures a shelf.\n *\n * @param shelf the name of the shelf\n * @return the size\n */\n"
_THROWS = "{ if (depth < 0) throw new Error(shelf); return depth; }"
SAMPLES = {
    "python": Sample(
        "shelf.py",
        '"""Shelves."""\n\n%',
        'def size(shelf):\n    """Measure a shelf.\n\n    Args:\n        shelf: The name of the shelf.\n\n'
        '    Returns:\n        The size.\n\n    """\n    return len(shelf)\n',
        ("def NAME(shelf):\n    return len(shelf)", "def NAME(shelf, depth):\n    raise KeyError(shelf, depth)"),
    ),
    "java": Sample(
        "Shelf.java",
        "/** Shelves. */\npublic class Shelf {\n%}\n",
        _BLOCK.replace(" */", " * @throws Exception if it is locked\n */")
        + "public int size(String shelf) throws Exception { return 1; }\n",
        (
            "public int NAME(String shelf) { return 1; }",
            "public <T> T NAME(String shelf, int depth, T... rest) throws java.io.IOException { return null; }",
        ),
    ),
    "javascript": Sample(
        "shelf.js",
        "%",
        "/**\n * Measures a shelf.\n * @param {string} shelf the name of the shelf\n"
        " * @returns {number} the size\n */\nexport function size(shelf) { return shelf.length; }\n",
        ("export function NAME(shelf) { log(shelf); }", f"export function NAME(shelf, depth) {_THROWS}"),
    ),
    "typescript": Sample(
        "shelf.ts",
        "%",
        "/**\n * Measures a shelf.\n * @param shelf - the name of the shelf\n * @returns the size\n */\n"
        "export function size(shelf: string): number { return shelf.length; }\n",
        (
            "export function NAME(shelf: string): number { return shelf.length; }",
            f"export function NAME(shelf: string, depth: number, ...rest: string[]): number {_THROWS}",
        ),
    ),
    "go": Sample(
        "shelf.go",
        "// Package shelf has shelves.\npackage shelf\n\n%",
        "// Size measures a shelf.\nfunc Size(shelf string) int { return len(shelf) }\n",
        (
            "func NAME(shelf string) int { return len(shelf) }",
            "//go:noinline\nfunc NAME(shelf string, depth int) (int, error) { panic(shelf) }",
        ),
    ),
    "rust": Sample(
        "shelf.rs",
        "//! Shelves.\n\n%",
        "/// Measures a shelf.\n///\n/// # Arguments\n///\n/// * `shelf` - The name of the shelf\n///\n"
        "/// # Returns\n///\n/// The size\npub fn size(shelf: &str) -> usize { shelf.len() }\n",
        (
            "pub fn NAME(shelf: &str) -> usize { shelf.len() }",
            "pub fn NAME(shelf: &str, depth: u8) -> Result<u8, String> { depth.checked_sub(1).ok_or(shelf.into()) }",
        ),
    ),
    "cpp": Sample(
        "shelf.cpp",
        "/** @file */\n\n%",
        _BLOCK + "int size(const char *shelf) { return *shelf; }\n",
        ("int NAME(const char *shelf) { return *shelf; }", "void NAME(const char *shelf, int depth) { throw depth; }"),
    ),
    "csharp": Sample(
        "Shelf.cs",
        "/// <summary>Shelves.</summary>\npublic class Shelf {\n%}\n",
        '/// <summary>Measures a shelf.</summary>\n/// <param name="shelf">The name of the shelf.</param>\n'
        "/// <returns>The size.</returns>\npublic int Size(string shelf) { return 1; }\n",
        (
            "public int NAME(string shelf) { return 1; }",
            "public int NAME(string shelf, int depth) { throw new System.Exception(shelf); }",
        ),
    ),
}


def render_sample_files(sample: Sample, *, tagged: bool) -> tuple[Source, Source]:
    """Return a file of undocumented functions, and the same with a comment on each."""
    jobs = [(function, summary) for summary in SUMMARIES for function in sample.functions]
    stem = "Job" if sample.path.endswith((".go", ".cs")) else "job"
    functions = [function.replace("NAME", f"{stem}{index}") + "\n" for index, (function, _) in enumerate(jobs)]
    before = Source(sample.path, sample.frame.replace("%", "\n".join([sample.tagged] * tagged + functions)).encode())
    file = parse_file(before)
    comment_style = style.infer_style(file.functions[0].traits.doc_tool, file.functions)
    undocumented = [function for function in file.functions if not function.doc]
    results = [
        create_doc_fix(before, f, summary, TagIndex(file.functions), comment_style)
        for f, (_, summary) in zip(undocumented, jobs, strict=True)
    ]
    assert len(fixes.select_safe_fixes(before, results)) == len(jobs)
    return before, fixes.apply_fixes(before, results)
