import pytest

from docs import generate
from engine import fixes
from engine.rules.registry import RULES
from tests.support.rule_examples import list_example_sources, run_example

EXAMPLES = [
    pytest.param(rule, example, id=f"{rule.name}: {example.title}") for rule in RULES for example in rule.examples
]


@pytest.mark.parametrize(("rule", "example"), EXAMPLES)
def test_example_gives_documented_result(rule, example):
    source, *other_sources = list_example_sources(example)
    findings = run_example(example, [source, *other_sources])
    if example.fixed is None:
        assert findings == ()
        return
    assert [(finding.rule, finding.path) for finding in findings] == [(rule.name, example.path)]
    fix = findings[0].fix
    assert ("\n".join(line.strip() for line in fix.text.split("\n")) if fix else "") == example.fixed
    if fix:
        assert run_example(example, [fixes.apply_fixes(source, [fix]), *other_sources]) == ()


def test_rules_page_is_current():
    assert generate.render_rules_page() == (generate.DOCS / "rules.md").read_text(), "run `make docs`"
