"""Index the functions of a file, to find the one that a comment may have been copied from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from engine.comments.sentences import parse_first_sentence
from engine.text.verb_lexicon import extract_topic_words
from engine.types.symbol import Function

_MAX_GROUP_SIZE = 50
KeyFunction = Callable[[Function], Hashable]


def _get_sentence_key(function: Function) -> Hashable:
    sentence = parse_first_sentence(function)
    return sentence and sentence.text.lower().rstrip(".")


def _get_topic_key(function: Function) -> Hashable:
    return function.scope, extract_topic_words(function.name)


class SiblingIndex:
    def __init__(self, functions: Sequence[Function]) -> None:
        self._functions = functions
        self._groups: dict[KeyFunction, dict[Hashable, list[Function]]] = {}

    def find_by_same_sentence(self, function: Function) -> list[Function]:
        return self._find_by_key(function, _get_sentence_key) if function.doc else []

    def find_by_same_topic(self, function: Function) -> list[Function]:
        return self._find_by_key(function, _get_topic_key)

    def _find_by_key(self, function: Function, get_key: KeyFunction) -> list[Function]:
        if get_key not in self._groups:
            self._groups[get_key] = defaultdict(list)
            for other in self._functions:
                self._groups[get_key][get_key(other)].append(other)
        return [
            other for other in self._groups[get_key][get_key(function)][:_MAX_GROUP_SIZE] if other.name != function.name
        ]
