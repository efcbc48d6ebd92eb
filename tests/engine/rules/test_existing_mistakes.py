"""Mistakes that `check` finds without a diff, each beside a similar comment that is correct."""

import pytest

from tests.support.checking import check_texts


def wrap_in_class(members, name="Box"):
    return f"class {name} {{\n{members}\n}}\n"


# The rule, the path, a template, the value that makes it wrong, a value that makes it right, and the reported words.
CASES = {
    "axis of a two-letter name": (
        "wrong-term",
        "a.hpp",
        "struct A {\n/// Offset along x\nint dx;\n/// Offset along %s\nint dy;\n};\n",
        ("x", "y", "x"),
    ),
    "copy between names of different lengths": (
        "wrong-term",
        "Box.java",
        wrap_in_class("/** Gets the label. */\nString getLabel();\n/** Gets the %s. */\nint getRetryWindow();"),
        ("label", "retry window", "label"),
    ),
    "copy after a property's type": (
        "wrong-term",
        "team.py",
        'class Team:\n    @property\n    def paid_seats(self):\n        """List[PaidSeat]: All paid seats."""\n'
        '    @property\n    def guest_seats(self):\n        """List[GuestSeat]: All %s seats."""\n',
        ("paid", "guest", "paid"),
    ),
    "type's opening name": (
        "wrong-term",
        "DiskCache.java",
        "/** A {@code MemoryCache} %s entries. */\nclass DiskCache {}\n",
        ("holds", "replacement that holds", "MemoryCache"),
    ),
    "name header": (
        "wrong-term",
        "uart.c",
        "/*\n * Name: %s\n *\n * Description:\n *   Shut the port down.\n */\nvoid uart_stop(void) { halt(); }\n",
        ("uart_begin", "uart_stop", "uart_begin"),
    ),
    "constructor of a former type": (
        "wrong-term",
        "JobQueue.java",
        wrap_in_class("/** Creates a new %s. */\nJobQueue() {}", "JobQueue"),
        ("TaskQueue", "JobQueue", "TaskQueue"),
    ),
    "member of another type": (
        "wrong-term",
        "JobQueue.java",
        wrap_in_class("/** Whether %s TaskQueue is idle. */\nboolean idle;", "JobQueue"),
        ("this", "the upstream", "TaskQueue"),
    ),
    "repeated name": (
        "wrong-term",
        "a.rs",
        "/// Call `flush` or %s first.\nfn finish() {}\n",
        ("`flush`", "`close`", "`flush`"),
    ),
    "name in an exception's condition": (
        "stale-param",
        "Box.java",
        wrap_in_class("/** @throws NullPointerException if {@code %s} is null */\nvoid put(K key, V item) { f(key); }"),
        ("payload", "item", "payload"),
    ),
    "Rust Default implementation": (
        "stale-value",
        "a.rs",
        "struct Config {\n/// Default: %s.\nretries: u8,\n}\nimpl Default for Config {\nfn default() -> Self {\n"
        "Self {\nretries: 3,\n}\n}\n}\n",
        ("5", "3", "5"),
    ),
    "C++ member initializer": (
        "stale-value",
        "a.hpp",
        "struct Config {\nConfig()\n: depth(2),\nretries(3) {}\n/// Tries if busy (default: %s)\nint retries;\n};\n",
        ("5", "3", "5"),
    ),
    "Go constructor": (
        "stale-value",
        "a.go",
        "package a\n\ntype Config struct {\n// Defaults to %s.\nRetries int\n}\n\n"
        "func NewConfig() *Config {\nreturn &Config{Retries: 3}\n}\n",
        ("5", "3", "5"),
    ),
    "default in a class docstring": (
        "stale-value",
        "a.py",
        'class Pool:\n    """Holds.\n\n    :param lazy: Defer the work, %s by default.\n    """\n\n'
        "    def __init__(self, lazy=False):\n        self.is_lazy = lazy\n",
        ("True", "False", "True"),
    ),
    "undeclared checked exception": (
        "stale-value",
        "Box.java",
        wrap_in_class("/** @throws IOException on failure */\nvoid load()%s { parse(); }"),
        (" throws SQLException", " throws Exception", "IOException"),
    ),
    "JSDoc type and default": (
        "wrong-type",
        "a.js",
        "/** @param {%s} [options.mode='fast'] How to run. */\nfunction run(options) {}\n",
        ("boolean", "string", "boolean"),
    ),
    "None on a Result": (
        "wrong-type",
        "a.rs",
        "/// Looks it up. Returns `None` if it is absent.\nfn find() -> Result<%s, DbError> { go() }\n",
        ("Row", "Option<Row>", "None"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_mistake_is_reported_and_correct_comment_is_not(case):
    rule, path, template, (wrong_value, right_value, words) = CASES[case]
    assert check_texts({path: template % wrong_value})[0] == [(rule, words)]
    assert check_texts({path: template % right_value})[0] == []


CORRECT = {
    "ready is not read": (
        "Box.java",
        wrap_in_class("/** True once ready. */\nboolean canRead;\n/** True once ready. */\nboolean canWrite;"),
    ),
    "title above a group of macros": ("a.h", "// TIMER_CTRL - Control register\n#define TIMER_CTRL_ENABLE 1\n"),
    "widths of a pixel's channels": ("a.hpp", "enum class Format {\nB8G8R8A8, ///< 32 bit color\n};\n"),
    "call of the counterpart in a tag": (
        "Box.java",
        wrap_in_class("/** @param state the result of {@link #startRow()} */\nvoid endRow(Object state) {}").replace(
            "{\n", "{\nObject startRow() { return null; }\n", 1
        ),
    ),
    "reference point": (
        "a.js",
        "/**\n * @param startTime relative to the start of the clip\n"
        " * @param endTime relative to the start of the clip\n */\nfunction trim(startTime, endTime) {}\n",
    ),
    "conditional assignment in a constructor": (
        "a.hpp",
        "struct Config {\nConfig() {\nif (debug)\nretries = 3;\n}\n/// Default: 5\nint retries;\n};\n",
    ),
    "mutex above its field": (
        "a.go",
        "package a\n\ntype S struct {\n// openFiles holds the handles.\nopenFilesMu sync.Mutex\nopenFiles []File\n}\n",
    ),
    "enum's subject on a member": ("Pad.cs", "enum GamePadType {\n/// GamePad is a dance pad.\nDancePad,\n}\n"),
    "constant without its prefix": (
        "a.go",
        "package a\n\nconst (\n// NoBroadcast is the silent mode.\nflagNoBroadcast = 1\n)\n",
    ),
    "label that starts with a verb": (
        "Api.cs",
        wrap_in_class(
            "/// Return Type: void\nvoid SetSize(int n) { size = n; }\n/// Return Type: void\nvoid GetSize() {}"
        ),
    ),
    "argument whose type can be void": (
        "a.ts",
        "export class Subject<T> {\n/**\n * Emits.\n * @example\n"
        " * const subject = new Subject();\n * subject.next();\n */\n"
        "next(value: T) { emit(value); }\n}\n",
    ),
    "note that looks like kernel-doc": (
        "a.c",
        "// @OPTIMIZE: store the rows in order\nint decode(int rows) { return rows; }\n",
    ),
    "returned closure": (
        "a.js",
        "/**\n * Subscribes.\n * @returns {Function} the function that unsubscribes\n */\n"
        "function on(listener) { add(listener); return () => remove(listener); }\n",
    ),
    "overload's cross-reference": (
        "Box.java",
        wrap_in_class("/** @see #openFile */\nvoid openFile() {}\nvoid openFile(int mode) {}"),
    ),
}


def test_name_that_another_file_uses_is_no_former_parameter():
    header = "/** Tests whether `value` is an `arrayref`. */\nint is_array(int store, int value);\n"
    assert check_texts({"a.h": header, "b.c": "int arrayref;\n"})[0] == []


@pytest.mark.parametrize("case", CORRECT)
def test_correct_comment_is_not_reported(case):
    path, text = CORRECT[case]
    assert check_texts({path: text})[0] == []
