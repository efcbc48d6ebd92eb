"""`dead-reference` reports a name only with evidence that it belongs to the repository."""

import pytest

from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.memory_repository import MemoryRepository
from engine.index.symbol_table import RepositoryIndex
from engine.types.source import Source

JAVA_POOL = {"net/Pool.java": "package net; public class Pool extends Base { void open(int size) {} }"}
JAVA_BASE = {"net/Base.java": "package net; public class Base { void closeAll() {} }"}
JAVA = JAVA_POOL | JAVA_BASE
PYTHON = {"net/__init__.py": "", "net/pool.py": "class Pool:\n    def close_all(self):\n        pass\n"}
C = {"net.h": "int net_pool_get_size(void);\n"}

# The documenting file, its text, the other files, and the dead name.
DEAD = {
    "javadoc member": ("U.java", "/** See {@link Pool#drain}. */ class U { void drain() {} }", JAVA, "drain"),
    "javadoc overload": ("U.java", "/** See {@link Pool#open(int, int)}. */ class U {}", JAVA, "open"),
    "sphinx role": ("u.py", '"""See :meth:`net.pool.Pool.close_every`."""', PYTHON, "close_every"),
    "sphinx module": ("guide.rst", "See :func:`net.pool.make_pool`.", PYTHON, "make_pool"),
    "markdown call": ("README.md", "Call `Pool.drain()` first.", PYTHON, "drain"),
    "misspelled plain name": ("u.c", "int u; // Set by net_pool_get_szie.\n", C, "net_pool_get_szie"),
    "misspelled on a page": ("README.md", "Call `pool.clsoe_all` last.", PYTHON, "clsoe_all"),
    "wrong class": ("u.py", '"""See :meth:`Pool.send`."""', PYTHON | {"net/io.py": "def send(): pass"}, "send"),
    "c call": ("u.c", "/** Precedes net_pool_get_length(). */\nint u;\n", C, "net_pool_get_length"),
    "cpp member": ("u.cpp", "/// Precedes Pool::Open().\nint u;\n", {"p.hpp": "class Pool { void open(); };"}, "Open"),
    "rustdoc": ("p.rs", "struct P;\nimpl P {\n/// See [`Self::drain`].\nfn open() {}\n}\n", {}, "drain"),
    "cref": ("U.cs", '/// <see cref="Pool.Drain"/>\nclass U {}', {"P.cs": "class Pool { void Open() {} }"}, "Drain"),
    "file-scoped namespace": (
        "U.cs",
        'namespace Net.Io;\n/// <see cref="Net.Io.Pool.Drain"/>\nclass U {}',
        {"P.cs": "namespace Net.Io;\nclass Pool { void Open() {} }"},
        "Drain",
    ),
    "go package of the module": (
        "u/u.go",
        'package u\n\nimport "a.io/net/pool"\n\n// Open returns a [pool.Cnon].\nfunc Open() pool.Conn {}',
        {"go.mod": "module a.io/net\n", "pool/p.go": "package pool\ntype Conn struct{}"},
        "Cnon",
    ),
    "godoc": (
        "u.go",
        "package u\n\n// Open precedes [CloseConection].\nfunc Open() {}\nfunc CloseConnection() {}",
        {},
        "CloseConection",
    ),
    "jsdoc": ("u.js", "/** See {@link Pool#drain}. */\nconst u = 1;", {"p.js": "class Pool { open() {} }"}, "drain"),
    "typescript": (
        "u.ts",
        "/** See {@link Pool.drain}. */\nconst u = 1;",
        {"p.ts": "interface Pool { a: 1 }"},
        "drain",
    ),
}
ALIVE = {
    "inherited": ("U.java", "/** See {@link Pool#closeAll()} and {@link Pool#toString()}. */ class U {}", JAVA),
    "external supertype": ("U.java", "/** See {@link Pool#drain}. */ class U {}", JAVA_POOL),
    "external namesake": ("U.java", "import org.other.lib.Pool; /** See {@link Pool#drain}. */ class U {}", JAVA),
    "qualified namesake": ("U.java", "/** See {@link org.other.Pool#drain}. */ class U {}", JAVA),
    "generated members": ("U.java", "import lombok.Data; /** See {@link #getSize()}. */ @Data class U { int a; }", {}),
    "external module": ("u.py", '"""See :func:`itertools.take_while`."""', PYTHON),
    "standard module": ("net/u.py", '"""See :func:`socket.connect_to`."""', PYTHON | {"net/socket.py": ""}),
    "label of a URL": ("u.js", "/** A [`TypePolicy`](https://a.io/b). */\nclass TypesPolicy {}", {}),
    "dynamic members": ("u.py", 'class U:\n    """See :meth:`U.drain`."""\n    def __getattr__(self, name): ...', {}),
    "placeholder": ("README.md", "Call `Pool.my_method()` or `Pool.get_XXX()`.", PYTHON),
    "type of another namespace": (
        "U.cs",
        'using System.Linq.Expressions;\nnamespace A;\n/// <see cref="Expression.Lambda"/>\nclass U {}',
        {"b/E.cs": "namespace B;\nclass Expression { void Run() {} }"},
    ),
    "nested namesake": ("U.cs", '/// <see cref="Base.Run"/>\nclass U {}', {"C.cs": "class C { class Base {} }"}),
    "serialized field": ("a.rs", "/// See `Help.activeItem`.\nstruct Help { active_item: u8 }\n", {}),
    "system constant": ("u.c", "// Reads F_GETFD first.\nint u = F_GETFL;\n", {}),
    "the past": ("README.md", "`Pool.drain()` was removed.", PYTHON),
    "changelog": ("CHANGELOG.md", "Add `Pool.drain()`.", PYTHON),
    "ignored block": ("README.md", "<!-- docverb: ignore[dead-reference] -->\n\nCall `Pool.drain()`.", PYTHON),
    "abbreviation": ("u.c", "/** Precedes pool_get_size(). */\nint u;\n", C),
    "declared by a tag": ("u.js", "/** @callback Pool.Done */\n\n/** See {@link Pool.Done}. */\nclass Pool {}", {}),
    "in a submodule": (
        "u.c",
        "/** Precedes net_pool_get_length(). */\nint u;\n",
        C | {".gitmodules": '[submodule "core"]\n\tpath = core\n'},
    ),
    "standard namesake": (
        "U.java",
        "/** See {@link Thread#sleep}. */ class U {}",
        {"io/Thread.java": "class Thread {}"},
    ),
    "another library's function": ("README.md", "It is `net_pool_get_length()` in libnet.", C),
    "declared by an example": ("u.c", "/** Calls net_pool_get_szie().\n * void net_pool_get_szie(); */\nint u;\n", C),
    "one letter, but a known word": ("u.c", "int u; // See net_pool_get_side.\nint side;", C),
    "prefix of another library": ("u.c", "int u; // Wraps pthread_start.\nint thread_start;", {}),
    "commented-out code": ("u.c", "int u;\n// net_pool_get_szie(u);\nint v;", C),
    "another platform's API": ("README.md", "It mirrors `Pool.DrainAll()` of the COM API.", PYTHON),
    "in configuration": ("README.md", "Call `Pool.drain()`.", PYTHON | {"pool.pyx": "def drain(self): pass"}),
}


def check_texts(path, text, other_files):
    sources = [Source(name, content.encode()) for name, content in {path: text, **other_files}.items()]
    index = RepositoryIndex(MemoryRepository(sources))
    return api.check_files(sources[:1], ModelStore(), frozenset(), index).findings


@pytest.mark.parametrize(("path", "text", "other_files", "name"), DEAD.values(), ids=DEAD)
def test_dead_name_is_reported_at_its_position(path, text, other_files, name):
    (finding,) = check_texts(path, text, other_files)
    assert (finding.rule, finding.excerpt[slice(*finding.columns)]) == ("dead-reference", name)


@pytest.mark.parametrize(("path", "text", "other_files"), ALIVE.values(), ids=ALIVE)
def test_name_that_may_resolve_is_not_reported(path, text, other_files):
    assert check_texts(path, text, other_files) == ()


def test_name_with_the_opposite_meaning_is_no_fix():
    (finding,) = check_texts("u.c", "/** Follows net_url_escape(). */\nint u;\n", {"n.h": "int net_url_unescape();"})
    assert finding.fix is None


def test_variable_named_after_an_external_type_is_not_its_correction():
    text = "/// Takes a [`DisplayHandle`].\npub fn open() {}\n"
    assert check_texts("a.rs", text, {"b.rs": "pub fn display_handle() {}\n"}) == ()
