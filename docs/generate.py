"""Write docs/rules.md from the rules' examples, and render the images."""

import subprocess
import tempfile
from pathlib import Path

from markdown_it import MarkdownIt

from bot.forges.github.dialect import GitHubDialect
from bot.model_loading.lazy_generator import LazyGenerator
from bot.review import hunks
from bot.review.markdown import Revisions
from bot.review.posting_plan import create_posting_plan
from engine import api
from engine.classifiers.model_store import ModelStore
from engine.index.memory_repository import MemoryRepository
from engine.parsing.languages import detect_language
from engine.parsing.pages.formats import detect_page_format
from engine.rules.base import RuleExample
from engine.rules.registry import RULES
from engine.types.source import Source
from tests.support.rule_examples import list_example_sources, run_example

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"
MARKER = "<!-- `make docs` writes the rest of this page from the rules' examples. -->\n"
STYLE = """
body { font: 14px sans-serif; margin: 12px }
section { border: 1px solid #d0d7de; border-radius: 6px; margin: 10px 0 }
section > * { margin: 8px 12px }
header { font: 12px monospace; color: #57606a }
pre { background: #e6ffec; padding: 6px }
pre:has(.language-suggestion)::before { content: "Suggested change\\A"; font: 11px sans-serif; color: #57606a }
p code, sub code { background: #eff1f3 }
"""


def _render_source(source: Source, *, shows_path: bool) -> str:
    language = detect_language(source.path)
    code = source.data.decode().strip("\n")
    fence = "````" if "```" in code else "```"
    block = f"{fence}{language.name if language else detect_page_format(source.path) or ''}\n{code}\n{fence}"
    return f"`{source.path}`\n\n{block}" if shows_path else block


def _render_example(example: RuleExample) -> str:
    sources = list_example_sources(example)
    findings = run_example(example, sources)
    change = ""
    if example.before:
        new_text, old_text = example.before
        change = (
            f" The change replaces `{old_text}` with `{new_text}`." if old_text else f" The change adds `{new_text}`."
        )
    blocks = "\n\n".join(_render_source(source, shows_path=len(sources) > 1) for source in sources)
    result_text = f"> {findings[0].message}" if findings else "No finding."
    return f"**{example.title}.**{change}\n\n{blocks}\n\n{result_text}\n"


def render_rules_page() -> str:
    sections = [
        f"\n## {rule.name}\n\n{rule.description}\n\n" + "\n".join(map(_render_example, rule.examples))
        for rule in RULES
        if rule.examples
    ]
    return (DOCS / "rules.md").read_text().partition(MARKER)[0] + MARKER + "".join(sections)


def draw_review() -> None:
    """Render the Markdown that the demo's change gets. Needs Chromium."""
    old, new = (
        Source("Playlist.java", (EXAMPLES / side / "Playlist.java").read_bytes()) for side in ("before", "after")
    )
    repository = MemoryRepository([new, Source("guide.md", (EXAMPLES / "after" / "guide.md").read_bytes())])
    report = api.review_change([old], [new], repository, ModelStore(), LazyGenerator(), frozenset())
    file_hunk = hunks.Hunk(range(1, len(new.lines)), (), (), 1, ())
    plan = create_posting_plan(
        report, {new.path: [file_hunk]}, [], None, Revisions("", "main", "", GitHubDialect()), 10
    )
    boxes = (
        f"<section><header>{comment.path}, line {comment.lines[0]}</header>"
        f"{MarkdownIt().render(comment.body)}</section>"
        for comment in plan.comments
    )
    with tempfile.TemporaryDirectory() as directory:
        page = Path(directory, "review.html")
        page.write_text(f"<meta charset=utf-8><style>{STYLE}</style><p>{plan.review_body}</p>{''.join(boxes)}")
        options = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=760,740"]
        subprocess.run(
            ["chromium", *options, f"--screenshot={DOCS / 'images/review.png'}", page], check=True, capture_output=True
        )


if __name__ == "__main__":
    (DOCS / "rules.md").write_text(render_rules_page())
    draw_review()
