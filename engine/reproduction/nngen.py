"""NNGen: reuse the summary of the most similar training function."""

from collections.abc import Sequence
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import NearestNeighbors

from engine.reproduction import storage
from engine.reproduction.views import Snippet
from engine.text.tokenization import split_words
from engine.training.metrics import Tokens, compute_smoothed_bleu

PAIRS_FILE = "pairs.json"
_SHORTLIST_SIZE = 5


def _tokenize_code(snippet: Snippet) -> list[str]:
    return split_words(snippet.code) or ["?"]


def save_examples(examples: Sequence[tuple[Snippet, Tokens]], output_directory: Path) -> None:
    rows = [(" ".join(_tokenize_code(snippet)), summary) for snippet, summary in examples]
    storage.write_json(output_directory / PAIRS_FILE, rows)


class NNGenSummarizer:
    """Retrieves from the examples that `save_examples` wrote to `directory`."""

    def __init__(self, directory: Path) -> None:
        self._codes, self._summaries = zip(*storage.read_json(directory / PAIRS_FILE), strict=True)
        self._vectorizer = CountVectorizer(analyzer=str.split)
        self._index = NearestNeighbors(n_neighbors=min(_SHORTLIST_SIZE, len(self._codes)), metric="cosine")
        self._index.fit(self._vectorizer.fit_transform(self._codes))

    def generate_summaries(self, snippets: Sequence[Snippet]) -> list[list[str]]:
        """Shortlist by the cosine similarity of word counts, then rerank by BLEU, which is sensitive to word order."""
        queries = [_tokenize_code(snippet) for snippet in snippets]
        shortlists = self._index.kneighbors(self._vectorizer.transform(map(" ".join, queries)), return_distance=False)
        summaries = []
        for query, indices in zip(queries, shortlists, strict=True):
            _, best_index = max((compute_smoothed_bleu(self._codes[index].split(), query), index) for index in indices)
            summaries.append(self._summaries[best_index])
        return summaries
