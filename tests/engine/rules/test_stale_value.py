"""`stale-value` reports and edits a value only where it is stated of the symbol that has it."""

import random
import time

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.fixes import apply_fixes
from engine.index.memory_repository import MemoryRepository
from engine.rules.stale_value import changed_values, ownership
from engine.types.source import Source
from tests.support.in_memory import UnavailableGenerator


def create_sources(texts):
    return [Source(path, text.encode()) for path, text in texts.items()]


def review_texts(old_texts, new_texts):
    changed_paths = [path for path in new_texts if new_texts[path] != old_texts[path]]
    old, new = (create_sources({path: texts[path] for path in changed_paths}) for texts in (old_texts, new_texts))
    repository = MemoryRepository(create_sources(new_texts))
    return api.review_change(old, new, repository, ModelStore(), UnavailableGenerator(), frozenset(["missing-doc"]))


def fill(templates, code_value, stated_value):
    """Write `code_value` for each `§`, and `stated_value` for each `¶`."""
    return {path: text.replace("§", code_value).replace("¶", stated_value) for path, text in templates.items()}


def apply_findings(texts, findings):
    fixes = {path: [finding.fix for finding in findings if finding.path == path and finding.fix] for path in texts}
    return {source.path: apply_fixes(source, fixes[source.path]).data.decode() for source in create_sources(texts)}


def review_edit(templates, old="30", new="45"):
    return review_texts(fill(templates, old, old), fill(templates, new, old))


def assert_review_fixes_only_marked_values(templates, old="30", new="45"):
    findings = review_edit(templates, old, new).findings
    assert all(finding.fix and finding.introduced for finding in findings)
    assert apply_findings(fill(templates, new, old), findings) == fill(templates, new, new)


def check_texts(texts):
    return api.check_files(create_sources(texts), ModelStore(), frozenset()).findings


def assert_check_fixes_only_marked_values(templates, check_name):
    assert check_texts(fill(templates, "45", "45")) == ()
    texts = fill(templates, "45", "30")
    findings = check_texts(texts)
    assert [finding.check for finding in findings] == [check_name]
    assert apply_findings(texts, findings) == fill(templates, "45", "45")


CLIENT = "class Client:\n    def __init__(self, pool_size=§, verbose=False):\n        self.connect(pool_size)\n"
OWN_SENTENCES = [
    "`pool_size` defaults to ¶, and each connection buffers 30 messages.",
    "At most 30 jobs wait for `pool_size` connections, which default to ¶.",
    "The default pool size is ¶, on each of 30 hosts.",
    "`Client.pool_size` is ¶ by default.",
    "The default value of `pool_size` is ¶.",
    "Raise `pool_size` (default: ¶) for over 30 users.",
    "- `pool_size`: how many sockets stay open, from 1 to 30. Default: ¶.",
    "| Option | Maximum | Default | Note |\n|---|---|---|---|\n| `pool_size` | 30 | ¶ | 30 is plenty |",
    "Option | Default\n---|---\n`queue_size` | 30\n`pool_size` | `¶`",
]
OTHER_SENTENCES = [
    "The proxy's `pool_size` defaults to 30.",
    "`urllib3.pool_size` defaults to 30.",
    "`proxy --pool-size` defaults to 30.",
    "`--pool-size` defaults to 30.",
    "`queue_size` is like `pool_size` and defaults to 30.",
    "`pool_size` does not limit `queue_size`, which defaults to 30.",
    "`pool_size` is passed to a proxy whose backlog defaults to 30.",
    "`pool_size` is a limit. In the proxy, the default is 30.",
    "Set `pool_size` to 30 for the default workload.",
    "`pool_size` previously defaulted to 30.",
    "The default queue size is 30.",
    "| Option | Maximum |\n|---|---|\n| `pool_size` | 30 |",
    "```text\npool_size defaults to 30\n```",
]


@pytest.mark.parametrize("seed", range(25))
def test_generated_page_is_edited_only_where_it_states_the_changed_default(seed):
    rng = random.Random(seed)
    blocks = rng.sample(OWN_SENTENCES, 4) + rng.sample(OTHER_SENTENCES, 6)
    rng.shuffle(blocks)
    page = "".join(rng.choice(["", "## Tuning\n\n", "Read on.\n\n"]) + f"{block}\n\n" for block in blocks)
    page = page.replace("\n", rng.choice(["\n", "\r\n"]))
    templates = {
        "alpha/pyproject.toml": '[project]\nname = "alpha"\n',
        "alpha/client.py": CLIENT,
        "alpha/README.md": page,
        "beta/pyproject.toml": '[project]\nname = "beta"\n',
        "beta/client.py": CLIENT.replace("§", "30"),
        "beta/README.md": page.replace("¶", "30"),
        "README.md": page.replace("¶", "30"),
    }
    assert_review_fixes_only_marked_values(templates, new=str(rng.randrange(31, 100)))


@pytest.mark.parametrize("sentence", OWN_SENTENCES)
def test_statement_of_the_changed_default_is_fixed(sentence):
    assert_review_fixes_only_marked_values({"client.py": CLIENT, "README.md": sentence})


@pytest.mark.parametrize("sentence", OTHER_SENTENCES)
def test_statement_of_another_value_is_not_reported(sentence):
    assert review_edit({"client.py": CLIENT, "README.md": sentence}).findings == ()


@pytest.mark.parametrize(
    "templates",
    [
        {
            "a.py": 'def read(max_rows=§):\n    """:param max_rows: Defaults to ¶."""\n\n'
            'def scan(max_rows=30):\n    """:param max_rows: Defaults to 30."""\n',
            "a.md": "## `read`\n\n`max_rows` defaults to ¶.\n\n## `scan`\n\n`max_rows` defaults to 30.\n\n"
            "## Limits\n\n`max_rows` defaults to 30.\n",
        },
        {
            "a.py": "def read(max_rows=§):\n    pass\n",
            "b.py": 'def load(**options):\n    """:param max_rows: Defaults to ¶."""\n    read(**options)\n\n'
            'def fetch(**options):\n    """:param max_rows: Defaults to 30."""\n    remote.get(**options)\n',
        },
        {
            "A.java": "class A { int queueLimit; A() { queueLimit = §; } }",
            "B.java": "class B {\n/** Defaults to 30. */\nint queueLimit;\n}",
        },
        {
            "py/pyproject.toml": "",
            "py/a.py": "def read(max_rows=§):\n    pass\n",
            "go/go.mod": "module example.com/rows\n",
            "go/a.go": "package rows\n\ntype Options struct{ MaxRows int }\n",
            "README.md": "`MaxRows` defaults to 30.",
        },
        {
            "pyproject.toml": '[project]\nname = "shelf"\n',
            "cli.py": 'parser.add_argument("--workers", default=§)\n',
            "a.md": "`shelf --workers` defaults to ¶.\n\n`gunicorn --workers` defaults to 30.\n\n"
            "In gunicorn, `--workers` defaults to 30.",
        },
        {
            "a.py": "def read(timeout=§, retries=2):\n    pass\n",
            "a.md": "| Name | Default | Maximum |\n|-|-|-|\n| `timeout` | ¶ | 30 |\n| `retries` | 2 | 30 |",
        },
        {
            "Limits.cs": "namespace App;\nclass Limits { public const int DefaultBatch = §; }",
            "Job.cs": "namespace App;\nclass Job {\n/// Defaults to ¶.\nint Rows { get; } = Limits.DefaultBatch;\n"
            "/// Defaults to 30.\nint Columns { get; } = Other.DefaultBatch;\n}",
        },
        {"a.js": "/** @param {number} [o.maxAge=¶] Defaults to ¶. */\nfunction f({ maxAge = § }) { go(maxAge); }"},
    ],
)
def test_only_the_owner_s_statement_is_fixed(templates):
    assert_review_fixes_only_marked_values(templates)


def test_one_word_label_without_context_is_reported_without_a_fix():
    page = "| Name | Default |\n|-|-|\n| `timeout` | 30 |\n\n`timeout` defaults to 30."
    (finding,) = review_edit({"a.py": "DEFAULT_TIMEOUT = §\n", "a.md": page}).findings
    assert (finding.line, finding.fix) == (3, None)


def test_value_stays_reported_with_its_key_after_its_line_is_edited():
    templates = {"a.py": "MAX_ROWS = §\n", "a.md": "`MAX_ROWS` defaults to ¶. Raise it wiht care."}
    old_texts, new_texts = fill(templates, "30", "30"), fill(templates, "45", "30")
    (unedited,) = review_texts(old_texts, new_texts).findings
    (edited,) = review_texts(old_texts, new_texts | {"a.md": new_texts["a.md"].replace("wiht", "with")}).findings
    assert edited.fingerprint_key == unedited.fingerprint_key


def test_statement_is_found_among_many_pages_that_have_the_name():
    pages = {f"guide{number}.md": "Raise `MAX_ROWS` from its default." for number in range(200)}
    assert_review_fixes_only_marked_values({"a.py": "MAX_ROWS = §\n", **pages, "z.md": "`MAX_ROWS` defaults to ¶."})


@pytest.mark.parametrize(
    ("module", "limit"), [(changed_values, "MAX_CHANGED_VALUES"), (ownership, "MAX_FILES_WITH_NAME")]
)
def test_reached_limit_is_reported(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    report = review_edit({"a.py": "MAX_ROWS = §\n", "a.md": "`MAX_ROWS` defaults to ¶."})
    assert report.findings == ()
    assert "stale-value" in report.incomplete_rules
    assert len([note for note in report.notes if note.startswith("stale-value")]) == 1


def test_cost_is_linear_in_the_number_of_changed_values():
    def measure_seconds(count):
        code = "".join(f"MAX_ROWS_{number} = §\n" for number in range(count))
        rows = "".join(f"| `MAX_ROWS_{number}` | ¶ |\n" for number in range(count))
        start = time.process_time()
        assert len(review_edit({"a.py": code, "a.md": f"| Name | Default |\n|-|-|\n{rows}"}).findings) == count
        return time.process_time() - start

    measure_seconds(10)
    assert measure_seconds(800) < 20 * measure_seconds(100)


OPTIONS = "export interface Options {\n  /** @default ¶ */\n  retries?: number;\n}\n"
IMPORT = "import type { Options } from './options';\n"


@pytest.mark.parametrize(
    "code",
    [
        "export function send({ url, retries = § }: Options) { post(url, retries); }",
        "export const send = ({\n  tls: { verify = true },\n  retries = §,\n}: Partial<Options> = {}) => retries;",
        "export function send(options: Options) {\n  const { retries = § } = options;\n  post(retries);\n}",
        "export function send(options?: Options) {\n  post(options?.retries ?? §);\n}",
        "const DEFAULTS: Required<Options> = {\n  retries: §,\n};",
        "const defaults = {\n  retries: §,\n} satisfies Options;",
        "const base = { retries: § };\nfunction send(options: Options) { post({ ...base, ...options }); }",
        "const defaults = { retries: § };\nfunction send(o: Options) { post(Object.assign({}, defaults, o)); }",
        "function send(options: Options) {\n  post({ retries: §, ...options });\n}",
        "const DEFAULT_TRIES = §;\nfunction send({ retries = DEFAULT_TRIES }: Options) { post(retries); }",
    ],
)
def test_option_s_default_is_compared_with_the_code_that_applies_it(code):
    templates = {"options.ts": OPTIONS, "send.ts": IMPORT + code}
    assert_check_fixes_only_marked_values(templates, "option-default")
    assert_review_fixes_only_marked_values(templates)


@pytest.mark.parametrize(
    "code",
    [
        IMPORT + "const aggressive: Options = { retries: 45 };",
        IMPORT + "function a({ retries = 45 }: Options) {}\nfunction b({ retries = 30 }: Options) {}",
        IMPORT + "function send({ proxy: { retries = 45 } }: Options) {}",
        IMPORT + "function send(options: Options, other: Limits) { const { retries = 45 } = other; }",
        "import type { Options } from 'got';\nfunction send({ retries = 45 }: Options) {}",
        "interface Options { retries: number }\nfunction send({ retries = 45 }: Options) {}",
    ],
)
def test_option_s_default_is_not_compared_with_another_value(code):
    assert check_texts({"options.ts": OPTIONS.replace("¶", "30"), "send.ts": code}) == ()


@pytest.mark.parametrize(
    ("path", "table"),
    [
        ("a.md", "| Option | Type | Default value |\n|-|-|-|\n| `pool_size` | `int \\| None` | `¶` |\n"),
        (
            "a.rst",
            "=============  =======\nOption         Default\n=============  =======\n"
            "``pool_size``  ¶\n=============  =======\n",
        ),
        (
            "a.rst",
            "+-----------+---------+\n| Option    | Default |\n+===========+=========+\n"
            "| pool_size | ¶      |\n+-----------+---------+\n",
        ),
        (
            "a.rst",
            ".. list-table::\n\n   * - Option\n     - Maximum\n     - Default\n"
            "   * - ``pool_size``\n     - 30\n     - ¶\n",
        ),
    ],
)
def test_options_table_is_compared_with_the_declared_default(path, table):
    templates = {"client.py": CLIENT, path: table}
    assert_check_fixes_only_marked_values(templates, "table-default")
    assert_review_fixes_only_marked_values(templates)


@pytest.mark.parametrize(
    ("page", "finding_count"),
    [
        ("## `read`\n\n| Name | Default |\n|-|-|\n| `timeout` | 30 |", 1),
        ("| Name | Default |\n|-|-|\n| `timeout` | 30 |\n| `retries` | 2 |", 1),
        ("## Proxy\n\n| Name | Default |\n|-|-|\n| `timeout` | 30 |", 0),
        ("## `read`\n\n| Name | Default |\n|-|-|\n| `timeout` | 30 on Windows |", 0),
        ("## `read`\n\n```\n| Name | Default |\n|-|-|\n| `timeout` | 30 |\n```", 0),
    ],
)
def test_table_with_one_word_names_needs_its_owner(page, finding_count):
    assert len(check_texts({"a.py": "def read(timeout=45, retries=2):\n    pass\n", "a.md": page})) == finding_count


def test_parameters_with_equal_stated_defaults_are_both_reported():
    code = 'def f(a=1, b=2):\n    """Run.\n\n    :param a: Defaults to 5.\n    :param b: Defaults to 5.\n    """\n'
    assert [finding.fingerprint_key for finding in check_texts({"a.py": code})] == ["5", "5:1"]


@pytest.mark.parametrize(
    ("tag", "old_body", "new_body", "expected_tag"),
    [
        (":return: the row", "return self.row", "self.read()", ""),
        (":return: the row. Hold the lock.", "return self.row", "self.read()", ":return: the row. Hold the lock."),
        (":raises KeyError: if absent", "raise KeyError(key)", "self.count = 0", ""),
    ],
)
def test_tag_of_a_removed_outcome_is_deleted_unless_it_says_more(tag, old_body, new_body, expected_tag):
    template = 'def load(self, key):\n    """Load it.\n\n    :param key: what to load\n{}    """\n    {}\n'
    old_texts, new_texts = ({"a.py": template.format(f"    {tag}\n", body)} for body in (old_body, new_body))
    (finding,) = review_texts(old_texts, new_texts).findings
    expected = template.format(expected_tag and f"    {expected_tag}\n", new_body)
    assert apply_findings(new_texts, [finding]) == {"a.py": expected}


def test_exception_that_a_callee_may_now_raise_is_not_reported():
    code = 'def wait(delay):\n    """:raises ValueError: if NaN"""\n§    return Timer(delay)\n'
    assert review_edit({"a.py": code}, "    if isnan(delay):\n        raise ValueError\n", "").findings == ()


def test_replaced_exception_is_fixed_only_where_the_function_raises_it():
    templates = {
        "a.py": "def find_row(key):\n    raise §(key)\n",
        "a.md": "`find_row()` raises `¶`.\n\n`Frame.find_row` raises `KeyError`.\n\n"
        "`find_row` wraps `dict.pop`, which raises `KeyError`.",
    }
    assert_review_fixes_only_marked_values(templates, "KeyError", "TypeError")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'def f(max_seconds, max_bytes=5):\n    """:param max_seconds: Defaults to 30."""\n'),
        ("a.py", 'def f(size=None, default_size=5):\n    """:param size: Defaults to 30."""\n'),
        ("A.java", "class A {\n/** Defaults to 30. */\nint maxSeconds;\nint maxBytes = 5;\n}"),
        ("a.js", "/** @param {number} [o.proxy.port=30] */\nfunction f({ port = 5, proxy }) { go(port, proxy); }"),
    ],
)
def test_similar_name_s_default_is_not_compared(path, code):
    assert [finding for finding in check_texts({path: code}) if finding.rule == "stale-value"] == []
