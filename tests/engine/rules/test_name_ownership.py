"""`stale-name` reports and edits a mention only if it resolves to the changed declaration.

In each template, `§` is the project's name, which the fix must replace, and `¶` is another's with the same spelling.
"""

import random

import pytest

from engine.fixes import apply_fixes
from engine.rules.stale_name import mentions
from engine.types.source import Source
from tests.engine.rules.test_change_reach import review


def fence(language, code):
    return f"```{language}\n{code}\n```\n"


def assert_only_own_mentions_change(code_templates, names, doc_templates):
    old_name, new_name = names
    old, new = ({path: text.replace("§", name) for path, text in code_templates.items()} for name in names)
    docs = {path: text.replace("§", old_name).replace("¶", old_name) for path, text in doc_templates.items()}
    findings = [finding for finding in review(old, new, docs).findings if finding.rule == "stale-name"]
    for path, template in doc_templates.items():
        file_findings = [finding for finding in findings if finding.path == path]
        fixes = [finding.fix for finding in file_findings if finding.fix]
        fixed_text = apply_fixes(Source(path, docs[path].encode()), fixes).data.decode()
        assert fixed_text == template.replace("§", new_name).replace("¶", old_name)
        assert len(file_findings) == sum("§" in line for line in template.split("\n"))


PYTHON = {
    "shop/__init__.py": "from shop.tables import §\n",
    "shop/tables.py": "def §(path):\n    return open(path).read()\n",
}
PYTHON_METHOD = {"shop/__init__.py": "", "shop/net.py": "class Session:\n    def §(self):\n        self.pool = []\n"}
PYTHON_PARAMETER = {"shop/__init__.py": "", "shop/fit.py": "def train(§=1):\n    return §\n"}
TYPESCRIPT = {"src/tabs.ts": "export function §(title: string) { return title; }\n"}
NPM_MANIFEST = {"package.json": '{"name": "shop", "bin": {"shopctl": "cli.js"}}'}
GO = {"web/server.go": "package web\n\ntype Server struct {\n\t§ int\n}\n"}
GO_MANIFEST = {"go.mod": "module example.com/shop\n"}
RUST = {"src/lib.rs": "pub struct Reader;\nimpl Reader {\n    pub fn §(&self) { read() }\n}\n"}
RUST_MANIFEST = {"Cargo.toml": '[package]\nname = "shop"\n'}
JAVA = {"org/shop/text/Strings.java": "package org.shop.text;\npublic class Strings { static void §() { scan(); } }"}
CSHARP = {"Shop/Json.cs": "namespace Shop.Text;\npublic class Json { public static void §() { Scan(); } }"}
CPP = {"shop.hpp": "namespace shop {\ninline int §(int size) { return size; }\n}\n"}
OPTION = {"cli.py": 'parser = ArgumentParser(prog="shop")\nparser.add_argument("--§")\n'}

CASES = {
    "python imports": (
        PYTHON,
        ("read_csv", "load_csv"),
        {
            "a.md": fence("python", "import pandas as pd\nimport shop\npd.¶('a')\nshop.§('a')"),
            "b.md": fence("python", "from pandas import ¶\n¶('a')") + "\nThen call `¶`.\n",
            "c.md": fence("python", "from shop import §\n§('a')"),
            "d.md": fence("python", "from polars import *\n¶('a')"),
            "e.md": "Call `§`,\nnot `pandas.¶`\nor [`¶`](https://pandas.example/io).\n",
            "h.md": "Run `from pandas import ¶` first.",
            "f.md": fence("r", "¶('a')"),
            "g.md": fence("python", "def ¶(path):\n    pass\n\n¶('a')"),
            "shop/log.py": '"""See :func:`dask.¶`\nand :func:`shop.tables.§`."""\n',
        },
    ),
    "python receivers": (
        PYTHON_METHOD,
        ("close_all", "close_each"),
        {
            "a.md": fence("python", "import requests\nsession = requests.Session()\nsession.¶()"),
            "b.md": fence("python", "from shop.net import Session\ns = Session()\ns.§()"),
            "c.md": fence("python", "from requests import Session\nSession().¶()"),
            "d.md": fence("python", "frame.¶()"),
        },
    ),
    "keyword arguments": (
        PYTHON_PARAMETER,
        ("n_jobs", "job_count"),
        {
            "a.md": fence("python", "from sklearn import Forest\nForest(\n    depth=f(1),\n    ¶=4)\ntrain(§=4)"),
            "b.md": "Use `Parallel(¶=2)`.\n",
            "c.md": fence("python", "from keras import train\ntrain(¶=4)"),
        },
    ),
    "javascript": (
        TYPESCRIPT,
        ("TabItem", "TabPanel"),
        NPM_MANIFEST
        | {
            "a.mdx": "import ¶ from '@theme/¶';\n\n<¶ value='a'>Hello</¶>\n",
            "b.md": fence("ts", "import { § } from 'shop';\n§('a');"),
            "c.md": fence("ts", "import { ¶ } from 'widgets';\n¶('a');"),
            "d.md": fence("js", "import { ¶ } from './mine.js';\n¶('a');"),
        },
    ),
    "go": (
        GO,
        ("ReadTimeout", "ReadTimeoutMs"),
        GO_MANIFEST
        | {
            "a.md": fence("go", 'import "net/http"\n\ns := &http.Server{\n\t¶: 5,\n}'),
            "b.md": fence("go", 'import "example.com/shop/web"\n\ns := &web.Server{\n\t§: 5,\n}'),
            "api/a.go": 'package api\n\nimport "net/http"\n\n// Uses [http.Server.¶].\nvar s http.Server\n',
        },
    ),
    "rust": (
        RUST,
        ("byte_headers", "raw_headers"),
        RUST_MANIFEST
        | {
            "a.md": fence("rust", "let reader = shop::Reader::open(f(1));\nreader\n    .§();"),
            "b.md": fence("rust", "use csv::Reader;\nlet reader = Reader::open(1);\nreader.¶();"),
            "src/b.rs": "/// Like [`csv::Reader::¶`].\n/// See [`crate::Reader::§`].\npub struct B;\n",
        },
    ),
    "java": (
        JAVA,
        ("isBlank", "isSpace"),
        {
            "org/shop/A.java": "/** {@link org.lang.Strings#¶}\n * {@link org.shop.text.Strings#§} */\nclass A {}",
            "org/shop/B.java": "import com.google.base.Strings;\n/** See {@link Strings#¶}. */\nclass B {}",
            "b.md": fence("java", "import org.shop.text.Strings;\nStrings.§();"),
            "a.md": fence("java", "import com.google.base.Strings;\nStrings.¶();"),
        },
    ),
    "csharp": (
        CSHARP,
        ("ToText", "AsText"),
        {"Shop/A.cs": '/// <see cref="Vendor.Text.Json.¶"/>\n/// <see cref="Shop.Text.Json.§"/>\nclass A {}'}
        | {"a.md": fence("csharp", "using Vendor.Text;\nJson.¶();")},
    ),
    "cpp": (CPP, ("make_pool", "new_pool"), {"a.md": fence("cpp", "boost::¶(1);\nshop::§(1);")}),
    "c": (
        {"pool.h": "int §(int size);\n"},
        ("pool_open", "pool_opens"),
        {"a.md": fence("c", "§(1);"), "b.md": fence("python", "¶(1)")},
    ),
    "sibling package": (
        {"a/src/x.ts": "export function §() { run(); }\n"},
        ("openDb", "openStore"),
        {"a/package.json": "{}", "b/package.json": "{}", "a/README.md": "Call `§`.", "b/README.md": "Call `¶`."},
    ),
    "sample program": (
        {"examples/todo/x.ts": "export function §() { run(); }\n"},
        ("addTask", "addItem"),
        {"examples/todo/README.md": "Call `§`.", "docs/guide.md": "Write your own `¶`."},
    ),
    "stale test and local variable": (
        {"src/a.ts": "export interface Retry { §?: boolean }\n"},
        ("onTimeout", "onTimeouts"),
        {
            "test/a.ts": "run({ ¶: true });",
            "src/b.ts": "function f() { const ¶ = 1; return ¶; }",
            "a.md": "Set `§`.\n\nOr `retry.§`.",
        },
    ),
    "command lines": (
        OPTION,
        ("force", "overwrite"),
        {
            "a.md": fence("sh", "git push --¶\n$ shop sync \\\n  --§\nshop ls | rm --¶\npython cli.py --§"),
            "b.md": "Run `pip install shop --¶`.\n\nPass `--¶` to git.\n",
            "c.md": "| Flag | Use |\n|-|-|\n| `-f`, `--§` | Replaces files |\n",
            "f.md": fence("text", "Usage: shop [OPTIONS]\n\n  --§  Replace files") + "\nRun `git clean\n--¶`.\n",
            "g.md": fence("yaml", "- run: shop ls\n  args: [--¶]"),
            "e.md": fence("sh", "git push --¶") + "\n- `--¶`: replaces the branch.\n",
            "d.md": fence("sh", "shop exec -- git push --¶\nsudo uv run shop --§"),
        },
    ),
    "compound option": (
        OPTION,
        ("no-cache", "skip-cache"),
        {"a.md": "Pass `--§` to rebuild.", "b.md": "Pass `--¶` to `docker build`."},
    ),
    "manifest's program": (
        {"cli.js": 'program.option("--§");\n'},
        ("dry-run", "dry-mode"),
        NPM_MANIFEST | {"a.md": fence("sh", "npx shopctl --§\nnpm publish --¶")},
    ),
    "configuration keys": (
        {"conf.py": 'a = config.get("§")\nb = config.get("region")\n'},
        ("container_name", "container_id"),
        {"a.md": fence("yaml", "region: eu\n§: a") + fence("yaml", "services:\n  web:\n    ¶: a")},
    ),
    "environment variables": (
        {"conf.py": 'Parser(prog="shop")\na = os.getenv("§")\n'},
        ("LOG_LEVEL", "SHOP_LOG_LEVEL"),
        {"a.md": fence("sh", "§=1 shop run\n¶=1 nginx -t")},
    ),
    "another external function": (
        {"a.ts": "export function f(c: Context) { if ('§' in c) { return c.§(); } }\n"},
        ("createBufferSource", "createConstantSource"),
        {"a.md": fence("js", "context.¶()") + "\nSee `¶`.\n"},
    ),
    "another external keyword": (
        {"a.py": "def f():\n    return Forest(\n        §=4,\n    )\n"},
        ("n_jobs", "n_job_slots"),
        {"a.md": "Set `¶`."},
    ),
}


@pytest.mark.parametrize(("code_templates", "names", "doc_templates"), CASES.values(), ids=CASES)
def test_only_mentions_that_resolve_are_fixed(code_templates, names, doc_templates):
    assert_only_own_mentions_change(code_templates, names, doc_templates)


def generate_name_block(rng, index):
    library, variable = rng.choice(["pandas", "polars", "dask.frame", "shopify"]), f"value{index}"
    return rng.choice(
        [
            fence("python", f"import {library} as lib{index}\n{variable} = lib{index}.¶('a')"),
            fence("pycon", f">>> import {library}\n>>> {library}.¶('a')"),
            fence("python", f"from {library} import Table{index}\n{variable} = Table{index}()\n{variable}.¶()"),
            fence("python", f"import shop as own{index}\nown{index}.§('a')"),
            fence("python", f"from shop import tables\n{variable} = tables.§('a')"),
            f"Compare `{library}.¶()`.\n",
            "Call `shop.§()` first.\n",
            "- `§` reads a file.\n",
            "See https://example.com/api/¶ for more.\n",
        ]
    )


def generate_command_block(rng, _index):
    prompt, separator = rng.choice(["", "$ ", "sudo ", "CI=1 "]), rng.choice([" ", " -v ", " \\\n    "])
    other = rng.choice(["git push", "docker build", "pip install shop", "shopify deploy"])
    command = rng.choice([f"{other}{separator}--¶", f"shop{separator}--§", f"shop ls && {other} --¶"])
    return fence("sh", prompt + command) if "\n" in command or rng.random() < 0.5 else f"Run `{command}` now.\n"


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize(
    ("code_templates", "names", "generate_block"),
    [(PYTHON, ("read_csv", "load_csv"), generate_name_block), (OPTION, ("no-cache", "fresh"), generate_command_block)],
)
def test_fix_changes_only_own_names_on_generated_page(seed, code_templates, names, generate_block):
    rng = random.Random(seed)
    page = "\n".join(generate_block(rng, index) for index in range(8))
    assert_only_own_mentions_change(code_templates, names, {"README.md": page})


def test_moved_file_is_fixed_only_in_its_whole_path():
    code = "def parse(text):\n    return text.split()\n"
    page = "See `app/util.py`.\n\nSee `other/app/util.py`.\n\nSee `django.app.util`.\n"
    findings = review({"app/util.py": code}, {"app/text.py": code}, {"a.md": page}).findings
    assert [finding.fix.text for finding in findings] == ["See `app/text.py`."]


def test_function_that_takes_a_position_in_the_exports_is_no_replacement():
    old = {"a.py": '__all__ = [\n    "to_rows",\n]\n', "b.py": "def to_rows(table):\n    return table.rows\n"}
    new = {"a.py": '__all__ = [\n    "plan_work",\n]\n', "c.py": "def plan_work(a, b):\n    yield from range(a, b)\n"}
    (finding,) = review(old, new, {"a.md": "Call `to_rows`."}).findings
    assert (finding.cause.description, finding.fix) == ("removes `to_rows`", None)


RENAME = [{"a.py": f"def {name}(url):\n    return url\n"} for name in ("fetch_page", "fetch_document")]
PAGE = "Call `fetch_page()` to laod it.\n\nThen call `fetch_page()` again.\n"


@pytest.mark.parametrize(
    "new_pages",
    [
        {"a.md": PAGE.replace("laod", "load")},
        {"a.md": PAGE.replace(" to ", "\nto ")},
        {"a.md": "\n\n".join(reversed(PAGE.split("\n\n")))},
    ],
)
def test_finding_keeps_its_key_when_its_line_is_edited(new_pages):
    old, new = RENAME
    expected_keys = {finding.fingerprint_key for finding in review(old, new, {"a.md": PAGE}).findings}
    findings = review(old | {"a.md": PAGE}, new | new_pages, {}).findings
    assert len(expected_keys) == 2
    assert {finding.fingerprint_key for finding in findings} == expected_keys


def test_mention_that_moves_to_another_page_is_reported():
    old, new = RENAME
    findings = review(old | {"a.md": PAGE}, new | {"b.md": PAGE.replace("laod", "load")}, {}).findings
    assert [(finding.rule, finding.path) for finding in findings] == [("stale-name", "b.md")] * 2


def test_history_with_a_changed_name_is_listed_as_unread():
    pages = {
        "CHANGELOG.md": "Add `fetch_page`.",
        "HISTORY.md": "Add a parser.",
        "a.md": "# Use\n\n## Changelog\n\nAdd `fetch_page`.\n",
    }
    report = review(*RENAME, pages)
    assert (report.findings, sorted(skipped.path for skipped in report.skipped)) == ((), ["CHANGELOG.md", "a.md"])


def test_limit_on_declarations_of_one_name_is_recorded(monkeypatch):
    monkeypatch.setattr(mentions, "MAX_CHANGES_PER_NAME", 1)
    old = {"a.py": "class A:\n    max_size = 1\nclass B:\n    max_size = 2\n"}
    assert "stale-name" in review(old, {"a.py": "class A: pass\nclass B: pass\n"}, {}).incomplete_rules


def test_comment_may_open_with_the_callback_type_that_the_function_implements():
    code = "/* net_on_read_callback: Called for each read. */\nint on_read_callback(int n) { return n; }\n"
    findings = review({}, {"a.c": code}, {"net.h": "typedef int (*net_on_read_callback)(int n);\n"}).findings
    assert findings == ()
