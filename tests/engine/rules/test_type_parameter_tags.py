"""`stale-param` on classes, delegates, macros, type parameters and parameter references."""

import pytest

from tests.support.checking import check_texts


def build_class(header, members, section="Args"):
    entries = "        host: The server.\n        retries: The attempt count.\n"
    return "a.py", f'{header}:\n    """A client.\n\n    {section}:\n{entries}    """\n\n    {members}\n'


INIT = "def __init__(self, host):\n        self.host = host"
STALE = {
    "constructor": (*build_class("class A(Base)", INIT), "retries"),
    "instance attribute": (*build_class("class A", f"{INIT}\n        self.retries: int = 0"), "retries"),
    "dataclass": (*build_class("@dataclass\nclass A", "host: str"), "retries"),
    "attribute": (*build_class("class A", INIT, "Attributes"), "retries"),
    "jsdoc class": ("a.js", "/**\n * @param {number} size - bytes\n */\nclass A { constructor(n) { f(n); } }", "size"),
    "delegate": ("A.cs", '/// <param name="sender">Its source.</param>\ndelegate void Done();', "sender"),
    "macro": ("a.h", "/**\n * @param value an operand\n */\n#define TWICE(x) (2 * (x))\n", "value"),
    "javadoc type parameter": ("A.java", "class A {\n/** @param <K> a key */\n<T> void f(T t) {}\n}", "K"),
    "tparam": ("a.hpp", "/** @tparam Key a key */\ntemplate <typename T>\nclass A {};", "Key"),
    "typeparam": ("A.cs", '/// <typeparam name="TKey">A key.</typeparam>\nclass A {}', "TKey"),
    "typeParam": ("a.ts", "/** @typeParam K - a key */\ninterface A<T> { a: T }", "K"),
    "paramref": ("A.cs", 'class A {\n/// Sends <paramref name="data"/>.\nvoid Send(int buffer) {}\n}', "data"),
    "doxygen reference": ("a.h", "/** Frees @p nodes. */\nvoid release(int node);\n", "nodes"),
}
CURRENT = {
    "inherited constructor": build_class("class A(Base)", "host = None"),
    "inherited fields": build_class("@dataclass\nclass A(Base)", "host: str"),
    "keyword arguments": build_class("class A", INIT.replace("host)", "host, **options)")),
    "metaclass": build_class("class A(metaclass=Registry)", INIT),
    "decorator": build_class("@configurable\nclass A", INIT),
    "callable": build_class("class A", f"{INIT}\n\n    def __call__(self, retries):\n        pass"),
    "declared field": build_class("@dataclass\nclass A", f"retries: int\n\n    {INIT}"),
    "inherited attribute": build_class("class A(Base)", INIT, "Attributes"),
    "macro alias": ("a.h", "/**\n * @param value an operand\n */\n#define twice twice_v2\n"),
    "template": ("a.hpp", "/** @tparam T a key */\ntemplate <typename T>\nvoid f();"),
    "class type parameter": ("A.java", "class A<K> {\n/** @param <K> a key */\nA() {}\n}"),
    "formatted constant": ("a.h", "/** Returns @p nullptr. */\nvoid *find(int node);\n"),
}


@pytest.mark.parametrize(("path", "text", "name"), STALE.values(), ids=STALE)
def test_absent_name_is_reported(path, text, name):
    assert check_texts({path: text})[0] == [("stale-param", name)]


@pytest.mark.parametrize(("path", "text"), CURRENT.values(), ids=CURRENT)
def test_name_that_may_exist_is_not_reported(path, text):
    assert check_texts({path: text})[0] == []
