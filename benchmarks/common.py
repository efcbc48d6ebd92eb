"""What the benchmarks share."""

import argparse
from pathlib import Path

from bot.git.corpus import open_repository_copy
from bot.git.snapshot import Commit
from engine.training.corpus import RepositoryEntry, read_repository_list

LIST = Path("models/corpus-repositories.csv")
# One repository in each language, outside the corpus, for first readings.
UNSEEN_COMMITS = {
    "apache/zookeeper": "53a78e36f99602162643303ab330377fc383b41f",
    "scikit-image/scikit-image": "cd0a3d22b9f359f05618d75d5c7a29b91b4951ca",
    "MonoGame/MonoGame": "125c21d31cb71fb6e4f6f1bab7dbbeab930bdc34",
    "FreeRTOS/FreeRTOS-Kernel": "4269c69a16f924c11adeedbb31591f6fad9f41b2",
    "Leaflet/Leaflet": "c96f31a7a350a07cfbc852cf88e6ca69af5f5ec9",
    "ReactiveX/rxjs": "54796b38a57e6309f9861e174737479bb3f63f61",
    "quickwit-oss/tantivy": "70f0b039f5ea92ec6c38be4904f774b9d3444e65",
    "hashicorp/serf": "a24f620f9e5b291f6d4610e275086250463eeb64",
    "osmcode/libosmium": "97dccf105391d410701ae8bd52170dc0ee041373",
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
