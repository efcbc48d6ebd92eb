"""The repository index returns correct functions however its database is corrupted."""

import random
from types import SimpleNamespace

import pytest

from bot.git import index_cache
from engine.types.source import Source

SOURCE = Source("shelf.py", b'def count_boxes(shelf):\n    """Count the boxes."""\n    return len(shelf.boxes)\n')


@pytest.fixture
def read_functions(tmp_path):
    repository = index_cache.IndexedRepository(SimpleNamespace(read=lambda _: SOURCE), tmp_path)
    return lambda: repository.load_functions([SOURCE.path])


@pytest.mark.parametrize(
    "corrupt",
    [
        pytest.param(lambda data: data[: len(data) // 2 + 1], id="truncated"),
        pytest.param(lambda data: bytes(len(data)), id="zeroed"),
        pytest.param(lambda data: data[:4096] + bytes(len(data) - 4096), id="zeroed-pages"),
        pytest.param(lambda data: data.replace(b"count_boxes", b"count_foxes"), id="valid-json"),
        pytest.param(lambda data: data.replace(b"count_boxes", b"count_\xffoxes"), id="invalid-utf8"),
        pytest.param(lambda data: data.replace(b"value BLOB", b"valve BLOB"), id="schema"),
    ],
)
def test_a_corrupt_index_is_rebuilt_in_the_same_run(read_functions, tmp_path, monkeypatch, corrupt):
    expected = read_functions()
    assert [function.name for function in expected] == ["count_boxes"]
    path = tmp_path / "index.sqlite"
    path.write_bytes(corrupt(path.read_bytes()))
    assert read_functions() == expected
    monkeypatch.setattr(index_cache, "_parse_or_none", lambda _: pytest.fail("cache miss after the rebuild"))
    assert read_functions() == expected


def test_no_bit_flip_changes_the_result(read_functions, tmp_path):
    expected, path, generator = read_functions(), tmp_path / "index.sqlite", random.Random(0)
    intact = path.read_bytes()
    for offset in generator.sample([offset for offset, byte in enumerate(intact) if byte], 200):
        data = bytearray(intact)
        data[offset] ^= 1 << generator.randrange(8)
        path.write_bytes(data)
        assert read_functions() == expected, offset
