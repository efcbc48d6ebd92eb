"""Find the tokens, and the words inside identifiers, that a change replaces one for one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

from engine.diff.code_change import CodeChange, split_tokens
from engine.text.tokenization import match_case, split_words

_MAX_ALIGNED_TOKENS = 400
_MAX_REPLACEMENT_WORDS = 2


@dataclass(frozen=True)
class Substitutions:
    tokens: Mapping[str, str]
    # The lower-case words that are the only difference between two tokens, as "file" is in `fileId` and `tableId`.
    words: Mapping[str, str]

    def find_replacement(self, word: str) -> str:
        """Return the text that replaces `word` in a comment, in its letter case and number, or ""."""
        if word in self.tokens:
            return self.tokens[word]
        lower_case = word.lower()
        if lower_case in self.words:
            return match_case(word, self.words[lower_case])
        singular = self.words.get(lower_case[:-1], "") if lower_case.endswith("s") else ""
        return match_case(word, f"{singular}s") if singular and not singular.endswith(("s", "x", "y", "h")) else ""


def _select_unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    replacements = defaultdict(set)
    for old, new in pairs:
        replacements[old].add(new)
    return {old: new for old, (new, *others) in replacements.items() if not others}


def _align_tokens(change: CodeChange) -> Iterator[tuple[str, str]]:
    old, new = (split_tokens(text)[:_MAX_ALIGNED_TOKENS] for text in (change.removed_text, change.added_text))
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if operation == "replace" and old_end - old_start == new_end - new_start:
            yield from zip(old[old_start:old_end], new[new_start:new_end], strict=True)


def _find_token_substitutions(change: CodeChange) -> dict[str, str]:
    """Map each name, number or one-word string that `change` replaces by one token of the same class to that token."""
    pairs = (
        (old.strip("\"'"), new.strip("\"'"))
        for old, new in _align_tokens(change)
        if (old[0] in "\"'", old[0].isdigit()) == (new[0] in "\"'", new[0].isdigit())
    )
    return _select_unambiguous(pair for pair in pairs if all(token.replace("_", "").isalnum() for token in pair))


def _count_common_prefix(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def _find_replaced_words(old_name: str, new_name: str) -> Iterator[tuple[str, str]]:
    old, new = split_words(old_name), split_words(new_name)
    prefix_length = _count_common_prefix(old, new)
    old, new = old[prefix_length:], new[prefix_length:]
    suffix_length = _count_common_prefix(old[::-1], new[::-1])
    if len(old) - suffix_length == 1 and 0 < len(new) - suffix_length <= _MAX_REPLACEMENT_WORDS:
        yield old[0], " ".join(new[: len(new) - suffix_length])


def find_substitutions(change: CodeChange) -> Substitutions:
    tokens = _find_token_substitutions(change)
    return Substitutions(
        tokens, _select_unambiguous(pair for item in tokens.items() for pair in _find_replaced_words(*item))
    )
