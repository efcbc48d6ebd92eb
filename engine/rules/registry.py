"""The list of rules."""

from engine.rules import wrong_claim
from engine.rules.dead_reference import rule as dead_reference
from engine.rules.missing_doc import rule as missing_doc
from engine.rules.stale_example import rule as stale_example
from engine.rules.stale_name import rule as stale_name
from engine.rules.stale_param import rule as stale_param
from engine.rules.stale_value import rule as stale_value
from engine.rules.wrong_term import rule as wrong_term
from engine.rules.wrong_type import rule as wrong_type
from engine.rules.wrong_verb import rule as wrong_verb

# In order of precedence: where two rules find one mistake, the earlier reports it.
RULES = (
    wrong_verb.RULE,
    wrong_term.RULE,
    stale_param.RULE,
    stale_value.RULE,
    stale_name.RULE,
    dead_reference.RULE,
    stale_example.RULE,
    wrong_type.RULE,
    wrong_claim.RULE,
    missing_doc.RULE,
)
RULES_BY_NAME = {rule.name: rule for rule in RULES}
