"""The trainers of the acceptance card and the router card."""

from dataclasses import replace

import pytest

from engine.classifiers.model_store import ModelStore
from engine.drafting.routing import SummarizerEnsemble
from engine.drafting.summarizers import LANGUAGE_MODEL, LITERAL, SummaryCandidate
from engine.drafting.verification import predict_probability
from engine.errors import InputError
from engine.index.memory_repository import MemoryRepository
from engine.training.draft_acceptance import LabelledDraft, fit_acceptance, load_labelled_drafts
from engine.training.draft_samples import build_inputs
from engine.training.router import fit_router
from engine.types.source import Source
from tests.support.in_memory import UnavailableGenerator


def test_acceptance_thresholds_separate_false_drafts():
    drafts = [
        LabelledDraft(f"made/box{number % 5}", {"constant": 1, "log_probability": value}, True, label)
        for number in range(20)
        for value, label in ((-0.2, "acceptable"), (-1.5, "false"))
    ]
    card = fit_acceptance(drafts)
    assert card["scores"]["accepted_in_cross_validation"] == {"acceptable": 20}
    accepted, rejected = (predict_probability(draft.features, card["weights"]["true"]) for draft in drafts[:2])
    assert accepted >= card["thresholds"]["true"] > rejected


@pytest.mark.parametrize(("row", "message"), [("x,Adds.,0,0,good", "label 'good'"), ("x,,0,0,false", "labels.csv:2")])
def test_malformed_labels_are_rejected(tmp_path, row, message):
    path = tmp_path / "labels.csv"
    header = "repository,path,line,name,summarizer,draft,log_probability,min_log_probability,label"
    path.write_text(f"{header}\na/b,a.py,1,add,{row}\n")
    with pytest.raises(InputError, match=message):
        list(load_labelled_drafts(path, None))


def test_router_learns_a_route_for_each_category():
    summary = "Counts the boxes on the shelf."
    repository = MemoryRepository(
        [Source("a.py", f'def count(shelf):\n    """{summary}"""\n    shelf.boxes()'.encode())]
    )
    (item,) = build_inputs(repository.load_functions(["a.py"]), repository, ModelStore())
    best_by_category = {"what": LANGUAGE_MODEL, "property": LITERAL}
    inputs = [
        replace(item, prediction=replace(item.prediction, category=category)) for category in [*best_by_category] * 20
    ]

    def write_candidates(requests):
        return [
            SummaryCandidate(
                name, summary if best_by_category[each.prediction.category] == name else "Counts shelf boxes.", {}
            )
            if name in best_by_category.values()
            else None
            for each, name in requests
        ]

    ensemble = replace(SummarizerEnsemble.load(ModelStore(), UnavailableGenerator()), write=write_candidates)
    routes = fit_router(inputs, ensemble)["routes"]
    assert {category: routes[category][0][0] for category in best_by_category} == best_by_category
