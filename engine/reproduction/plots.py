"""Plot confusion matrices."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from engine.classifiers.model_card import Card


def plot_confusion_matrix(card: Card, setting: str, output_directory: Path) -> Path:
    """Write a PNG file and return its path. Colours are normalized by row, because "other" dominates the counts."""
    title_parts = [card["model"], card["language"], card["condition"], setting]
    path = output_directory / f"confusion-{'-'.join(title_parts).replace('/', '-')}.png"
    counts = np.array(card["settings"][setting]["confusion"])
    classes = card["settings"][setting]["classes"]
    row_fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    height_inches = 1.6 + 0.36 * len(classes)
    figure = Figure(figsize=(max(height_inches, 5), height_inches), layout="constrained")
    axes = figure.subplots()
    axes.imshow(row_fractions, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="predicted", ylabel="written")
    figure.suptitle(", ".join(title_parts), fontsize=11)
    for row, column in zip(*counts.nonzero(), strict=True):
        colour = "white" if row_fractions[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", fontsize=8, color=colour)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)
    return path
