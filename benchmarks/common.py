"""What the benchmarks share."""

import argparse
from pathlib import Path

from bot.git.corpus import open_repository_copy
from bot.git.snapshot import Commit
from engine.training.corpus import RepositoryEntry, read_repository_list

LIST = Path("models/corpus-repositories.csv")
# Outside the corpus, for a first reading of the rules. Replace them after tuning on their findings.
UNSEEN_COMMITS = {
    "redis/jedis": "65bd72fbbff89aea0304bf4ac572572584625ab1",
    "pydantic/pydantic": "4ac5e67a420ca30f045e9942d01c1b5115672c51",
    "python-poetry/poetry": "62d2c47b4ed41ecc3eda6f5706fd046e9f8c7d7a",
    "c-ares/c-ares": "20075bc4f646f741951106ffe6caed2c098aa557",
    "google/benchmark": "ba10395624efe43eb921017b3c5c8f44466a33e5",
    "MassTransit/MassTransit": "42e28676e3037acdf496b36b35b959bfe6318802",
    "webpack/webpack-dev-server": "6f143e7574b000826e4ba317925b9326a8184a58",
    "excalidraw/excalidraw": "110cc7c67edcaa99c579dc66c5f89ee1d2a74042",
    "gohugoio/hugo": "d423ec6a193aeee28215aeec1f475841c80a5318",
    "tokio-rs/axum": "be2a18d3d539b269cabf1cedb867fd7b2bc24423",
}


def create_parser(description: str | None, *, data: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--copies", type=Path, default=Path(".cache/repositories"), help="holds OWNER/NAME clones")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"))
    if data:
        parser.add_argument("data", type=Path, help="the directory with the evaluation sets")
    return parser


def list_test_repositories() -> list[RepositoryEntry]:
    return [entry for entry in read_repository_list(LIST) if entry.split == "test"]


def open_commit(copies: Path, repository: str, commit: str) -> Commit:
    return open_repository_copy(copies, RepositoryEntry(repository, commit, "", "test"))


def format_share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"
