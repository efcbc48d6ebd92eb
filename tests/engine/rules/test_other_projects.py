"""A name beside another project's is not edited, and a mention that the change owns is edited or listed as unread."""

import json
import time

import pytest

from tests.support.cli import run_docverb
from tests.support.scripted_judge import review_texts

PROJECT = {
    "pyproject.toml": '[project]\nname = "mailer"\ndependencies = ["dramatiq>=1"]\n',
    "mailer/__init__.py": "def «send_later→send_async»(«reply_to→reply_address», max_retries=«3→8»):\n    pass\n",
}


def list_fixed_lines(texts):
    return sorted((finding.path, finding.line) for finding in review_texts(texts, None).findings if finding.fix)


@pytest.mark.parametrize("statement", ["call `send_later`", "`max_retries` defaults to 3"])
@pytest.mark.parametrize(
    ("template", "is_fixed"),
    [
        ("In dramatiq, {}.", False),
        ("With Huey, {}.", False),
        ("## Dramatiq\n\n### Retries\n\nThere, {}.", False),
        ("## Huey\n\nThere, {}.\n\n```sh\nhuey run\n```", False),
        ("## Huey\n\nThere, {}.\n\n```python\nimport huey\n```", False),
        ("| Task | dramatiq |\n|---|---|\n| Queue | {} |", False),
        ("## Dramatiq\n\n## Usage\n\nHere, {}.", True),
        ("# Mailer\n\nWith Mailer, {}.\n\n```sh\nmailer run\n```", True),
        ("## Options\n\nHere, {}.\n\n```console\n$ mailer -h\noptions are listed\n```", True),
    ],
)
def test_unqualified_name_has_no_fix_beside_another_project(template, is_fixed, statement):
    assert bool(list_fixed_lines(PROJECT | {"README.md": template.format(statement)})) == is_fixed


def test_qualified_name_has_a_fix_beside_another_project():
    page = "## Dramatiq\n\nIn a Dramatiq actor, call `mailer.send_later`."
    assert list_fixed_lines(PROJECT | {"README.md": page}) == [("README.md", 3)]


@pytest.mark.parametrize(
    ("path", "manifest"),
    [
        ("package.json", '{"devDependencies": {"huey": "^1"}}'),
        ("pyproject.toml", '[project.optional-dependencies]\nqueue = ["Huey[redis]>=2"]'),
        ("requirements-dev.txt", "huey\r\n"),
        ("setup.py", 'setup(install_requires=["huey>=2", "six"])'),
        ("Cargo.toml", '[dependencies]\nhuey = { version = "1" }'),
        ("go.mod", "module a.io/b\n\nrequire (\n\tc.io/d/huey/v2 v2.0.0\n)"),
        ("pom.xml", "<project><dependency><artifactId>huey</artifactId></dependency></project>"),
        ("build.gradle", "implementation 'io.tasks:huey:1.0'"),
        ("A.csproj", '<PackageReference Include="Huey" Version="1"/>'),
        ("CMakeLists.txt", "find_package(Huey REQUIRED)"),
    ],
)
def test_dependency_is_read_from_each_manifest(path, manifest):
    page = "In huey, call `send_later`.\n\nHere, call `send_later`."
    assert list_fixed_lines(PROJECT | {path: manifest, "README.md": page}) == [("README.md", 3)]


@pytest.mark.parametrize(
    "text", ["See :func:`huey:send_later`.", "See :external:func:`send_later`.", "See huey's ``send_later``."]
)
def test_import_in_an_example_does_not_own_attributed_prose(text):
    page = f">>> from mailer import send_later\n\n{text}\n"
    assert list_fixed_lines(PROJECT | {"docs/use.rst": page}) == [("docs/use.rst", 1)]


@pytest.mark.parametrize("link", ["[`split_off`]({})", "[`split_off`].\n///\n/// [`split_off`]: {}"])
@pytest.mark.parametrize(("target", "is_fixed"), [("Vec::split_off", False), ("crate::split_off", True)])
def test_link_label_follows_its_target(link, target, is_fixed):
    code = f"pub fn «split_off→split_tail»() {{}}\n/// See {link.format(target)}\npub fn run() {{}}\n"
    assert (("src/lib.rs", 2) in list_fixed_lines({"src/lib.rs": code})) == is_fixed


def test_unbound_receiver_in_an_example_has_no_fix():
    comment = "/**\n * <pre>\n * mapper.readTree();\n * xmlCodec.readTree();\n * </pre>\n */"
    code = f"class XmlCodec {{\nvoid «readTree→parseTree»() {{}}\n{comment}\nvoid run() {{}}\n}}"
    assert list_fixed_lines({"XmlCodec.java": code}) == [("XmlCodec.java", 6)]


def test_default_of_another_library_in_the_own_comment_has_no_fix():
    comment = "/**\n * It mirrors got's `maxHops`, which defaults to 4.\n * @param [options.maxHops=4] Limit.\n */"
    code = f"{comment}\nexport function connect({{maxHops = «4→9»}} = {{}}) {{}}\n"
    assert list_fixed_lines({"a.js": code}) == [("a.js", 3)]


@pytest.mark.parametrize(
    "texts",
    [
        {"a.js": "use(process.env.«MAIL_HOST→MAIL_HOST_NAME»);\n", "README.md": "Set `MAIL_HOST`."},
        {
            "go.mod": "module a.io/mail/v2\n",
            "a.go": "package mail\n\nfunc «SendLater→SendAsync»() {}\n",
            "README.md": "Call `mail.SendLater()`.\n\nCall `smtp.SendLater()`.",
        },
        *(
            PROJECT | {path: "Call `send_later`."}
            for path in ("TESTING.md", "docs/testing/mocks.md", "docs/benchmarks/a.md", "docs/history-api.md")
        ),
    ],
)
def test_own_mention_is_fixed(texts):
    assert list_fixed_lines(texts) == [(list(texts)[-1], 1)]


def test_page_among_test_fixtures_is_not_read():
    assert not review_texts(PROJECT | {"tests/site/docs/a.md": "Call `send_later`."}, None).findings


def test_mention_in_a_historical_sentence_is_listed():
    report = review_texts(PROJECT | {"README.md": "# Mail\n\n`send_later` was removed."}, None)
    assert (report.findings, [(part.path, part.lines) for part in report.skipped]) == ((), [("README.md", (3, 3))])


def test_long_comment_is_read():
    comment = "//! A line of a long tutorial.\n//!\n" * 3000 + "//! Call `read_row`.\n"
    texts = {"src/lib.rs": "pub fn «read_row→read_record»() {}\n", "src/guide.rs": comment}
    assert list_fixed_lines(texts) == [("src/guide.rs", 6001)]


def test_mentions_in_one_sentence_take_linear_time():
    start_time = time.process_time()
    report = review_texts(PROJECT | {"README.md": "call `send_later` with `reply_to`\n" * 2000}, None)
    assert len(report.findings) == 2000
    # Quadratic resolution takes over 25 seconds.
    assert time.process_time() - start_time < 12


@pytest.mark.parametrize("output_format", ["text", "json", "sarif", "gitlab", "github"])
def test_report_with_a_page_suffix_is_not_a_page(repo, output_format):
    repo.commit({"a.py": 'def send(body):\n    """Send it.\n\n    :param bodi: Text.\n    """\n    return body\n'})
    output = run_docverb("check", ".", "--format", output_format).out
    repo.commit({"report.md": f"A note from the log.\n{output}", "guide.md": f"# Output\n\n```\n{output}```\n"})
    document = json.loads(run_docverb("check", ".", "--format", "json").out)
    assert [entry["path"] for entry in document["skipped"]] == ["report.md"]


@pytest.mark.parametrize(
    ("path", "header", "is_fixed"),
    [
        ("docs/hello.md", "---\ntitle: Hello\ndate: 2019-05-01\n---", False),
        ("docs/hello.md", "+++\npublishDate = 2019-05-01\n+++", False),
        ("docs/hello.rst", ".. post:: May 1, 2019", False),
        ("docs/hello.rst", ":date: 2019-05-01", False),
        ("docs/2019-05-hello.md", "", False),
        ("docs/old/hello.md", "", False),
        ("docs/legacy/hello.md", "", False),
        ("changelog.d/12.md", "", False),
        ("i18n/fr/docusaurus-plugin-content-docs/version-1.0/hello.md", "", False),
        ("docs/hello.md", "---\ntitle: Hello\n---\n\ndate: 2019-05-01", True),
    ],
)
def test_dated_article_has_no_fix(path, header, is_fixed):
    assert bool(list_fixed_lines(PROJECT | {path: f"{header}\n\nCall ``send_later``."})) == is_fixed


@pytest.mark.parametrize("text", ["`send_later.py`", "`?action=send_later`", "`x-send_later`"])
def test_part_of_a_longer_name_has_no_fix(text):
    assert list_fixed_lines(PROJECT | {"README.md": f"See {text}."}) == []


def test_key_of_another_namespace_has_no_fix():
    page = "```yaml\nkey: ${{ secrets.MAIL_KEY }}\nother: ${{ env.MAIL_KEY }}\n```"
    texts = {"a.js": "use(process.env.«MAIL_KEY→MAIL_API_KEY»);\n", "README.md": page}
    assert list_fixed_lines(texts) == [("README.md", 3)]


@pytest.mark.parametrize(
    ("text", "is_fixed"),
    [
        ("========== =\n``get_id`` a\nother      b\n========== =", False),
        ("+------------+\n| ``get_id`` |\n+------------+", False),
        ("``get_id``\n----------", False),
        ("See ``get_id``.\n\nNotes\n-----", True),
    ],
)
def test_fix_keeps_the_tables_and_titles_of_a_docstring(text, is_fixed):
    code = f'"""Users.\n\n{text}\n"""\ndef «get_id→get_user_id»():\n    pass\n'
    (finding,) = review_texts({"a.py": code}, None).findings
    assert bool(finding.fix) == is_fixed


def test_argument_count_is_checked_through_a_cpp_namespace():
    header = "namespace mail {\nint send(int id«→, int flags»);\nclass Box { public: void open(«→int mode»); };\n}\n"
    page = "```cpp\nmail::send(1);\nasio::send(1);\nmail::Box box;\nbox.open();\nmail::send(1, 2);\n```"
    report = review_texts({"mail.hpp": header, "README.md": page}, None)
    assert [(finding.rule, finding.line) for finding in report.findings] == [("stale-example", 2), ("stale-example", 5)]


def test_frame_of_a_traceback_is_not_edited():
    frame = '  File "site-packages/huey/api.py", line 9, in send_later\n    return send_later(task)\n'
    page = f"```python\nfrom mailer import send_later\n```\n\n```\n{frame}```\n"
    assert list_fixed_lines(PROJECT | {"README.md": page}) == [("README.md", 2)]


def test_manual_in_a_versioned_top_level_directory_is_not_edited():
    pages = dict.fromkeys(["docs-v1/usage.md", "docs/usage.md"], "Call `send_later`.")
    assert list_fixed_lines(PROJECT | pages) == [("docs/usage.md", 1)]
