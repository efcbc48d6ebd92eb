"""The comment's action word contradicts the code."""

from collections.abc import Iterator

from engine.candidates import Candidate, Kind
from engine.comments.sentences import Sentence
from engine.rules import confidence
from engine.rules.base import Rule, RuleContext, RuleExample, check_individually
from engine.rules.wrong_verb import NAME, prediction
from engine.rules.wrong_verb.actions import find_action, find_inverted_action
from engine.rules.wrong_verb.fixes import replace_verb
from engine.rules.wrong_verb.mismatches import VerbMismatch, find_verb_mismatch, shares_topic
from engine.text.verb_lexicon import are_synonyms, extract_action_verbs


def _create_kind(name: str, evidence: str, level: float) -> Kind:
    return Kind(
        NAME, name, f"The comment says {{words}}, but {evidence}. Either the comment or the code is wrong.", level
    )


COPIED_VERB = _create_kind(
    "copied-verb",
    "the function is named {name}. The same sentence also documents {sibling}, on line {line}",
    confidence.VERY_HIGH,
)
OPPOSITE_VERB = _create_kind("opposite-verb", "the function is named {name}", confidence.HIGH)
CONFIRMED_VERB = _create_kind(
    "confirmed-verb",
    "the function is named {name}, and the action word predicted from its code is {predicted}",
    confidence.HIGH,
)
PREDICTED_VERB = _create_kind(
    "predicted-verb", "the code is {code}, and the action word predicted from it is {predicted}", confidence.MEDIUM
)
INVERTED_ACTION = _create_kind("inverted-action", "this change makes the code {code}", confidence.VERY_HIGH)


def _get_verb_span(sentence: Sentence) -> tuple[int, int]:
    return sentence.word_start, sentence.word_start + len(sentence.word)


def _check_mismatch(context: RuleContext, sentence: Sentence, mismatch: VerbMismatch) -> Candidate | None:
    function, span, original = context.function, _get_verb_span(sentence), mismatch.original
    # A sentence about another object stays false with the right verb.
    fix = replace_verb(context, sentence, mismatch.code_verb) if shares_topic(function, sentence) else []
    if mismatch.is_proven and original:
        return context.create_candidate(
            COPIED_VERB, span, fix=fix, name=function.name, sibling=original.name, line=original.line
        )
    if mismatch.is_proven:
        return context.create_candidate(OPPOSITE_VERB, span, fix=fix, name=function.name)
    predicted = prediction.predict_code_verb(function, sentence.verb, mismatch, context.environment.models)
    if predicted is None:
        return None
    if mismatch.is_in_name:
        return context.create_candidate(CONFIRMED_VERB, span, fix=fix, name=function.name, predicted=predicted)
    action = find_action(function, mismatch.code_verb)
    code = context.find_code_line(action.code) if action else function.own_body.strip("{}")
    fix = replace_verb(context, sentence, predicted)
    return context.create_candidate(PREDICTED_VERB, span, fix=fix, code=code, predicted=predicted)


def _check_inverted_action(context: RuleContext, sentence: Sentence) -> Candidate | None:
    function, old = context.function, context.old
    if old is None or not context.old_comment_contains(sentence.word):
        return None
    if not (action := find_inverted_action(old, function, sentence.verb)):
        return None
    # If the name still has the comment's verb, the code is more likely to be wrong.
    is_named_for_verb = any(are_synonyms(sentence.verb, verb) for verb in extract_action_verbs(function.name))
    fix = [] if is_named_for_verb else replace_verb(context, sentence, action.verb)
    code = context.find_code_line(action.code)
    return context.create_candidate(INVERTED_ACTION, _get_verb_span(sentence), fix=fix, code=code)


def check_verb(context: RuleContext) -> Iterator[Candidate]:
    sentence = context.sentence
    if sentence is None or not sentence.summary:
        return
    candidate = _check_inverted_action(context, sentence)
    if candidate is None and (mismatch := find_verb_mismatch(context.function, sentence, context.siblings)):
        candidate = _check_mismatch(context, sentence, mismatch)
    if candidate:
        yield candidate


RULE = Rule(
    NAME,
    "The comment's action word is the opposite of the verb in the function's name, or of the one that is predicted "
    "from its code.",
    check_individually(check_verb),
    (
        RuleExample(
            "Copied comment",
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
            "The name has no verb, so the classifier predicts one from the body",
            "cache.py",
            '''
            def forget(self, key):
                """Add the key to the cache."""
                self.keys.remove(key)
            ''',
            '"""Remove the key from the cache."""',
        ),
        RuleExample(
            "The change inverts the code under its comment",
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
