"""`--fix` writes only to the reviewed content, and preserves file metadata."""

import errno
import os

import pytest

from bot.fixing import file_writer
from bot.fixing.apply import apply_fixes
from bot.git.snapshot import Directory
from bot.review.checking import check_files
from bot.settings import Settings
from engine.errors import InputError
from tests.support.cli import run_docverb
from tests.support.samples import JAVA

FIXED_COMMENT = "Removes a listener"


@pytest.fixture
def source_file(repo):
    repo.commit({JAVA.path: JAVA.before})
    repo.commit({JAVA.path: JAVA.wrong}, branch="feature")
    return repo.directory / JAVA.path


@pytest.mark.parametrize("has_hard_link", [False, True])
def test_fix_preserves_metadata(source_file, tmp_path, has_hard_link):
    if has_hard_link:
        (tmp_path / "link").hardlink_to(source_file)
    if os.geteuid() == 0:
        os.chown(source_file, 4321, 4321)
    source_file.chmod(0o640)
    before = source_file.stat()
    run_docverb("check", "--fix", source_file)
    assert FIXED_COMMENT in source_file.read_text()
    for name in ("st_uid", "st_gid", "st_mode", "st_nlink"):
        assert getattr(source_file.stat(), name) == getattr(before, name)
    assert list(source_file.parent.iterdir()) == [source_file]


def test_fix_preserves_extended_attributes(source_file):
    try:
        os.setxattr(source_file, "user.origin", b"test")
    except (AttributeError, OSError):
        pytest.skip("extended attributes are not supported")
    run_docverb("check", "--fix", source_file)
    assert FIXED_COMMENT in source_file.read_text()
    assert os.getxattr(source_file, "user.origin") == b"test"


def test_fix_skips_read_only_files_and_symbolic_links(repo, source_file):
    (repo.directory / "Link.java").symlink_to(source_file)
    assert "Skipped Link.java: a symbolic link" in run_docverb("check", "--fix", "Link.java").out
    source_file.chmod(0o444)
    assert f"Not fixed: {JAVA.path}: read-only" in run_docverb("check", "--fix", JAVA.path).err
    assert source_file.read_text() == JAVA.wrong


def test_a_failed_in_place_write_is_rolled_back(source_file, tmp_path, monkeypatch):
    (tmp_path / "link").hardlink_to(source_file)
    write_in_place = file_writer._write_in_place

    def fail_after_partial_write(file, data):
        monkeypatch.setattr(file_writer, "_write_in_place", write_in_place)
        file.write_bytes(data[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(file_writer, "_write_in_place", fail_after_partial_write)
    assert run_docverb("check", "--fix", source_file).status == 2
    assert source_file.read_text() == JAVA.wrong
    assert list(source_file.parent.iterdir()) == [source_file]


def test_fix_refuses_a_file_that_changed_on_another_line(repo, source_file):
    report = check_files(Directory(repo.directory), [JAVA.path], Settings())
    edited_text = JAVA.wrong.replace("removeListener", "addOther")
    source_file.write_text(edited_text)
    with pytest.raises(InputError, match="differs from what was reviewed"):
        apply_fixes(repo.directory, report.findings)
    assert run_docverb("review", "--head", "HEAD", "--fix").status == 2
    assert source_file.read_text() == edited_text


def test_fix_accepts_a_checkout_with_converted_line_endings(source_file):
    source_file.write_text(JAVA.wrong, newline="\r\n")
    run_docverb("review", "--head", "HEAD", "--fix")
    assert FIXED_COMMENT in source_file.read_text()
