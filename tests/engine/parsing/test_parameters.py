"""The parameters that each declaration has. "..." stands for a variadic or unknown remainder."""

import pytest

from engine.parsing.extraction import extract_functions
from engine.types.source import Source


def get_parameter_names(path, source):
    function = extract_functions(Source(path, source.encode()))[0]
    return " ".join("..." if parameter.variadic else parameter.name for parameter in function.parameters)


@pytest.mark.parametrize("path", ["a.c", "a.cpp"])
@pytest.mark.parametrize(
    ("parameter_list", "expected"),
    [
        ("void", ""),
        ("int N, HANDLE file, void (*done)(int code), char name[]", "N file done name"),
        ("const char *format, ...", "format ..."),
        ("STATE_ARG int size", "size ..."),
        ("STATE_ARG unsigned size", "size ..."),
        ("STATE_ARG item_t *item", "item ..."),
        ("int size THREAD_ARG", "size ..."),
        ("int size, void *data UNUSED", "size data ..."),
        ("int size, G_GNUC_UNUSED void *data", "size data ..."),
        ("int size, int UNUSED(mode)", "size mode ..."),
        ("int /* mode */, char * /*name*/", "mode name ..."),
        ("int size /* bytes */", "size"),
    ],
)
def test_c_parameter_list(path, parameter_list, expected):
    assert get_parameter_names(path, f"int run({parameter_list}) {{ return 0; }}") == expected


DOC = "/** @param a the input */\n"


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.js", DOC + "const add = (a) => (b) => c => a + b + c;", "a"),
        ("a.js", DOC + "function add(a) { return function (b) { return a + b; }; }", "a"),
        ("a.js", "const add = (a) => (b) => a + b;", "a"),
        ("a.js", DOC + "export const find = _.debounce((a) => a, 10);", "a"),
        ("a.js", DOC + "export const find = traced(function find(a) {});", "a"),
        ("a.js", DOC + "export const find = withDatabase((database) => 1);", "database ..."),
        ("a.js", DOC + "export default (a, b) => a;", "a b"),
        ("a.js", DOC + "module.exports = function (a, b) {};", "a b"),
        ("a.ts", DOC + "const find = ((a: string) => a) satisfies Finder;", "a"),
        ("a.ts", DOC + "type Finder = (a: string) => void;", "a"),
        ("a.ts", "interface A {\n" + DOC + "find?: (a: string) => void;\n}", "a"),
        ("A.java", DOC + "record Point(int a, int b) { int sum() { return a + b; } }", "a b"),
        ("A.cs", DOC + "public record Point(int a, int b);", "a b"),
        ("A.cs", DOC + "public class Point(int a) { }", "a"),
        ("a.hpp", "///@{\n" + DOC + "void left(int a);\nvoid up(int b);\n///@}", "a ..."),
        ("a.hpp", "///@{\n" + DOC + "void left(int a);\n" + DOC + "void up(int a);\n///@}", "a"),
    ],
)
def test_declaration_parameters(path, source, expected):
    assert get_parameter_names(path, source) == expected


def test_callback_is_not_a_declaration():
    assert (
        extract_functions(Source("a.js", b"/** The names. */\nexport const names = users.map((user) => user.name);"))
        == []
    )
