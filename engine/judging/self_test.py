"""One small request with known answers, which detects a model that reports true statements or misses false ones."""

from functools import cache

from engine.diff.comparison import compare_sources
from engine.index.memory_repository import MemoryRepository
from engine.index.retrieval.passages import list_passages
from engine.index.symbol_table import RepositoryIndex
from engine.judging.hunks import list_hunks
from engine.judging.replies import Claim
from engine.judging.requests import JudgeRequest, build_request
from engine.judging.verification import verify_claims
from engine.types.source import Source

_CODE = '''\
def find_locker(lockers, size, attempts={attempts}):
    """Return the first free locker of the given size."""
    for _ in range(attempts):
        for locker in lockers:
            if locker.is_free and locker.size == size:
                return locker
        # Wait one second before the next attempt.
        time.sleep(1)
    {failure}
'''
_PAGE = """\
`find_locker` returns `None` if every locker is taken.

Pass `attempts=1` to search only once.

By default, the search is made 3 times.
"""
_FALSE_PAGE_LINES = {1, 5}


@cache
def build_self_test() -> JudgeRequest:
    old = Source("lockers.py", _CODE.format(attempts=3, failure="return None").encode())
    new = Source("lockers.py", _CODE.format(attempts=8, failure="raise LookupError(size)").encode())
    page = Source("README.md", _PAGE.encode())
    comparison = compare_sources([old, page], [new, page])
    hunks, _ = list_hunks(comparison, RepositoryIndex(MemoryRepository([new, page])))
    passages = (passage for file in comparison.files for passage in file.get_view(list_passages))
    return build_request(passages, (line for hunk in hunks for line in hunk.lines))


def passes_self_test(claims: list[Claim]) -> bool:
    reported = {
        (candidate.symbol.path, candidate.symbol.line) for candidate in verify_claims(claims, build_self_test())
    }
    return reported == {("README.md", line) for line in _FALSE_PAGE_LINES}
