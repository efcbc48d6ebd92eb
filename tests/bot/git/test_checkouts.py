"""Shallow, sparse and partial clones, and files that are not read."""

import pytest

from bot.git.client import Git
from bot.git.snapshot import Commit
from engine.parsing import file_classification
from tests.support.cli import collect_findings, run_docverb
from tests.support.samples import JAVA


@pytest.fixture
def clone_feature(repo, tmp_path, monkeypatch):
    """Return a function that clones a feature branch with three findings, and changes into the clone."""
    paths = [f"src/Bus{index}.java" for index in range(3)]
    base_files = {path: JAVA.before.replace("Bus", path[4:8]) for path in paths}
    repo.commit({**base_files, "data/large.bin": "0", ".github/docverb.yml": "disable: [missing-doc]"})
    repo.commit({path: JAVA.wrong.replace("Bus", path[4:8]) for path in paths}, branch="feature")
    repo.git("config", "uploadpack.allowFilter", "true")

    def clone(*options):
        repo.git("clone", "-q", *options, repo.directory.as_uri(), tmp_path / "clone")
        monkeypatch.chdir(tmp_path / "clone")
        git = Git(tmp_path / "clone")
        if "--depth=1" not in options:
            git.run("remote", "set-head", "origin", "main")
        return git

    return clone


@pytest.mark.parametrize("options", [[], ["--head", "HEAD"], ["--last", "1"]])
def test_a_shallow_clone_without_a_base_is_an_error(clone_feature, options):
    clone_feature("--depth=1")
    result = run_docverb("review", *options)
    assert result.status == 2
    assert "git fetch --unshallow" in result.err


def test_an_unknown_main_branch_is_an_error(repo):
    repo.commit({JAVA.path: JAVA.before})
    repo.git("branch", "-m", "production")
    repo.write({JAVA.path: JAVA.wrong})
    assert len(collect_findings("review")) == 1
    repo.commit({}, branch="feature")
    result = run_docverb("review")
    assert result.status == 2
    assert "--base" in result.err


@pytest.mark.parametrize(("clone_option", "options"), [("--sparse", []), ("--no-checkout", ["--head", "HEAD"])])
def test_a_partial_clone_fetches_once(clone_feature, tmp_path, monkeypatch, clone_option, options):
    git = clone_feature("--filter=blob:none", clone_option)
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert len(collect_findings("review", *options)) == 3
    assert (tmp_path / "trace").read_text().count("built-in: git fetch") == 1
    assert git.list_missing_objects("HEAD") == {git.read_text("rev-parse", "HEAD:data/large.bin")}


def test_a_partial_clone_is_searched_without_fetching_other_files(clone_feature):
    git = clone_feature("--filter=blob:none", "--no-checkout")
    assert Commit(git, "HEAD").find_paths_containing(["Bus1", "Bu"]) == ["src/Bus1.java"]
    assert git.read_text("rev-parse", "HEAD:data/large.bin") in git.list_missing_objects("HEAD")


def test_a_failed_fetch_is_an_error(clone_feature, tmp_path):
    clone_feature("--filter=blob:none", "--sparse").run("remote", "set-url", "origin", str(tmp_path / "absent"))
    result = run_docverb("review")
    assert result.status == 2
    assert "partial clone" in result.err


@pytest.mark.parametrize("revision", ["HEAD", "HEAD~"])
def test_a_missing_blob_is_an_error(repo, revision):
    repo.commit({JAVA.path: JAVA.before})
    repo.commit({JAVA.path: JAVA.wrong})
    blob = repo.git("rev-parse", f"{revision}:{JAVA.path}")
    (repo.directory / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = run_docverb("review", "--base", "HEAD~", "--head", "HEAD")
    assert result.status == 2
    assert JAVA.path in result.err


def test_close_waits_for_the_cat_file_processes(repo):
    commit = Commit(Git(repo.directory), repo.commit({"a.py": "x = 1\n"}))
    commit.read("a.py")
    readers = commit._readers
    commit.close()
    assert [reader.returncode for reader in readers] == [0, 0]
    assert commit.read("a.py").data == b"x = 1\n"


def test_check_lists_unread_files_and_collapses_large_directories(repo):
    vendored_files = {f"lib/vendor/{index}/a.c": "" for index in range(11)}
    repo.commit({**vendored_files, "lib/a.pb.go": "", "lib/a.c": "", "other/b.c": ""})
    repo.git("sparse-checkout", "set", "lib")
    assert run_docverb("check", ".", "--format", "json").json["skipped"] == [
        {"path": "lib/a.pb.go", "reason": "generated or vendored"},
        {"path": "lib/vendor/", "reason": "generated or vendored (11 files)"},
        {"path": "other/b.c", "reason": "outside the sparse checkout"},
    ]


def test_handwritten_paths_are_not_classified_as_generated():
    handwritten = ["k8s/pods/a.go", "code_gen.c", "find_min.py", "res_bundle.cc", "src/main/java/shop/vendor/A.java"]
    generated_or_vendored = [
        "ios/Pods/a.c",
        "a.min.js",
        "a_pb2.py",
        "a_pb.js",
        "A.Designer.cs",
        "vendor/src/main/java/vendor/A.java",
    ]
    assert (
        list(filter(file_classification.is_generated_or_vendored_path, handwritten + generated_or_vendored))
        == generated_or_vendored
    )
