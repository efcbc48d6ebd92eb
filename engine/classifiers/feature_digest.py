"""Detect a classifier that was trained on other features than the current extractors produce.

A classifier ignores unknown features, so a renamed one would otherwise degrade it silently. Its card stores a digest
of the features of fixed probe inputs. The probes are built without a parser, so that they load no grammar.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

from engine.classifiers.action_word_features import extract_action_word_features
from engine.classifiers.features import extract_category_features, extract_sentence_features
from engine.types.symbol import Function, InsertionPoint, Parameter
from engine.types.traits import LanguageTraits

# Returns the feature bags of each probe input.
FeatureProbe = Callable[[], Iterable[Sequence[Sequence[str]]]]

_METHOD_BODY = "{ count += 1; if (item == null) return this; items.addLast(item); return this; }"
_FUNCTION_BODY = "{ removeEntry(table, 0); }"
_PROBE_METHOD = Function(
    path="Queue.java",
    language="java",
    traits=LanguageTraits(doc_tool="javadoc", has_void_type=True),
    name="addPendingItem",
    scope=("TaskQueue",),
    line=1,
    start_line=1,
    end_line=1,
    doc=None,
    annotations="@Override",
    signature="public static TaskQueue addPendingItem(Item item)",
    role="function",
    body=_METHOD_BODY,
    own_body=_METHOD_BODY,
    parameters=(Parameter("item", "Item"),),
    result="TaskQueue",
    bases=("AbstractQueue",),
    override=True,
    has_non_doc_comment=False,
    insertion_point=InsertionPoint(1, 0, ""),
)
# Together, these produce every kind of feature. Changing a probe changes the digests.
PROBE_FUNCTIONS = (
    _PROBE_METHOD,
    replace(
        _PROBE_METHOD,
        name="remove_entry",
        scope=(),
        annotations="",
        signature="void remove_entry(table *table)",
        body=_FUNCTION_BODY,
        own_body=_FUNCTION_BODY,
        parameters=(Parameter("table", "table *"),),
        result="void",
        bases=(),
        override=False,
        public=False,
    ),
)
_PROBE_SENTENCE = "Returns the maxSize of the queue, or 0 if it is empty."

# By model name.
FEATURE_PROBES: Mapping[str, FeatureProbe] = {
    "action-word": lambda: map(extract_action_word_features, PROBE_FUNCTIONS),
    "category": lambda: map(extract_category_features, PROBE_FUNCTIONS),
    "comment-category": lambda: [[extract_sentence_features(_PROBE_SENTENCE)]],
}


def compute_feature_digest(probe: FeatureProbe) -> str:
    # The order within a bag does not affect a prediction.
    features = [[sorted(bag) for bag in bags] for bags in probe()]
    return sha256(json.dumps(features).encode()).hexdigest()[:16]
