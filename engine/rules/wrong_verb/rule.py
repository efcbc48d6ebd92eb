"""The comment's action word contradicts the code."""

import re
from collections.abc import Iterator

from engine.classifiers.model_store import ModelStore
from engine.classifiers.predictors import predict_action_words
from engine.comments.sentences import Sentence
from engine.fixes import Edit
from engine.rules import confidence
from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.wrong_verb.evidence import (
    Action,
    VerbMismatchCandidate,
    extract_actions,
    extract_features,
    find_verb_mismatch,
)
from engine.rules.wrong_verb.feature_probe import extract_probe_features
from engine.text.tokenization import is_english, split_words, stem_word
from engine.text.verb_lexicon import are_opposed, are_synonyms, extract_action_verbs, get_verb_groups
from engine.text.verbs import get_lemma, inflect_verb
from engine.types.finding import Finding, quote_code

NAME = "wrong-verb"
WRONG = "wrong"
_VERBS_WITH_FROM = {"remove", "read", "subtract", "disconnect", "unbind", "unlink", "pull"}
_VERBS_WITH_TO = {"add", "write", "connect", "link"}
_MESSAGE_SUFFIX = "Either the comment or the code is wrong."


def _replace_verb(context: RuleContext, sentence: Sentence, verb: str) -> list[Edit]:
    """Return the edits that replace the verb, its preposition, and a copied leading function name.

    Return no edits if the comment repeats the verb, or if it is unclear which preposition belongs to the verb.
    """
    end = sentence.word_start + len(sentence.word)
    # A tag's name, as in `@return` or `<returns>`, is no repetition.
    later_words = split_words(re.sub(r"[@\\<:]/?\w+|\w+:", " ", context.text[end:]))
    if any(get_lemma(word) == sentence.verb or stem_word(word) == stem_word(sentence.verb) for word in later_words):
        return []
    edits = [Edit(sentence.word_start, end, inflect_verb(verb, like=sentence.word))]
    sentence_text = context.text[: sentence.end]
    for old_groups, new_groups, pattern, word in (
        (
            _VERBS_WITH_TO,
            _VERBS_WITH_FROM,
            "to|into|onto|with" if get_verb_groups(sentence.verb) & {"connect", "link"} else "to|into|onto",
            "from",
        ),
        (_VERBS_WITH_FROM, _VERBS_WITH_TO, "from", "to"),
    ):
        if get_verb_groups(sentence.verb) & old_groups and get_verb_groups(verb) & new_groups:
            prepositions = re.compile(rf"\b(?:{pattern})(?=\s+([^\s.,]+))").finditer(sentence_text, end)
            # In "to run", it is no preposition.
            preposition_edits = [Edit(*match.span(), word) for match in prepositions if match[1] != get_lemma(match[1])]
            opposites = {"to", "into"} if word == "to" else {"from"}
            if len(preposition_edits) > 1 or not opposites.isdisjoint(split_words(sentence_text[end:])):
                return []
            edits += preposition_edits
    name = context.function.name
    if sentence.leading_name and not sentence.leading_name.endswith(name):
        edits.append(Edit(sentence.leading_name_start, sentence.leading_name_start + len(sentence.leading_name), name))
    return edits


def _is_fixable(candidate: VerbMismatchCandidate) -> bool:
    """Return whether the rest of the sentence stays grammatical when only the verb is replaced."""
    verb, code_verb = candidate.sentence.verb, candidate.code_verb
    has_particle = bool(
        re.match(r"\w+ (?:if|whether|true|false|that|up|out|down|for|or|and)\b", candidate.sentence.summary)
    )
    if has_particle or are_synonyms(code_verb, "check") or code_verb in ("tear", "look", "shut"):
        return False
    return are_opposed(verb, code_verb) or candidate.counterpart_function is not None


def _quote_action_line(context: RuleContext, action: Action) -> str:
    return quote_code(context.find_code_line(action.code))


def _describe_evidence(context: RuleContext, candidate: VerbMismatchCandidate) -> str:
    function = candidate.function
    matching_action = next(
        (action for action in extract_actions(function) if are_synonyms(action.verb, candidate.code_verb)), None
    )
    action_line = _quote_action_line(context, matching_action) if matching_action else ""
    if candidate.from_body:
        evidence = f"the code is {action_line or quote_code(function.own_body.strip('{}'))}"
    else:
        evidence = f"the function is named {quote_code(function.name)}"
        if action_line:
            evidence += f" and does {action_line}"
    if original := candidate.original:
        return (
            f"{evidence}. The same sentence stands on {quote_code(original.name)}, line {original.line}, which it fits."
        )
    return f"{evidence}."


def _find_inverted_action(context: RuleContext, sentence: Sentence) -> Action | None:
    """Return the opposite action with which the change replaced the documented one, or None."""
    if context.old is None or not context.old_comment_contains(sentence.word):
        return None
    old_actions, new_actions = extract_actions(context.old), extract_actions(context.function)
    if any(are_synonyms(sentence.verb, action.verb) for action in new_actions):
        return None
    for action in set(new_actions) - set(old_actions):
        for removed_action in (
            old_action
            for old_action in old_actions
            if are_synonyms(sentence.verb, old_action.verb) and are_opposed(old_action.verb, action.verb)
        ):
            # Only one action swapped for another, with the code around it as it was.
            call_site = re.search(rf"[\w.>-]{{0,80}}\s?{re.escape(action.code)}", context.function.own_body)
            is_same_call_site = (
                call_site and call_site[0].replace(action.code, removed_action.code) in context.old.own_body
            )
            if is_same_call_site and (get_verb_groups(sentence.verb) | get_verb_groups(action.verb)).isdisjoint(
                ("get", "check")
            ):
                return action
    return None


def score_candidate(candidate: VerbMismatchCandidate, models: ModelStore) -> float:
    probabilities = predict_action_words(candidate.function, models.load_classifier("action-word"))
    classifier = models.load_classifier(NAME, lambda: extract_probe_features(models))
    return classifier.predict_probabilities(extract_features(candidate, probabilities, models))[WRONG]


def _check(context: RuleContext) -> Iterator[Finding]:
    function, sentence = context.function, context.sentence
    if sentence is None or not sentence.verb or sentence.negated:
        return
    message_prefix = f"The comment says {quote_code(sentence.word)}, but"
    models = context.environment.models
    candidate = find_verb_mismatch(function, sentence, context.siblings)
    if (
        candidate
        and is_english(sentence.text)
        and (score := score_candidate(candidate, models)) >= models.read_card(NAME)["threshold"]
    ):
        fix = _replace_verb(context, sentence, candidate.code_verb) if _is_fixable(candidate) else []
        message = f"{message_prefix} {_describe_evidence(context, candidate)} {_MESSAGE_SUFFIX}"
        yield context.create_finding(NAME, sentence.word_start, sentence.word, message, score, fix)
    elif action := _find_inverted_action(context, sentence):
        # If the name still matches the comment, the code is more likely to be wrong.
        name_matches_comment = any(are_synonyms(sentence.verb, verb) for verb in extract_action_verbs(function.name))
        fix = [] if name_matches_comment else _replace_verb(context, sentence, action.verb)
        message = (
            f"{message_prefix} this change makes the code {_quote_action_line(context, action)}. {_MESSAGE_SUFFIX}"
        )
        yield context.create_finding(NAME, sentence.word_start, sentence.word, message, confidence.VERY_HIGH, fix)


RULE = Rule(
    NAME,
    "The comment's action word contradicts the code.",
    check_individually(_check),
    (
        RuleExample(
            "A sibling's comment, pasted",
            "Bus.java",
            """
            class Bus {
                /** Adds a listener to the bus. */
                void addListener(Listener listener) { listeners.add(listener); }

                /** Adds a listener to the bus. */
                void removeListener(Listener listener) { listeners.remove(listener); }
            }
            """,
            "/** Removes a listener from the bus. */",
        ),
        RuleExample(
            "The verb is behind a name and an adverb",
            "pump.go",
            """
            package pump

            // Stop gracefully starts the pump.
            func (p *Pump) Stop() { p.motor.Stop() }
            """,
            "// Stop gracefully stops the pump.",
        ),
        RuleExample(
            "The change flips the code under its comment",
            "stock.py",
            '''
            def apply(self, item):
                """Add the item to the stock."""
                self.items.remove(item)
            ''',
            '"""Remove the item from the stock."""',
            before=("remove", "add"),
        ),
        RuleExample(
            "An immutable value returns what a setter would store",
            "Money.java",
            """
            class Money {
                /** Returns a copy of this amount with the given scale. */
                Money setScale(int scale) { return new Money(value.setScale(scale), currency); }
            }
            """,
            None,
        ),
        RuleExample(
            "A negated verb, and a helper inside",
            "jobs.py",
            '''
            def remove_job(self, job):
                """Does not add the job again, whatever its state."""
                self.jobs.remove(job)

            def add_job(self, job):
                """Add a job, and return what takes it back."""
                def undo():
                    self.jobs.remove(job)
                return self.queue(job, undo)
            ''',
            None,
        ),
    ),
    covers_first_sentence=True,
)
