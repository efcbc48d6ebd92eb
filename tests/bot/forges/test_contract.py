"""The behaviour that docverb's CI job has on every forge."""

import pytest

from bot.review import markers
from tests.support.cli import run_docverb

SOURCE = 'def wait(limit):\n    """Wait.\n\n    :param limit: the seconds.\n    """\n    sleep(limit)\n'
STALE_SOURCE = SOURCE.replace("(limit)", "(timeout)")
FIXED_SOURCE = SOURCE.replace("limit", "timeout")
ONE_COMMENT_SETTINGS = {".github/docverb.yml": "max-comments: 1"}


@pytest.fixture(params=["github", "gitlab"])
def driver(request):
    return request.getfixturevalue(f"{request.param}_driver")


def open_stale_change(driver, paths=("a.py",), base_files=None):
    driver.open_change(dict.fromkeys(paths, SOURCE) | (base_files or {}), dict.fromkeys(paths, STALE_SOURCE))


def test_suggestion_is_posted_once_applies_and_is_marked_fixed(driver):
    open_stale_change(driver)
    assert driver.run_job().status == 0
    driver.run_job()
    assert len(driver.server.writes) == 1
    driver.change.apply_suggestions()
    assert driver.repo.read("a.py") == FIXED_SOURCE
    driver.run_job()
    (note,) = driver.list_inline_notes()
    assert (note.path, note.line, markers.is_marked_fixed(note.body)) == ("a.py", 4, True)
    assert driver.list_summaries() == []


def test_rename_gets_one_comment_that_lists_other_files(driver):
    source = "def _setup():\n    pass\n\n\ndef load_config(path):\n    return open(path).read()\n"
    pages = dict.fromkeys(("README.md", "docs/guide.md"), "# Usage\n\nCall `load_config()` first.\n")
    driver.open_change({"config.py": source, **pages}, {"config.py": source.replace("load_", "read_")})
    driver.run_job()
    (note,) = driver.list_inline_notes()
    assert (note.path, note.line) == ("config.py", 5)
    assert all(f"/{path}?plain=1#L3)" in note.body and f"+++ b/{path}" in note.body for path in pages)
    run_docverb("review", "--base", "main", "--fix")
    driver.repo.commit({})
    driver.run_job()
    assert [markers.is_marked_fixed(note.body) for note in driver.list_inline_notes()] == [True]


def test_overflow_goes_in_one_summary_and_copied_marker_is_ignored(driver):
    open_stale_change(driver, ("a.py", "b.py"), ONE_COMMENT_SETTINGS)
    copied_body = markers.format_summary_marker([])
    driver.add_outsider_comment(copied_body)
    driver.run_job()
    assert len(driver.list_inline_notes()) == 1
    assert "**stale-param**" in driver.list_summaries()[1]
    driver.repo.commit({"b.py": FIXED_SOURCE})
    driver.run_job()
    outsider_body, summary = driver.list_summaries()
    assert (outsider_body, "✅ 1 listed here earlier" in summary) == (copied_body, True)


@pytest.mark.parametrize(("status", "after_effect"), [(502, True), (502, False), (429, False)])
def test_failed_writes_are_stored_exactly_once(driver, status, after_effect):
    open_stale_change(driver, ("a.py", "b.py", "c.py"), {".github/docverb.yml": "max-comments: 2"})
    for route in (driver.inline_route, driver.summary_route):
        driver.server.fail("POST", route, status, after_effect=after_effect, headers={"Retry-After": "0"})
    assert driver.run_job().status == 0
    assert ([note.path for note in driver.list_inline_notes()], len(driver.list_summaries())) == (["a.py", "b.py"], 1)


def test_rejected_position_goes_in_summary(driver):
    open_stale_change(driver)
    driver.server.fail("POST", driver.inline_route, driver.invalid_position_status)
    driver.run_job()
    assert driver.list_inline_notes() == []
    assert "**stale-param**" in driver.list_summaries()[0]


def test_nothing_is_posted_for_outdated_head(driver):
    open_stale_change(driver)
    result = driver.run_job(before_run=lambda: driver.repo.commit({"README": "newer"}))
    assert (result.status, driver.server.writes) == (0, [])
    assert "newer commit" in result.err
