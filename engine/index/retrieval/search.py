"""Search a repository for the passages that match queries: first its files by their words, then their passages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from math import inf

from engine.index.retrieval.file_search import FileSearch
from engine.index.retrieval.passage_search import PassageSearch, Query
from engine.index.retrieval.passages import Passage, list_passages
from engine.index.retrieval.visibility import load_visible_file
from engine.index.symbol_table import RepositoryIndex
from engine.types.parsed_file import ParsedFile

# For a change of up to this many files, the files that are loaded for each. Steps keep the results stable.
_FILE_COUNTS = ((4, 32), (8, 18), (16, 8), (40, 6), (inf, 3))
# The share of them that the second hop selects.
_HOP_SHARE = 0.3


def _load_documented_files(paths: Iterable[str], index: RepositoryIndex, count: int) -> list[ParsedFile]:
    files = (load_visible_file(path, index) for path in paths)
    return list(islice((file for file in files if file and file.get_view(list_passages)), count))


def _create_passage_search(
    queries: Sequence[Query], file_search: FileSearch, index: RepositoryIndex, file_count: int
) -> PassageSearch:
    """Load the files that best match `queries`, which are those of one changed file."""
    weights: dict[str, float] = defaultdict(float)
    for query in queries:
        for term, weight in query.weights.items():
            weights[term] = max(weights[term], weight)
    changed_path, hop_count = queries[0].path, int(_HOP_SHARE * file_count)
    paths = file_search.rank_paths(weights, {name for query in queries for name in query.identifiers}, changed_path)
    files = _load_documented_files(dict.fromkeys([changed_path, *paths]), index, file_count - hop_count)
    hop_weights = PassageSearch(files, file_search, changed_path).expand_query(weights)
    loaded_paths = {file.source.path for file in files}
    other_words = {path: index.repository.words_by_path[path] for path in paths if path not in loaded_paths}
    hop_paths = FileSearch(other_words, hop_weights).rank_paths(hop_weights, set(), changed_path)
    files += _load_documented_files(dict.fromkeys([*hop_paths, *other_words]), index, hop_count)
    return PassageSearch(sorted(files, key=lambda file: file.source.path), file_search, changed_path)


def search_passages(queries: Sequence[Query], index: RepositoryIndex) -> list[dict[Passage, float]]:
    """Return, for each of `queries`, the matching passages with their scores, best first."""
    queries_by_path = defaultdict(list)
    for query in queries:
        queries_by_path[query.path].append(query)
    file_search = FileSearch(index.repository.words_by_path, {term for query in queries for term in query.weights})
    file_search.add_identifiers((name for query in queries for name in query.identifiers), queries_by_path.keys())
    file_count = next(count for limit, count in _FILE_COUNTS if len(queries_by_path) <= limit)
    searches = {
        path: _create_passage_search(group, file_search, index, file_count) for path, group in queries_by_path.items()
    }
    return [searches[query.path].score_passages(query) for query in queries]
