"""`stale-example` reports a call only if it resolves to this repository and matches no declaration."""

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.comments.example_code import MAX_EXAMPLE_LENGTH
from engine.index.memory_repository import MemoryRepository
from engine.index.symbol_table import RepositoryIndex
from engine.parsing.files import is_reviewed_path
from engine.pipeline import collection
from engine.rules.registry import RULES_BY_NAME
from engine.types.source import Source

PYTHON_POOL = """
class Base:
    def close(self): pass
class Pool(Base):
    def __init__(self, size, timeout=1): pass
    def acquire(self, count): pass
    def configure(self, **options): pass
    @inject
    def submit(self, session, task): pass
class Registry(dict): pass
def connect(host) -> Pool: pass
"""
JAVA_POOL = """package org.net.io;
public class Pool {
    public Pool(int size) {}
    public static Pool create() {}
    public void acquire(int count) {}
    public void acquire(int count, int timeout) {}
    public void log(String... lines) {}
}"""
CSHARP_POOL = """public class Pool { public int Size { get; set; } public void Acquire(int count, int timeout = 1) {} }
public static class Extensions { public static void Drain(this Pool pool) {} }"""
RUST_POOL = """pub struct Pool { pub size: u8 }
impl Pool { pub fn open(size: u8) -> Result<Self> {} pub fn acquire(&self, count: u8) {} }"""
NPM_MANIFEST = {"package.json": '{"name": "net-kit"}'}
# By the label of a code block: the repository's files, and the lines that start each example.
REPOSITORIES = {
    "python": ({"net/__init__.py": "from .pool import Pool, connect", "net/pool.py": PYTHON_POOL}, "import net"),
    "java": ({"org/net/io/Pool.java": JAVA_POOL}, ""),
    "cs": ({"Pool.cs": CSHARP_POOL}, "var pool = new Pool();"),
    "js": (
        NPM_MANIFEST | {"pool.js": "export class Pool { constructor(options) { use(options.size) } acquire(n) {} }"},
        "const { Pool } = require('net-kit');",
    ),
    "ts": (
        NPM_MANIFEST | {"pool.ts": "export class Pool { acquire(count: number, timeout?: number) {} }"},
        "import * as kit from 'net-kit';\nconst pool = new kit.Pool();",
    ),
    "go": (
        {
            "go.mod": "module example.org/netkit",
            "pool.go": "package netkit\ntype Pool struct { Size int }\nfunc Open(size int) (*Pool, error) {}",
            "acquire.go": "package netkit\nfunc (p *Pool) Acquire(count int, tags ...string) {}",
        },
        "pool, err := netkit.Open(1)",
    ),
    "rust": (
        {"Cargo.toml": '[package]\nname = "net-kit"', "src/lib.rs": RUST_POOL},
        "use net_kit::Pool;\nlet pool = Pool::open(1)?;",
    ),
    "cpp": ({"pool.hpp": "class Pool { public: void acquire(int count, int timeout = 1); };"}, "Pool pool;"),
    "c": ({"pool.h": "int net_pool_acquire(int count);\nint net_pool_log(char *format, ...);"}, ""),
}
# The label, the example, and the reported word, or None.
PAGE_CASES = [
    ("python", "net.open_pool(1)", "open_pool"),
    ("python", "from net.pool import Pool, Socket", "Socket"),
    ("python", "net.Pool(1, retries=2)", "retries"),
    ("python", "net.Pool(timeout=2)", None),
    ("python", "with net.Pool(1) as pool:\n    pool.drain()", None),
    ("python", "net.Pool(1, retries=2)  # before version 2.0", None),
    ("python", "pool = net.Pool(1)\npool.acquire(1, 2)", "acquire"),
    ("python", "net.connect('h').drain()", "drain"),
    ("python", "net.Pool(1).close()", None),
    ("python", "net.Pool(1).configure(retries=2)", None),
    ("python", "net.Pool(1).submit(task)", None),
    ("python", "net.Pool(...).acquire(*counts)", None),
    ("python", "net.Pool.acquire(pool, 1)", None),
    ("python", "net.pool.Registry().items()", None),
    ("python", "net.cfg", None),
    ("python", "import net_tls\nnet.Pool(1).secure()", None),
    ("java", "jobs.source(new Pool(1)\n.build();", None),
    ("python", "register(net.Pool())", None),
    ("python", "net.connect('h', 2).drain()", "connect"),
    ("python", "net.my_function()", None),
    ("python", "net.Pool(1, retries=2)  # raises TypeError", None),
    ("python", "from other import net\nnet.open_pool(1)", None),
    ("python", "pool = net.Pool(1)\npool = wrap(pool)\npool.drain()", None),
    ("python", "pool = net.Pool(1)\nfor pool in others:\n    pool.drain()", None),
    ("java", "Pool pool = lookup();\npool.drain();", "drain"),
    ("java", "Pool.create().acquire(1, 2, 3);", "acquire"),
    ("java", "import org.net.io.Socket;", "Socket"),
    ("java", "new Pool(1, 2);", "Pool"),
    ("java", "Pool.create().acquire(1, 2); Pool.create().log(); Pool.create().toString();", None),
    ("java", "import com.other.io.Pool;\nPool.drain();", None),
    ("java", "class Pool {}\nPool.drain();", None),
    ("java", "new Pool(1, ...);", None),
    ("java", "Pool.(client, path).thenAccept(done);", None),
    ("java", "Pool first = Pool.create()...\nSocket<A, B> second = open(1);\nsecond.drain();", None),
    ("java", "Pool.create().acquire();", "acquire"),
    ("cs", "pool.Acquire(1, retries: 2);", "retries"),
    ("cs", "pool.Release();", "Release"),
    ("cs", "var other = new Pool { Capacity = 1 };", "Capacity"),
    ("cs", "pool.Acquire(1); pool.Drain();", None),
    ("js", "new Pool().drain();", "drain"),
    ("js", "new Pool({ size: 1 }).acquire();", None),
    ("ts", "pool.acquire(1, 2, 3);", "acquire"),
    ("ts", "import { Socket } from 'net-kit';", "Socket"),
    ("ts", "pool.acquire(1); [1].map((pool) => pool.drain());", None),
    ("go", "netkit.Dial(1)", "Dial"),
    ("go", "pool.Drain()", "Drain"),
    ("go", "netkit.Open(1, 2)", "Open"),
    ("go", "other := &netkit.Pool{Capacity: 1}", "Capacity"),
    ("go", "pool.Acquire(1)\npool.Acquire(1, a, b)\nhttp.Dial()", None),
    ("rust", "assert!(pool.acquire(1, 2));", "acquire"),
    ("rust", "Pool::connect(1);", "connect"),
    ("rust", "use net_kit::Socket;", "Socket"),
    ("rust", "Pool::open(1).is_ok(); pool.clone(); Pool::acquire(&pool, 1);", None),
    ("cpp", "pool.drain();", "drain"),
    ("cpp", "Pool *other = make(); other->acquire(1, 2, 3);", "acquire"),
    ("cpp", "pool.acquire(1);", None),
    ("c", "int status = net_pool_acquire(1, 2);", "net_pool_acquire"),
    ("c", "net_pool_log(format, 1, 2); pthread_mutex_lock(&lock);", None),
]
COMMENTS = {
    "a.py": 'def scale(x):\n    """Scale.\n\n    Usage::\n\n        scale(1, 2)\n    """',
    "b.py": 'class A:\n  def scale(self, x):\n    """é\n\n    >>> a.scale(1,\n    ...   2)\n    3\n    """',
    "A.java": "class Size {\n/** <pre>{@code\n * Size.scale(1, 2);\n * }</pre> */\nstatic void scale(int x) {} }",
    "B.java": "class Size {\n/** <pre>scale(1, 2);</pre> */\nvoid scale(int x) {} }",
    "A.cs": "class Size {\n/// <example><code>\n/// Size.scale(1, 2);\n/// </code></example>\nvoid scale(int x) {} }",
    "a.js": "/**\n * @example\n * scale(1, 2);\n */\nfunction scale(x) {}",
    "a.go": "package a\n\n// Usage:\n//\n//\tscale(1, 2)\nfunc scale(x int) {}",
    "a.rs": "/// ```\n/// # let y = scale(1, 2);\n/// ```\nfn scale(x: u8) {}",
    "a.hpp": "class Size {\n/** @code\n * Size::scale(1, 2);\n * @endcode */\nstatic void scale(int x); };",
}


@pytest.fixture(autouse=True)
def select_rule(monkeypatch):
    monkeypatch.setattr(collection, "RULES", [RULES_BY_NAME["stale-example"]])


def list_reported_words(files):
    sources = [Source(path, f"{text}\n".encode()) for path, text in files.items()]
    index = RepositoryIndex(MemoryRepository(sources))
    reviewed_sources = [source for source in sources if is_reviewed_path(source.path)]
    findings = api.check_files(reviewed_sources, ModelStore(), frozenset(), index).findings
    return [finding.excerpt[slice(*finding.columns)] for finding in findings]


@pytest.mark.parametrize(("label", "code", "expected"), PAGE_CASES)
def test_page_example(label, code, expected):
    files, preamble = REPOSITORIES[label]
    page = f"```{label}\n{preamble}\n```\n\nThen:\n\n```{label}\n{code}\n```"
    assert list_reported_words(files | {"README.md": page}) == ([expected] if expected else [])


@pytest.mark.parametrize("path", COMMENTS)
def test_comment_example(path):
    assert list_reported_words({path: COMMENTS[path]}) == ["scale"]
    assert list_reported_words({path: COMMENTS[path].replace("(1,", "(")}) == []


def test_literal_block_has_the_primary_language():
    assert list_reported_words(REPOSITORIES["python"][0] | {"a.rst": "Run::\n\n    net.dial(1)"}) == ["dial"]


def test_example_that_calls_a_former_name_of_its_function():
    code = 'def wait_for_workers():\n    """Wait.\n\n    >>> wait_for_worker()\n    """\n    join()'
    assert list_reported_words({"a.py": code}) == ["wait_for_worker"]


@pytest.mark.parametrize(
    ("declarations", "call", "expected"),
    [
        (
            "/** Pads. */\nexport function pad(filler: string) { return (text: string) => text + filler }",
            "pad('.')",
            [],
        ),
        ("/** Pads. */\nexport const pad = (filler: string) => (text: string) => text + filler", "pad('.')", []),
        ("export const pad = (filler: string) => (text: string) => text + filler", "pad('.', 'a')", ["pad"]),
        ("export function pad(): A;\nexport function pad(a, b): A;\nexport function pad(a?) {}", "pad(1, 2)", []),
    ],
)
def test_call_of_a_factory_or_an_overload(declarations, call, expected):
    caller = f"/**\n * ```ts\n * import {{ pad }} from 'net-kit/text';\n * {call};\n * ```\n */\nexport class A {{}}"
    assert list_reported_words(NPM_MANIFEST | {"pad.ts": declarations, "a.ts": caller}) == expected


def test_name_that_a_package_may_reexport_is_not_reported():
    files = NPM_MANIFEST | {"README.md": "```js\nimport { dial } from 'net-kit';\n```"}
    assert list_reported_words(files | {"index.js": "export * from './sockets';"}) == ["dial"]
    assert list_reported_words(files | {"index.js": "export * from 'sockets';"}) == []


def test_oversized_example_is_not_parsed():
    page = "```python\n" + "net.dial(1)\n" * MAX_EXAMPLE_LENGTH + "```"
    assert list_reported_words(REPOSITORIES["python"][0] | {"README.md": page}) == []


def test_deeply_nested_example():
    page = "```python\nnet.dial(" + "a(\n" * 1000 + ")" * 1001 + ".b()" * 1000 + "\nnet.listen()\n```"
    assert "listen" in list_reported_words(REPOSITORIES["python"][0] | {"README.md": page})


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": 'def scale(x):\n    """Usage::\n\n        {% call scale(1, 2) %}\n    """'},
        {"README.md": "```java\nuse(Mode.NONE);\n```", "Pool.java": "public class Pool { public enum Mode { FAST } }"},
        {
            "package.json": '{"name": "kit"}',
            "kit.js": "/**\n * @example\n * new Kit.Pool();\n */\nexport class Kit {}",
            "pool.js": "export class Pool {}",
        },
        {"a.js": "/**\n * @example\n * dial({ keepAlive: 1 });\n */\nfunction dial(options) { tls.connect(options); }"},
        {
            "README.md": "```python\nimport net\nnet.core.dial()\n```",
            "net/__init__.py": "",
            ".gitmodules": '[submodule "core"]\n\tpath = net/core',
        },
        {
            "README.md": "```python\nimport net\nnet.session.save()\n```",
            "net/__init__.py": "",
            "net/hooks.py": "import net\nsetattr(net, 'session', 1)\nprint(net.session)",
        },
    ],
    ids=["template", "nested namesake", "package alias", "forwarded options", "submodule", "attribute set elsewhere"],
)
def test_name_that_may_be_declared_elsewhere_is_not_reported(files):
    assert list_reported_words(files) == []


@pytest.mark.parametrize(("separator", "expected"), [("Then:", ["drain"]), ("# Sockets", [])])
def test_variable_has_its_type_until_the_next_heading(separator, expected):
    page = f"```java\nPool source = lookup();\n```\n\n{separator}\n\n```java\nsource.drain();\n```"
    assert list_reported_words({"README.md": page, "org/net/io/Pool.java": JAVA_POOL}) == expected
