"""A change makes documentation false in other files."""

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.fixes import apply_fixes
from engine.index.memory_repository import MemoryRepository
from engine.judging.review import NO_JUDGE_NOTE
from engine.rules import impact
from engine.types.finding import Cause
from engine.types.source import Source
from tests.support.cli import review_text
from tests.support.in_memory import UnavailableGenerator


def create_sources(texts):
    return [Source(path, text.encode()) for path, text in texts.items()]


def review(old_texts, new_texts, unchanged_texts, repository_type=MemoryRepository):
    repository = repository_type(create_sources(new_texts | unchanged_texts))
    old, new = create_sources(old_texts), create_sources(new_texts)
    return api.review_change(old, new, repository, ModelStore(), UnavailableGenerator(), frozenset(["missing-doc"]))


def review_edit(path, template, old, new, unchanged_texts):
    """Review the change of each `§` in `template` from `old` to `new`."""
    return review({path: template.replace("§", old)}, {path: template.replace("§", new)}, unchanged_texts).findings


def get_fixed_text(path, text, findings):
    fixes = [finding.fix for finding in findings if finding.path == path and finding.fix]
    return apply_fixes(Source(path, text.encode()), fixes).data.decode()


@pytest.mark.parametrize(
    ("path", "code", "old", "new", "other_path", "documentation"),
    [
        ("A.java", "class § extends Error {}", "QuotaError", "LimitError", "B.java", "/** @throws § */\nclass B {}"),
        ("a.py", "def §(path):\n    return path", "load_rows", "read_rows", "b.py", '"""See :func:`§`."""'),
        ("a.js", "export const § = 3;", "MAX_TRIES", "MAX_RETRIES", "b.js", "// Stops at §.\nrun();"),
        ("a.ts", "interface A { §: 1 }\nfunction f(a: A) {}", "maxAge", "maxAges", "a.md", "```ts\nf({ §: 1 });\n```"),
        ("a.go", "package a\ntype § struct{}", "RowSet", "RowBatch", "b.go", "// Package a has [§].\npackage a"),
        ("a.rs", "pub enum A { §, Slow }", "Fast", "Faster", "b.rs", "/// Uses [`A::§`].\npub struct B;"),
        ("a.h", "#define § 4\n", "BUF_LEN", "BUFFER_LEN", "b.c", "int size; /**< At most §. */"),
        ("a.cpp", "class A { void §(); };", "flushAll", "flushEach", "a.rst", "Call ``A::§()``."),
        ("A.cs", "class A { int § { get; } }", "Size", "Sizes", "B.cs", '/// <see cref="A.§"/>\nclass B {}'),
        ("a.py", "def fetch(url, §=1):\n    return §", "tries", "retries", "a.md", "```py\nfetch(u, §=2)\n```"),
        ("a.js", "function f(opts) { go(opts.§); }", "useCache", "memoize", "a.md", "Set `§`."),
        ("a.js", "function f({ § }) { go(§); }", "strict", "pedantic", "a.md", "```js\nf({ §: true })\n```"),
        ("a.c", 'struct option o[] = {\n{"§", no_argument, 0, 1},\n};', "dry-run", "simulate", "a.md", "Use `--§`."),
        ("a.py", 'HOME = os.getenv("§")', "APP_HOME", "APP_ROOT", "a.md", "Set `§`, or export §=/srv."),
        ("a.go", 'package a\nvar v = flag.Bool("§", true, "")', "chatty", "verbose", "a.md", "- `--§`: logs more."),
        ("A.java", 'class A { int n = get("§"); }', "pool.size", "pool.max.size", "a.md", "| `§` | Threads |"),
    ],
)
def test_rename_is_fixed_in_another_file(path, code, old, new, other_path, documentation):
    text = documentation.replace("§", old)
    (finding,) = review_edit(path, code, old, new, {other_path: text})
    assert (finding.rule, finding.path, finding.cause.path) == ("stale-name", other_path, path)
    assert get_fixed_text(other_path, text, [finding]) == documentation.replace("§", new)


def test_each_line_has_one_finding_with_its_own_fingerprint():
    page = "`open_db` calls `open_db`.\n\nUse `open_db`.\n\nUse `open_db`.\n"
    arguments = "a.py", "import os\n\ndef §(path):\n    return path", "open_db", "open_store"
    findings = review_edit(*arguments, {"a.md": page})
    assert get_fixed_text("a.md", page, findings) == page.replace("open_db", "open_store")
    assert {finding.cause for finding in findings} == {Cause("a.py", 3, "renames `open_db` to `open_store`")}
    keys = [finding.fingerprint_key for finding in findings]
    assert len(set(keys)) == len(keys) == 3
    assert [finding.fingerprint_key for finding in review_edit(*arguments, {"a.md": f"# Title\n\n{page}"})] == keys


def test_removal_has_no_fix_and_its_cause_is_the_following_line():
    old, new = "def drop_all():\n    pass\n\nSIZE = 1\n", "SIZE = 1\n"
    (finding,) = review({"a.py": old}, {"a.py": new}, {"a.md": "Call `drop_all`."}).findings
    assert (finding.fix, finding.cause) == (None, Cause("a.py", 1, "removes `drop_all`"))


def test_option_derived_from_a_field_is_fixed():
    code = "struct Args {\n#[arg(long)]\n§: String }"
    (finding,) = review_edit("a.rs", code, "out_dir", "output_dir", {"a.md": "Pass `--out-dir`."})
    assert finding.fix.text == "Pass `--output-dir`."


def test_changed_constant_is_fixed_on_its_setter():
    code = """class Pool {
        static final int DEFAULT_THREADS = §;
        int count = DEFAULT_THREADS;
        /** Resizes the pool. The default value is ¶. */
        void resize(int size) { this.count = size; }
        /** Splits the work into 8 parts. */
        void split() { work.split(); }
    }"""
    old_docs = code.replace("¶", "8")
    findings = review_edit("Pool.java", old_docs, "8", "16", {})
    expected = code.replace("¶", "16").replace("§", "16")
    assert get_fixed_text("Pool.java", old_docs.replace("§", "16"), findings) == expected


def test_moved_module_is_fixed():
    code = "def parse(text):\n    return text.split()\n"
    (finding,) = review({"app/util.py": code}, {"app/text.py": code}, {"a.md": "See `app.util.parse`."}).findings
    assert finding.fix.text == "See `app.text.parse`."


def test_member_whose_name_survives_is_stale_only_where_tied_to_its_owner():
    others = {
        "Socket.java": "class Socket { void close() {} }",
        "Sub.java": "/** Overrides {@link #close()}. */\nclass Sub extends Pool {}",
        "a.md": "Call `Pool.close()`.\n\nCall `Socket.close()`.\n\nCall `close()`, and close the lid.",
    }
    code = "class Pool {\n/** Ends it. */\nvoid §() { idle.clear(); } }"
    findings = review_edit("Pool.java", code, "close", "shutdown", others)
    assert sorted((finding.path, finding.line) for finding in findings) == [("Sub.java", 1), ("a.md", 1)]


@pytest.mark.parametrize(
    ("old", "new", "path", "text"),
    [
        ("load_rows", "read_rows", "a.md", "This was formerly `load_rows`."),
        ("load_rows", "read_rows", "CHANGELOG.md", "Added `load_rows`."),
        ("load_rows", "read_rows", "a.md", "See https://example.com/load_rows or `Frame.load_rows`."),
        ("load_rows", "read_rows", "b.py", '"""See `load_rows`."""\nfrom a import read_rows as load_rows'),
        ("load", "loads", "a.md", "We load the rows, and load-test them."),
    ],
)
def test_past_external_and_english_mentions_are_ignored(old, new, path, text):
    assert review_edit("a.py", "def §(path):\n    return path", old, new, {path: text}) == ()


POOL = "class Pool {\nstatic final long DEFAULT_IDLE_TIMEOUT = §;\nlong idle = DEFAULT_IDLE_TIMEOUT; }"


@pytest.mark.parametrize(
    ("path", "code", "values", "other_path", "documentation", "stated_values"),
    [
        ("Pool.java", POOL, ("30_000", "45_000"), "a.md", "`idleTimeout` defaults to § seconds.", ("30", "45")),
        (
            "Pool.java",
            POOL,
            ("1 << 9", "1 << 10"),
            "a.md",
            "| Key | Default |\n|-|-|\n| `idle-timeout` | § |",
            ("512", "1024"),
        ),
        (
            "Pool.java",
            POOL,
            ("Duration.ofSeconds(30)", "Duration.ofMinutes(2)"),
            "Builder.java",
            "class Builder {\n/** The default value is § ms. */\nvoid setIdleTimeout(long t) { use(t); } }",
            ("30000", "120000"),
        ),
        (
            "a.go",
            "package a\nfunc Defaults() Options { return Options{\nDialTimeout: § * time.Second,\n} }",
            ("5", "8"),
            "b.go",
            "package a\ntype Options struct {\n// Default is §s.\nDialTimeout time.Duration\n}",
            ("5", "8"),
        ),
        ("a.py", "def get(max_hops=§): pass", ("3", "6"), "a.rst", "max_hops\n--------\n\nDefault: §", ("3", "6")),
        (
            "a.py",
            'p.add_argument(\n"--log-level",\ndefault="§")',
            ("info", "warn"),
            "a.md",
            "- `--log-level`: the level. Default `§`.",
            ("info", "warn"),
        ),
        (
            "a.js",
            "const defaults = { keepAlive: § };",
            ("true", "false"),
            "a.md",
            "`keepAlive` (default: §)",
            ("true", "false"),
        ),
        ("a.ts", "const age = options.maxAge ?? §;", ("60", "90"), "a.md", "## maxAge\n\nDefaults to §.", ("60", "90")),
        ("a.rs", "const MAX_FRAME: usize = § * 1024;", ("16", "64"), "b.rs", "//! `MAX_FRAME` is § KiB.", ("16", "64")),
        ("a.h", "#define MAX_PEERS §\n", ("12", "24"), "b.c", "/* MAX_PEERS (§) slots. */\nint n;", ("12", "24")),
        (
            "a.cpp",
            "auto kPollDelay = §;",
            ("250ms", "1500ms"),
            "a.md",
            "The default poll delay is § ms.",
            ("250", "1500"),
        ),
        (
            "A.cs",
            "class A { int MaxRows { get; } = §; }",
            ("50", "75"),
            "a.md",
            "`MaxRows` is § by default.",
            ("50", "75"),
        ),
        (
            "A.java",
            "class A { long idleLimit; Duration get() { return Duration.§(idleLimit); } }",
            ("ofSeconds", "ofMillis"),
            "a.md",
            "`idleLimit` is in §.",
            ("seconds", "milliseconds"),
        ),
        (
            "a.py",
            "def find_row(key):\n    raise §(key)",
            ("KeyError", "TypeError"),
            "a.md",
            "`find_row` raises `§`.",
            ("KeyError", "TypeError"),
        ),
    ],
)
def test_changed_value_is_fixed_in_another_file(path, code, values, other_path, documentation, stated_values):
    old_text, new_text = (documentation.replace("§", value) for value in stated_values)
    (finding,) = review_edit(path, code, *values, {other_path: old_text})
    assert (finding.rule, finding.cause.path) == ("stale-value", path)
    assert get_fixed_text(other_path, old_text, [finding]) == new_text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "`readTimeout` defaults to 30 seconds."),
        ("a.md", "`idleTimeout` previously defaulted to 30 seconds."),
        ("a.md", "Set `idleTimeout` to 30 seconds for slow disks."),
        ("Cache.java", "class Cache {\n/** Defaults to 30 seconds. */\nlong idleTimeout = 30_000; }"),
    ],
)
def test_same_number_about_something_else_is_ignored(path, text):
    code = "class Pool { long idleTimeout = §; }"
    assert review_edit("Pool.java", code, "30_000", "45_000", {path: text}) == ()


@pytest.mark.parametrize(
    ("code", "old", "new", "expected"),
    [
        ("def run():\n    # Wait 5 seconds.\n    time.sleep(§)", "5", "9", "# Wait 9 seconds."),
        ("def run():\n    limit = §  # At most 20 rows.", "20", "40", "limit = 40  # At most 40 rows."),
        ("def run():\n    # Reset row_count.\n    § = 0", "row_count", "row_total", "# Reset row_total."),
    ],
)
def test_inline_comment_beside_changed_code_is_fixed(code, old, new, expected):
    (finding,) = review_edit("a.py", code, old, new, {})
    assert (finding.kind, finding.fix.text.strip(), finding.cause) == ("inline", expected, None)


@pytest.mark.parametrize(
    ("path", "code", "true_value", "false_value"),
    [
        ("A.java", "class A {\n/** Defaults to § seconds. */\nlong waitMillis = 30_000; }", "30", "10"),
        ("A.java", "class A { int n = 8;\n/** Default is §. */\nint getN() { return n; } }", "8", "4"),
        ("A.cs", "class A {\n/// Default is <c>§</c>.\nbool Trim { get; } = true; }", "true", "false"),
        ("a.ts", "class A {\n/** @default § */\nsize = 1 << 4; }", "16", "8"),
        ("a.go", "package a\n// The default is § minutes.\nconst DefaultTTL = 180 * time.Second", "3", "5"),
        ("a.py", "class A:\n    #: Defaults to §.\n    depth: int = field(default=7)", "7", "9"),
    ],
)
def test_check_compares_stated_default_with_initializer(path, code, true_value, false_value):
    true_text, false_text = (code.replace("§", value) for value in (true_value, false_value))
    assert review_text(path, None, true_text) == ()
    assert get_fixed_text(path, false_text, review_text(path, None, false_text)) == true_text


@pytest.mark.parametrize(
    "members",
    [
        "/** Defaults to 10. */\nint size = -1;",
        "/** Defaults to 10. */\nint size = 5;\nA() { size = 10; }",
        "/** Defaults to 10 on servers. */\nint size = 5;",
        "/** The default port is 80. */\nint size = 5;",
    ],
)
def test_check_abstains_if_initializer_may_not_be_the_default(members):
    assert review_text("A.java", None, f"class A {{\n{members}\n}}") == ()


def test_change_without_removed_name_or_changed_value_does_not_load_index():
    class UnindexedRepository(MemoryRepository):
        @property
        def words_by_path(self):
            pytest.fail("the index was loaded")

    old = 'def add(a, b):\n    """Add the numbers."""\n    return a + b\n'
    new = old.replace("a + b", "b + a") + "\nLIMIT = 3\n"
    old_source, new_source = Source("a.py", old.encode()), Source("a.py", new.encode())
    repository = UnindexedRepository([new_source, Source("a.md", b"`add`")])
    # Retrieval for `wrong-claim` always reads the index.
    disabled_rules = frozenset(["missing-doc", "wrong-claim"])
    report = api.review_change(
        [old_source], [new_source], repository, ModelStore(), UnavailableGenerator(), disabled_rules
    )
    assert report.findings == ()


def test_reached_limit_is_reported(monkeypatch):
    monkeypatch.setattr(impact, "MAX_PARSED_FILES", 2)
    pages = {f"{number}.md": "See `OLD_SIZE`." for number in range(4)}
    report = review({"a.py": "OLD_SIZE = 1"}, {"a.py": ""}, pages)
    # Without a judge, `wrong-claim` is incomplete too, and has its own note.
    assert (len(report.findings), report.incomplete_rules) == (2, {"stale-name", "wrong-claim"})
    assert len(set(report.notes) - {NO_JUDGE_NOTE}) == 1


def test_type_renamed_in_one_file_does_not_move_a_namesake_s_members():
    renamed = "/** Options. */\nclass Config { int size; }"
    namesake = "class Config {\n  int depth;\n}\n"
    old = {"a/Config.java": renamed, "b/Config.java": namesake}
    new = {"a/Config.java": renamed.replace("Config", "Configs"), "b/Config.java": namesake + "class Other {}"}
    findings = review(old, new, {"b/User.java": "/** Reads {@link Config#depth}. */\nclass User {}"}).findings
    assert [finding.message for finding in findings if "moves" in finding.message] == []


@pytest.mark.parametrize(
    ("path", "code", "old", "new", "other_path", "text"),
    [
        ("a.py", "def fetch(§):\n    return §", "max_tries", "max_attempts", "a.md", "```py\nmax_tries = 3\n```"),
        ("a.go", "package a\nfunc §() {}", "Frames", "frames", "b.go", "package a\n// Sends the Frames in order.\n"),
        ("a.js", "/** @type {Table['rows']} */\nconst § = [];\nuse(§);", "rows", "tableRows", "a.md", ""),
        ("a.py", "def §(path):\n    return path", "load_rows", "read_rows", "docs/pep-012.md", "Add `load_rows()`."),
        ("a.c", "§", "int is_ready(void) { return 1; }", "", "b.c", "void f() {\n  // if (is_ready())\n  go();\n}"),
    ],
)
def test_unrelated_use_of_a_changed_name_is_not_reported(path, code, old, new, other_path, text):
    assert review_edit(path, code, old, new, {other_path: text}) == ()


METHOD = "class Pool:\n    def §(self, size):\n        self.idle.clear()\n"
OTHER_METHOD = {"socket.py": "class Socket:\n    def drain(self):\n        pass\n"}
LOCAL_VARIABLE = {"pump.py": "def run():\n    drain = 1\n    return drain\n"}
FLAGS = "bitflags! {\n    pub struct Mode: u8 {\n        /// Reads.\n        const § = 1;\n    }\n}\n"


@pytest.mark.parametrize(
    ("path", "code", "names", "other_path", "documentation", "other_texts"),
    [
        (
            "A.java",
            "class A { void §() { send(); } }",
            ("flushAll", "flushEach"),
            "B.java",
            "/** @deprecated use {@link A#§()} */\nclass B {}",
            {},
        ),
        ("a.py", METHOD, ("drain_all", "drain_each"), "a.md", "It is deprecated in favor of `§`.", {}),
        ("a.rs", '#[cfg(feature = "§")]\nmod a;', ("io-beta", "io-rc"), "b.rs", '/// Needs `"§"`.\nstruct B;', {}),
        ("a.rs", FLAGS, ("READ", "READABLE"), "b.rs", "/// Needs [`Mode::§`].\npub struct B;", {}),
        ("a.py", METHOD, ("drain", "drain_all"), "a.md", "```py\np = Pool()\np.§(1)\n```", OTHER_METHOD),
        ("a.py", METHOD, ("drain", "drain_all"), "a.md", "```py\nPool().§(1)\n```", LOCAL_VARIABLE),
        ("a.py", "def §(size):\n    return size", ("drain", "drain_all"), "a.md", "Call `a.§()`.", LOCAL_VARIABLE),
        (
            "net/a.go",
            "package net\ntype § interface { Dial() }",
            ("Dialer", "TCPDialer"),
            "net/b.go",
            "package net\n// The type implements `§`.\ntype plain struct{}",
            {"web/a.go": "package web\ntype Dialer struct{}"},
        ),
    ],
)
def test_rename_is_fixed_where_context_identifies_the_name(path, code, names, other_path, documentation, other_texts):
    text = documentation.replace("§", names[0])
    findings = review_edit(path, code, *names, {other_path: text, **other_texts})
    assert get_fixed_text(other_path, text, findings) == documentation.replace("§", names[1])


@pytest.mark.parametrize(
    ("path", "code", "names", "other_texts"),
    [
        (
            "a.py",
            METHOD,
            ("drain", "drain_all"),
            {"a.md": "```py\np = Pool()\np = Socket()\np.drain()\n```"} | OTHER_METHOD,
        ),
        ("a.rs", "pub enum § { Flat }", ("Extent", "Extents"), {"b.rs": "/// Takes an `Extents`.\npub struct B;"}),
        ("a.py", "class §: pass", ("Names", "Name"), {"b.py": "# Sends a Stream Names List request.\nsend()"}),
        ("a.rs", "pub fn §() { run() }", ("fan_out", "fan_all"), {"b.rs": "/// See `a::fan_out::Raw`.\nstruct B;"}),
        ("a.py", 'BACKEND_KEY = "§"', ("PyTk5", "PyTk6"), {"a.md": "Other editors are built on PyTk5."}),
        (
            "a.js",
            "function main() {\n  const § = read();\n  show(§);\n}",
            ("formBytes", "formData"),
            {"a.md": "```js\nconst formBytes = load();\nshow(formBytes);\n```"},
        ),
    ],
)
def test_namesake_of_a_renamed_name_is_not_reported(path, code, names, other_texts):
    assert review_edit(path, code, *names, other_texts) == ()


@pytest.mark.parametrize(("text", "finding_count"), [("It speaks WebSocket.", 0), ("Create a `WebSocket`.", 1)])
def test_removed_type_is_reported_only_as_code(text, finding_count):
    findings = review({"a.py": "class WebSocket: pass\nA = 1\n"}, {"a.py": "A = 1\n"}, {"a.md": text}).findings
    assert len(findings) == finding_count


def test_code_that_moves_to_a_submodule_is_not_removed():
    other_texts = {".gitmodules": '[submodule "net"]\n\tpath = net\n', "a.md": "Call `open_pool()`."}
    assert review({"net/a.py": "def open_pool():\n    pass\n"}, {}, other_texts).findings == ()


@pytest.mark.parametrize(
    ("comment", "types", "declarations", "finding_count"),
    [
        ("@returns a {@link Cursor}", ("Cursor", "Pager"), "class Cursor {}\ntype Pager = Cursor;", 0),
        ("@returns a {@link Cursor}", ("Cursor", "Pager"), "class Cursor {}\nclass Pager extends Cursor {}", 0),
        ("@returns a {@link Cursor}", ("Cursor", "Pager"), "class Cursor {}\nclass Pager {}", 1),
    ],
)
def test_former_type_still_describes_its_alias_or_subtype(comment, types, declarations, finding_count):
    code = f"/** {comment} */\nfunction getAll(): § {{ return load(); }}"
    findings = review_edit("a.ts", code, *types, {"types.ts": declarations})
    assert [finding.rule for finding in findings].count("stale-name") == finding_count


def test_concept_outlives_its_type():
    code = "package a\n\n§\n// Add adds a feature to the list.\nfunc Add(f ¶) { put(f) }\n"
    old = code.replace("§", "type Feature string\n").replace("¶", "Feature")
    assert review({"a.go": old}, {"a.go": code.replace("§", "").replace("¶", "string")}, {}).findings == ()


def test_type_that_the_function_still_uses_indirectly_is_not_reported():
    code = "class A {\n/** Sends it. The {@link Codec} encodes it first. */\nvoid send(§) { out.flush(); } }"
    assert review_edit("A.java", code, "Codec codec", "", {"Codec.java": "class Codec {}"}) == ()


def test_key_that_outlives_the_field_of_its_name_is_current():
    pages = {"a.md": "Set `autopurge.purgeInterval`.", "b.md": "Read `Cleaner.purgeInterval`."}
    config = {"Config.java": 'class Config { void load() { read("autopurge.purgeInterval"); } }'}
    findings = review_edit("Cleaner.java", "class Cleaner { int §; }", "purgeInterval", "purgeMillis", pages | config)
    assert [finding.path for finding in findings] == ["b.md"]


def test_english_word_outlives_the_type_of_its_name():
    pages = {
        "a.md": "Assumes that Earth is a sphere.",
        "b.md": "Create a `geo.Earth`.",
        "DECISIONS.md": "Keep `Earth`.",
    }
    findings = review_edit("geo.js", "export class § {}", "Earth", "EarthModel", pages)
    assert [finding.path for finding in findings] == ["b.md"]
