"""Which comment documents a declaration, and which declarations need one."""

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.memory_repository import MemoryRepository
from engine.parsing.extraction import extract_functions
from engine.rules.missing_doc import exemptions
from engine.rules.missing_doc.private_modules import exclude_private
from engine.types.source import Source

BODY = "{ return count_all(filter(items)); }"
C_FUNCTION = f"int total(int items) {BODY}\n"
RUST_FUNCTION = "pub fn total(items: &[u8]) -> usize { count_all(filter(items)) }\n"
CSHARP_METHOD = f"public int Total(int items) {BODY}\n"


def extract_last(path, source):
    return extract_functions(Source(path, source.encode()))[-1]


def find_undocumented(files):
    sources = [Source(path, source.encode()) for path, source in files.items()]
    parsed = [extract_functions(source) for source in sources]
    candidates = [
        function for functions in parsed for function in functions if exemptions.is_candidate(function, functions)
    ]
    repository = MemoryRepository(sources)
    public_functions = exclude_private(candidates, repository)
    return [function.name for function in exemptions.exclude_documented_elsewhere(public_functions, repository)]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.c", "/** Sums. */\n#if HAVE_SUM\n" + C_FUNCTION + "#endif"),
        ("a.c", "/** Sums. */\n#pragma omp declare simd\n" + C_FUNCTION),
        ("a.c", "/** Sums. */\n#ifdef SUM /* optional */\n" + C_FUNCTION + "#endif"),
        ("a.c", '/** Sums. */\nLIB_DEPRECATED("use sum()")\n' + C_FUNCTION),
        ("a.h", "/** Sums. */\nint total(int *items) LIB_NONNULL(1) WARN_UNUSED_RESULT;"),
        ("a.c", "int x;\n/** Sums. */\n// int total(long items);\n" + C_FUNCTION),
        ("a.cpp", "//! Sums.\n" + C_FUNCTION),
        ("a.cpp", "//! Sums.\n/*! In linear time. */\n" + C_FUNCTION),
        ("a.cpp", "/*! \\fn int total(int items)\n Sums. */\n" + C_FUNCTION),
        ("A.cs", "class A {\n/// Sums.\n#pragma warning disable CA1\n" + CSHARP_METHOD + "}"),
        ("A.cs", "class A {\n/// Sums.\n#if NEW\n/// Fast.\n#endif\n" + CSHARP_METHOD + "}"),
        ("A.java", "class A {\n/** Sums. */\n\n// TODO: cache\n\n// FIXME\n" + C_FUNCTION + "}"),
        ("A.java", "class A {\n/** Sums. */\n\n// Called on every request.\n" + C_FUNCTION + "}"),
        ("a.rs", "use a;\n/// Sums.\n\n// TODO: cache\n" + RUST_FUNCTION),
        ("a.ts", "const total = /** Sums. */ (items: number[]) => 1;"),
        ("a.js", "/** Sums. */\nexport default memo(function total(items) {});"),
    ],
)
def test_doc_is_attached(path, source):
    assert "Sums." in extract_last(path, source).doc.raw


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.c", "/** Sums. */\n// int sum(int count);\n" + C_FUNCTION),
        ("a.c", "/** Sums. */\n/* int sum(int count) { return 0; } */\n" + C_FUNCTION),
        ("a.c", "int x;\n/** Sums. */\n// int sum(int count);\n\n// TODO: cache\n" + C_FUNCTION),
        ("a.c", "/** @def SUM\n Sums. */\n" + C_FUNCTION),
        ("a.c", "/** Sums. */\n#define SUM 1\n" + C_FUNCTION),
        ("a.c", "/* Only with threads. */\n#if THREADS\n" + C_FUNCTION + "#endif"),
        ("a.js", "/** Sums. */\n// function sum(count) {\n// }\nfunction total() {}"),
        ("a.go", "package a\n\n//easyjson:skip\nfunc Total() {}"),
    ],
)
def test_doc_is_not_attached(path, source):
    assert extract_last(path, source).doc is None


EXEMPT = {
    "member group": {"a.hpp": "///@{\n/// Sums.\nint sum();\n" + C_FUNCTION + "///@}"},
    "documented group": {"a.hpp": "/** Sums.\n @{ */\n" + C_FUNCTION + "/** @} */"},
    "multi-line macro": {"a.cpp": "#define A(T) \\\n  T a; /* first */ \\\n  T b; \\\n  " + C_FUNCTION},
    "partial method": {
        "A.cs": "public partial class A {\n/// Sums.\npublic partial int Total(int items);\n}",
        "B.cs": f"public partial class A {{ public partial int Total(int items) {BODY} }}",
    },
    "package main": {"a.go": f"package main\nfunc Total() int {BODY}"},
    "ES module": {"a.mts": f"function total() {BODY}"},
    "hidden type": {"a.rs": "pub mod m {\n#[doc(hidden)]\npub enum A {}\nimpl A { " + RUST_FUNCTION + "} }"},
    "inner doc": {"a.rs": "pub fn total() -> u8 {\n/*! Sums. */\ncount_all(filter(items)) }"},
    "lint attribute": {"a.rs": "#[expect(unused, missing_docs)]\n" + RUST_FUNCTION},
    "inner lint attribute": {"a.rs": "#![allow(missing_docs)]\n" + RUST_FUNCTION},
    "binary crate": {"src/main.rs": "pub mod a;\n" + RUST_FUNCTION, "src/a.rs": RUST_FUNCTION},
    "private parent module": {
        "src/lib.rs": "pub(crate) mod a;",
        "src/a/mod.rs": "pub mod b;",
        "src/a/b.rs": RUST_FUNCTION,
    },
}
PUBLIC = {
    "topic group": {"a.hpp": "/** @addtogroup a\n @{ */\n/// Sums.\nint sum();\n" + C_FUNCTION + "/** @} */"},
    "after a group": {"a.hpp": "///@{\n/// Sums.\nint sum();\n///@}\n" + C_FUNCTION},
    "after a macro": {"a.cpp": "#define A(T) \\\n  T a;\n" + C_FUNCTION},
    "ES module export": {"a.mjs": f"function total() {BODY}\nexport {{ total }};"},
    "crate doc": {"src/lib.rs": "//! A crate.\n" + RUST_FUNCTION},
    "public module": {"src/lib.rs": "pub mod a;", "src/a.rs": RUST_FUNCTION},
    "re-export": {"src/lib.rs": "mod a;\npub use a::total;", "src/a.rs": RUST_FUNCTION},
    "glob re-export": {"src/lib.rs": "mod a;\npub use self::a::*;", "src/a.rs": RUST_FUNCTION},
    "impl of a public type": {"src/lib.rs": "mod a;\npub struct A;", "src/a.rs": "impl A { " + RUST_FUNCTION + "}"},
}


@pytest.mark.parametrize("files", EXEMPT.values(), ids=EXEMPT)
def test_function_needs_no_doc(files):
    assert find_undocumented(files) == []


@pytest.mark.parametrize("files", PUBLIC.values(), ids=PUBLIC)
def test_function_needs_doc(files):
    assert find_undocumented(files) == ["total"]


def test_docstring_slot_is_below_type_comment():
    function = extract_last("a.py", "def f(a):\n    # type: (int) -> int\n    # Fast path.\n    return a\n")
    assert function.insertion_point.line == 3


def test_accessor_pair_shares_one_doc():
    source = b"""class A {
        /** Sets the volume of the speaker. */
        get volume() { return this.mixer.level; }
        set volume(level) { this.mixer.level = level; }
    }"""
    assert not api.check_files([Source("a.js", source)], ModelStore(), frozenset()).findings
