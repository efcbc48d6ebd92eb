"""The settings that comparable training and evaluation runs share."""

from dataclasses import dataclass
from pathlib import Path

from engine.reproduction import dataset
from engine.reproduction.storage import Logger


@dataclass(frozen=True)
class ExperimentConfig:
    corpus_directory: Path
    work_directory: Path
    log: Logger
    language: str = "java"
    seed: int = 0

    def read_pairs(self, split: str) -> list[dataset.SummaryPair]:
        return dataset.read_corpus_pairs(self.corpus_directory, split, self.language)

    def get_run_directory(self, task: str, *name_parts: str) -> Path:
        return self.work_directory / "papers" / task / "-".join((*name_parts, self.language, f"seed{self.seed}"))
