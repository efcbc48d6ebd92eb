import pytest

from engine.diff.substitutions import find_substitutions


@pytest.mark.parametrize(
    ("old_code", "new_code", "expected"),
    [
        ("wait(delay, 1.5)", "wait(timeout, 2.5)", [("delay", "timeout"), ("1.5", "2.5")]),
        ("size = 10", "size = 20", [("10", "20")]),
        ("open(path)", "open(root / name)", []),
        ("open(path)", "open(path, mode)", []),
        ("", "close()", []),
    ],
)
def test_only_one_for_one_replacements_are_substitutions(old_code, new_code, expected):
    assert find_substitutions(old_code, new_code) == expected
