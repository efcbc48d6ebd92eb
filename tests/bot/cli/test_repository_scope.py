"""`check` and `review` resolve names in the whole repository, through an index that follows the files' content."""

from tests.support.cli import collect_findings, run_docverb

POOL = "class Pool:\n    def close_connections(self):\n        self.idle = []\n"
GUIDE = "# Pools\n\nCall `Pool.close_conections()` last.\n"


def test_page_is_checked_against_code_outside_the_given_path_and_fixed(repo):
    repo.commit({"pool.py": POOL, "docs/guide.md": GUIDE})
    report = run_docverb("check", "docs", "--format", "json").json
    (finding,) = report["findings"]
    assert (finding["kind"], finding["function"], finding["line"], finding["introduced"]) == ("page", "", 3, False)
    assert report["checked"] == {"files": 1, "functions": 0, "documented": 0, "comments": 2}
    run_docverb("check", "docs", "--fix")
    assert repo.read("docs/guide.md") == GUIDE.replace("conections", "connections")


def test_index_follows_uncommitted_untracked_and_deleted_files(repo):
    repo.commit({"pool.py": POOL, "guide.md": GUIDE})
    alias = "Pool.close_conections = Pool.close_connections\n"
    steps = [
        ({}, 1),
        ({"pool.py": POOL + alias}, 0),
        ({"pool.py": POOL}, 1),
        ({"new.py": alias}, 0),
        ({"new.py": None}, 1),
    ]
    for files, expected_count in steps:
        repo.write(files)
        assert len(collect_findings("check", "guide.md")) == expected_count, files


def test_review_separates_old_mistakes_from_introduced_ones(repo):
    function = 'def run(pool):\n    """Call `Pool.close_conections()`."""\n    return pool.idle\n'
    repo.commit({"pool.py": POOL, "old.py": function})
    repo.write({"old.py": function.replace("pool.idle", "len(pool.idle)"), "guide.md": GUIDE})
    assert {f["path"]: f["introduced"] for f in collect_findings("review")} == {"guide.md": True, "old.py": False}


def test_unreadable_page_is_listed_as_skipped(repo):
    repo.commit({"guide.md": GUIDE.encode("utf-16")})
    assert [file["path"] for file in run_docverb("check", ".", "--format", "json").json["skipped"]] == ["guide.md"]
