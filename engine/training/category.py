"""Train the category predictors, from code and from a comment, on a published set of labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

from openpyxl import load_workbook
from openpyxl.utils.exceptions import InvalidFileException
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold

from engine.classifiers.features import extract_sentence_features
from engine.classifiers.model_card import Card, write_card
from engine.classifiers.network import Bags
from engine.classifiers.predictors import extract_category_features
from engine.errors import InputError
from engine.parsing.extraction import extract_functions
from engine.training.classifier_training import LabelledExample, TrainingConfig, fit_classifier
from engine.types.source import Source, UnreadableError, encode
from engine.types.symbol import Function

TRAINING_CONFIG = TrainingConfig(width=32, epochs=4, min_groups=3)
CATEGORIES = ("what", "why", "how-to-use", "how-it-is-done", "property", "others")
_NOISY_LABEL = "noisy"
_FOLD_COUNT = 10
_DOME_CREDIT = "Mu et al., ICSE 2023, labelled by that study's five developers: ICSE-DOME/DOME at cfde8e4"
_CHEN_CREDIT = "Chen et al., TOSEM 2021, labelled by that study's three coders: chenqiuyuan/TOSEM_CodeSum at 0d8abc0"


@dataclass(frozen=True)
class LabelledComment:
    """A workbook row. The `repr` is part of the cache key of cross-validation folds."""

    code: str
    comment: str
    category: str

    @property
    def method_key(self) -> str:
        """The code without whitespace, which identifies duplicates of a method."""
        return "".join(self.code.split())


def _read_sheet_rows(workbook_path: Path) -> list[list[str]]:
    try:
        with closing(load_workbook(workbook_path, read_only=True)) as workbook:
            rows = workbook.worksheets[0].iter_rows(values_only=True)
            return [["" if cell is None else str(cell).strip() for cell in row] for row in rows] or [[]]
    except (InvalidFileException, BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{workbook_path} is not an .xlsx workbook") from None


def _parse_row(cells: Mapping[str, str], columns: Sequence[str], location: str) -> LabelledComment:
    code, comment, label = (cells.get(name, "") for name in columns)
    row = LabelledComment(code, comment, label.lower().replace("_", "-"))
    if row.category not in (*CATEGORIES, _NOISY_LABEL):
        raise InputError(f"{location} has the label {label[:40]!r}; expected one of {', '.join(CATEGORIES)}")
    if not code:
        raise InputError(f"{location} has no code")
    return row


def read_labels(workbook_path: Path) -> tuple[list[LabelledComment], str]:
    """Return the rows that have a comment and are not labelled noisy, and the data set's attribution."""
    header, *rows = _read_sheet_rows(workbook_path)
    for columns, credit in ((("code", "comment", "label"), _DOME_CREDIT), (("Code", "NL", "Label"), _CHEN_CREDIT)):
        if set(columns) <= set(header):
            parsed_rows = [
                _parse_row(dict(zip(header, row, strict=False)), columns, f"{workbook_path}: row {row_number}")
                for row_number, row in enumerate(rows, start=2)
                if any(row)
            ]
            usable_rows = [row for row in parsed_rows if row.comment and row.category != _NOISY_LABEL]
            if len({row.category for row in usable_rows}) < 2:
                raise InputError(f"{workbook_path} needs comments of at least two categories")
            return usable_rows, credit
    raise InputError(f"{workbook_path}: row 1 needs the columns code, comment and label, or Code, NL and Label")


def parse_java_function(code: str) -> Function | None:
    with suppress(UnreadableError):
        return next(iter(extract_functions(Source("A.java", encode(f"class A {{\n{code}\n}}")))), None)
    return None


@cache
def extract_code_bags(code: str) -> Bags | None:
    function = parse_java_function(code)
    return extract_category_features(function) if function else None


def _build_examples(
    rows: Sequence[LabelledComment], extract_bags: Callable[[LabelledComment], Bags | None]
) -> Iterator[LabelledExample]:
    for row in rows:
        if bags := extract_bags(row):
            yield LabelledExample(bags, row.category, row.method_key)


def _cross_validate(examples: Sequence[LabelledExample]) -> Card:
    expected, predicted = [], []
    for training_indices, test_indices in GroupKFold(_FOLD_COUNT).split(
        examples, groups=[example.group for example in examples]
    ):
        model = fit_classifier([examples[index] for index in training_indices], TRAINING_CONFIG)
        expected += [examples[index].label for index in test_indices]
        predicted += [model.predict_label(examples[index].bags) for index in test_indices]
    majority_predictions = [Counter(expected).most_common(1)[0][0]] * len(expected)
    return {
        "method": f"{_FOLD_COUNT} folds with no method on both sides; the data names no repositories to split by",
        "rows": len(expected),
        "weighted_f1": round(f1_score(expected, predicted, average="weighted"), 3),
        "majority_class_weighted_f1": round(f1_score(expected, majority_predictions, average="weighted"), 3),
    }


def train_category_classifiers(workbook_path: Path, models_directory: Path) -> Card:
    rows, credit = read_labels(workbook_path)
    tasks: dict[str, tuple[str, Callable[[LabelledComment], Bags | None]]] = {
        "category": ("the category of a function's comment, from its code", lambda row: extract_code_bags(row.code)),
        "comment-category": (
            "a comment's category, from its words",
            lambda row: [extract_sentence_features(row.comment)],
        ),
    }
    cards = {}
    for name, (predicts, extract_bags) in tasks.items():
        examples = list(_build_examples(rows, extract_bags))
        if len({example.group for example in examples}) < _FOLD_COUNT:
            raise InputError(f"{workbook_path} needs at least {_FOLD_COUNT} distinct Java methods")
        fit_classifier(examples, TRAINING_CONFIG).save(models_directory / name)
        cards[name] = {
            "predicts": predicts,
            "command": f"docverb train category --data {workbook_path.name}",
            "sources": [credit],
            "hyperparameters": asdict(TRAINING_CONFIG),
            "scores": _cross_validate(examples),
        }
        write_card(models_directory / name, cards[name])
    return cards
