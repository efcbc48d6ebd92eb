"""Each rule in more languages and doc styles than its examples show."""

import re

import pytest

from engine import fixes
from engine.text.verb_lexicon import are_opposed
from engine.types.source import Source
from tests.support.cli import review_text


def build_java(comment, code):
    return "A.java", f"class A {{\n    /** {comment} */\n    {code}\n}}\n"


def build_python(header, comment, body):
    return "a.py", f'def {header}:\n    """{comment}"""\n    {body}\n'


def format_case_id(value):
    """Identify a case by its strings, and a (path, source) pair by the start of its comment."""
    if not isinstance(value, tuple):
        return None
    comment = re.split(r'/\*\*|//|"{3}', value[1], maxsplit=1)[-1]
    return "_".join([value[0], *re.findall(r"\w+", comment)[:6]])


INCORRECT_COMMENTS = [
    ("wrong-verb", build_java("Sets the name.", "String getName() { return name; }"), "Gets the name."),
    (
        "wrong-verb",
        build_java("Returns the name.", "void setName(String name) { this.name = name; }"),
        "Sets the name.",
    ),
    (
        "wrong-verb",
        build_java("This method enables the cache.", "void disableCache() { on = false; }"),
        "method disables",
    ),
    ("wrong-verb", build_java("Opens the connection.", "void close() { socket.close(); }"), "Closes the"),
    ("wrong-verb", build_java("Creates a user.", "void deleteUser(long id) { users.remove(id); }"), "Deletes a user"),
    ("wrong-verb", build_java("Increments the count.", "void decrement() { count--; }"), "Decrements the"),
    ("wrong-verb", build_java("Encrypts the data.", "byte[] decrypt(byte[] data) { return run(data); }"), "Decrypts"),
    ("wrong-verb", build_python("unlock(self)", "Safely lock the file.", "self.guard.release()"), "Safely unlock"),
    (
        "wrong-verb",
        build_python("save(self, path)", "Load the settings from a file.", "path.write_text(self.text)"),
        "Save the settings to a",
    ),
    (
        "wrong-verb",
        build_python("drop(self, key)", "Add the key to the cache.", "del self.cache[key]"),
        "Drop the key from",
    ),
    (
        "wrong-verb",
        build_python("forget(self, key)", "Add the key to the cache.", "self.keys.remove(key)"),
        "Remove the key from",
    ),
    ("wrong-verb", ("a.c", "/** @brief Starts the timer. */\nvoid timer_stop(struct timer *t);\n"), "@brief Stops the"),
    (
        "wrong-verb",
        ("a.c", "/**\n * irq_disable() - enable an interrupt\n */\nvoid irq_disable(int irq) { mask(irq); }\n"),
        "() - disable an",
    ),
    (
        "wrong-verb",
        ("a.go", "package a\n// AddUser removes the user.\nfunc AddUser(u User) { users.Add(u) }\n"),
        "AddUser adds",
    ),
    (
        "wrong-verb",
        ("a.rs", "/// Pushes a value onto the stack.\nfn pop(&mut self) { self.items.pop(); }\n"),
        "Pops a value from",
    ),
    (
        "wrong-term",
        build_java("Returns the minimum value.", "int getMaxValue() { return maxValue; }"),
        "the maximum value",
    ),
    ("wrong-term", build_java("Returns the width of the box.", "int getHeight() { return height; }"), "the height of"),
    ("wrong-term", build_python("last(items)", "Return the first item.", "return items[-1]"), "the last item"),
    (
        "wrong-term",
        build_python("max_price(items)", "Return the minimum price.", "return max(i.price for i in items)"),
        "maximum price",
    ),
    ("wrong-term", ("a.h", "/** Returns the minimum size. */\nint buffer_max_size(void);\n"), "the maximum size"),
    (
        "stale-param",
        build_python(
            "f(size)", "Do.\n\n    Parameters\n    ----------\n    sizes : int\n        How big.\n    ", "g(size)"
        ),
        "size : int",
    ),
    (
        "stale-param",
        ("A.cs", 'class A {\n/// <param name="item">The items.</param>\nvoid F(int items) {}\n}'),
        'name="items"',
    ),
    ("stale-param", ("a.c", "/**\n * f - do\n * @len: how long\n */\nvoid f(int length) {}\n"), None),
    (
        "stale-param",
        ("a.rs", "/// Does.\n///\n/// # Arguments\n///\n/// * `a` - one\n/// * `b` - two\nfn f(a: u8) {}\n"),
        "one\nfn f",
    ),
    (
        "stale-param",
        (
            "a.js",
            "/**\n * Greets.\n * @param {string} name\n"
            " * @param {number} age\n */\nfunction greet(name) { say(name); }\n",
        ),
        "name\n */",
    ),
    (
        "stale-value",
        ("a.js", "/** @param {number} [tries=3] */\nfunction run(tries = 5) { go(tries); }\n"),
        "[tries=5]",
    ),
    (
        "stale-value",
        build_python(
            "f(strict=False)", "Do.\n\n    Args:\n        strict: Whether to. Defaults to True.\n    ", "g(strict)"
        ),
        "to False.",
    ),
    ("stale-value", build_java("Runs it.\n     * @return the result", "void run() { go(); }"), None),
]
INVALIDATING_CHANGES = [
    (
        "wrong-verb",
        build_java("Adds the amount to the balance.", "void apply(int amount) { balance += amount; }"),
        ("+=", "-="),
        "Subtracts the amount from",
    ),
    (
        "wrong-verb",
        build_java("Adds it.", "void add(T item) { items.add(item); }"),
        ("items.add", "items.remove"),
        None,
    ),
    (
        "wrong-verb",
        build_python("toggle(self)", "Enable the cache.", "self.enabled = True"),
        ("True", "False"),
        "Disable the",
    ),
    (
        "wrong-term",
        build_python("pick(xs)", "Return the largest one.", "return max(xs)"),
        ("max(", "min("),
        "the smallest one",
    ),
    (
        "stale-name",
        ("a.go", "package a\n// Wait blocks for maxDelay.\nfunc Wait(maxDelay int) { sleep(maxDelay) }\n"),
        ("(maxDelay", "(limit"),
        "for limit.",
    ),
    ("stale-name", ("a.rs", "/// Skips `n` items.\nfn skip(n: u8) { go(n) }\n"), ("(n", "(count"), "Skips `count`"),
    (
        "stale-name",
        ("a.ts", "/** Calls {@link loadAll}. */\nfunction a() { b(); }\nfunction loadAll() { read(); }\n"),
        ("n loadAll", "n readAll"),
        "{@link readAll}",
    ),
    (
        "stale-value",
        build_java("Waits 30 seconds.", "void pause() { sleep(30); }"),
        ("(30)", "(60)"),
        "Waits 60 seconds",
    ),
    (
        "stale-value",
        build_java("Waits 30 seconds.", "void pause() { sleep(30000); }"),
        ("(30000)", "(60000)"),
        "Waits 60 seconds",
    ),
    ("stale-value", build_java("Returns -1 if absent.", "int find() { return -1; }"), ("n -1", "n 0"), "Returns 0 if"),
    ("stale-value", build_python("f(tries=3)", "Run, 3 times by default.", "go(tries)"), ("=3", "=5"), "5 times"),
    (
        "stale-value",
        build_python("f(a)", "Do.\n\n    Raises:\n        KeyError: Always.\n    ", "raise KeyError(a)"),
        ("raise KeyE", "raise ValueE"),
        "ValueError: A",
    ),
]
CORRECT_COMMENTS = [
    build_java("InvS3 - the third box, inverted.", "void Ib3(int a) { mix(a); }"),
    build_python("f(a)", "Do.\n\n    @param a: One.\n    @returntype: C{int}\n    ", "return g(a)"),
    build_java(
        "Specifies the margin.", "int getMargin() { return m; }\n/** Specifies the margin. */\nvoid setMargin(int m);"
    ),
    build_java("Adds a deletion to the batch.", "void delete(Key key) { batch.append(tombstone(key)); }"),
    build_java("Returns the buffer to the pool.", "void clear() { pool.put(buffer); }"),
    build_java("Returns a set view of the entries.", "Set<E> entrySet() { return entries; }"),
    build_java("Called when a listener is added.", "void removed(Listener l) { log(l); }"),
    build_java("Unregisters the message.", "void UnRegisterMessage(String name) { messages.remove(name); }"),
    build_java("Enables or disables the cache.", "void disableCache(boolean off) { on = !off; }"),
    build_java("Removes all of the objects.", "void clear() { objects.clear(); }"),
    build_java("Add el elemento de la lista.", "void remove(T item) { items.remove(item); }"),
    (
        "a.go",
        "package a\n// ReadAt writes the data at off into p.\n"
        "func (f *F) ReadAt(p []byte, off int) int { return copy(p, f.data[off:]) }\n",
    ),
    build_python("f(a, **options)", "Do.\n\n    Args:\n        a: One.\n        colour: Two.\n    ", "g(a, options)"),
    build_python("clamp(x, low)", "Keep it above the minimum.", "return max(x, low)"),
]


def assert_single_finding(rule, path, before, after, expected_text):
    (finding,) = review_text(path, before, after)
    assert finding.rule == rule
    if expected_text is None:
        assert finding.fix is None
    else:
        text = fixes.apply_fixes(Source(path, after.encode()), [finding.fix]).data.decode()
        assert expected_text in text
        assert review_text(path, before, text) == ()


@pytest.mark.parametrize(("rule", "file", "expected_text"), INCORRECT_COMMENTS, ids=format_case_id)
def test_incorrect_comment_is_reported(rule, file, expected_text):
    assert_single_finding(rule, file[0], None, file[1], expected_text)


@pytest.mark.parametrize(("rule", "file", "change", "expected_text"), INVALIDATING_CHANGES, ids=format_case_id)
def test_comment_invalidated_by_change_is_reported(rule, file, change, expected_text):
    path, before = file
    assert review_text(path, None, before) == ()
    assert_single_finding(rule, path, before, before.replace(*change), expected_text)


@pytest.mark.parametrize("file", CORRECT_COMMENTS, ids=format_case_id)
def test_correct_comment_has_no_findings(file):
    assert review_text(file[0], None, file[1]) == ()


@pytest.mark.parametrize(
    ("file", "change"),
    [
        (build_java("Writes a 16-bit value.", "void write(UInt16 value) { out.put(value); }"), ("UInt16", "ushort")),
        (build_java("Writes a 16-bit value.", "void write(UInt16 value) { out.put(value); }"), ("UInt16", "Port")),
        (
            build_java("Writes a {@code UInt16}.", "void write(UInt16 value) { out.put(value); }"),
            ("(UInt16", "(ushort"),
        ),
        (build_java("Writes a {@link Character}.", "void write(Character c) { out.put(c); }"), ("(Character", "(char")),
        (build_java("Writes a {@code Boolean}.", "void write(Boolean on) { out.put(on); }"), ("(Boolean", "(bool")),
        (build_java("Writes an {@code int32}.", "void write(int32 n) { out.put(n); }"), ("(int32", "(int")),
        (build_java("Writes a {@code long}.", "void write(long n) { out.put(n); }"), ("(long", "(Int64")),
        (build_java("Writes a 64-bit value.", "void write(uint64 value) { out.put(value); }"), ("uint64", "uint")),
        (build_java("Falls back on `db/steps`.", 'Path folder() { return or(named, "db/steps"); }'), ('"db', '"./db')),
    ],
    ids=format_case_id,
)
def test_equivalent_spelling_has_no_findings(file, change):
    assert review_text(*file, file[1].replace(*change)) == ()


def test_export_is_not_opposed_to_get():
    assert not are_opposed("export", "get")
    assert are_opposed("export", "import")


def test_custom_exception_may_subclass_documented_exception():
    path, before = build_python("f(a)", "Do.\n\n    Raises:\n        ValueError: Always.\n    ", "raise ValueError(a)")
    assert review_text(path, before, before.replace("raise ValueError", "raise ConfigError")) == ()
