"""`/summarize`, through the Action's entry point. The App runs the same code."""

import pytest
from markdown_it import MarkdownIt

from bot.model_loading.lazy_generator import LazyGenerator
from bot.review import markers, summarize_command
from engine.generation.protocol import Generation
from tests.support.action import create_action_runner
from tests.support.cli import dedent_code
from tests.support.in_memory import UnavailableGenerator
from tests.support.samples import JAVA

BEFORE = dedent_code("""
    def total(prices):
        return sum(prices)


    def largest(prices):
        return max(prices)


    def forget_all(cart, log):
        log.write("emptied")
        cart.items.clear()
""")
AFTER = BEFORE[: BEFORE.index("def forget_all")].replace("sum(prices)", "round(sum(prices), 2)") + dedent_code("""
    def count_free(prices):
        return len([price for price in prices if price == 0])
""")


class StubGenerator:
    """Generates `text` for every prompt."""

    def __init__(self, text):
        self.text = text

    def generate(self, prompts):
        return [Generation(self.text, 0.0) for _ in prompts]


@pytest.fixture
def use_generator(monkeypatch):
    def set_generator(generator):
        monkeypatch.setattr("bot.cli.commands.action.LazyGenerator", lambda: generator)

    set_generator(UnavailableGenerator())
    return set_generator


@pytest.fixture
def pull(repo, github):
    repo.commit({"shop/cart.py": BEFORE, JAVA.path: JAVA.before})
    repo.commit({"shop/cart.py": AFTER, JAVA.path: JAVA.wrong}, branch="feature")
    return github.open_pull()


@pytest.fixture
def deliver_comment(github, use_generator, tmp_path, monkeypatch):
    def deliver_comment(pull, comment):
        name, event = pull.comment_event(comment)
        result = create_action_runner(tmp_path, monkeypatch)(event, name)
        assert result.status == 0, result.err

    return deliver_comment


@pytest.fixture
def send_command(pull, deliver_comment):
    def send_command(text="/summarize", login=pull.author, **anchor):
        """Comment in the conversation, or at a line. Return the answers that the pull request then has."""
        deliver_comment(
            pull, pull.add_review_comment(text, login, **anchor) if anchor else pull.add_issue_comment(text, login)
        )
        return list_answers(pull)

    return send_command


def list_answers(pull):
    comments = (*pull.issue_comments, *pull.review_comments)
    return [comment["body"] for comment in comments if comment["user"]["login"] == "github-actions[bot]"]


@pytest.mark.parametrize(
    ("body", "argument"),
    [
        ("/summarize", ""),
        ("Thanks!\r\n/summarize  src/a b.py \r\nMore.", "src/a b.py"),
        ("/summarize `Bus.add`", "Bus.add"),
        ("/summarize pkg/__init__.py", "pkg/__init__.py"),
        ("> quoted\n\n/summarize help", "help"),
        *((body, None) for body in ("/summarizer", "try /summarize", "`/summarize`", "`\n/summarize\n`")),
        *((body, None) for body in ("> /summarize", "> a quote goes on\n/summarize", "<!--\n/summarize\n-->")),
        *(
            (body, None)
            for body in ("```\n/summarize\n```", "~~~\n/summarize", "````\n```\n/summarize", "    /summarize")
        ),
    ],
)
def test_parse_command_argument(body, argument):
    assert summarize_command.parse_command_argument(body) == argument


def test_answer_lists_changed_functions_with_real_model(github, pull, send_command, monkeypatch):
    monkeypatch.setattr("bot.cli.commands.action.LazyGenerator", LazyGenerator)
    (answer,) = send_command()
    blob = f"{github.url}/octo/demo/blob"
    assert f"**changed** [`total`]({blob}/{pull.head_sha}/shop/cart.py#L1)" in answer
    assert f"**added** [`count_free`]({blob}/{pull.head_sha}/shop/cart.py#L9)" in answer
    assert f"**removed** [`forget_all`]({blob}/{pull.base_sha}/shop/cart.py#L9)" in answer
    assert answer.index("`shop/cart.py`") < answer.index(f"`{JAVA.path}`") < answer.index("**wrong-verb**")
    assert "[`largest`]" not in answer
    assert "retrieval alone" not in answer
    assert github.writes[0][1].endswith("/reactions")


def test_only_newer_command_replaces_answer(pull, send_command, deliver_comment):
    (by_directory,) = send_command("/summarize shop")
    assert ("[`total`]" in by_directory, "Bus" in by_directory, "*(uncertain)*" in by_directory) == (True, False, True)
    (by_name,) = send_command("/summarize Bus.removeListener")
    assert ("[`total`]" in by_name, "1 function (1 added)" in by_name) == (False, True)
    assert "No function" in send_command("/summarize Listener")[0]
    (help_text,) = send_command("/summarize help")
    assert "review thread" in help_text
    deliver_comment(pull, pull.issue_comments[0])
    assert list_answers(pull) == [help_text]


def test_released_answer_marker_is_parsed():
    assert markers.read_answer_marker("<!-- docverb:1 answer 3000000007 -->\n\ntext") == 3000000007


def test_answer_is_posted_once_despite_copied_marker_and_502(github, pull, send_command):
    pull.add_issue_comment(markers.format_answer_marker(10**12), "stranger")
    github.fail("POST", "/issues/1/comments$", 502, after_effect=True)
    assert len(send_command("/summarize help")) == 1


def test_thread_suggestion_preserves_other_lines(github, pull, send_command):
    (answer,) = send_command(path=JAVA.path, start_line=6, line=8, start_side="RIGHT")
    assert ("1 function" in answer, pull.issue_comments) == (True, [])
    fixed = github.git.read(pull.apply_suggestions(), JAVA.path).decode().split("\n")
    differing = [new for old, new in zip(JAVA.wrong.split("\n"), fixed, strict=True) if old != new]
    assert ["Removes" in line for line in differing] == [True]


def test_a_reply_is_answered_in_its_thread_by_an_edit(pull, send_command, deliver_comment):
    (answer,) = send_command(path=JAVA.path, line=9)
    assert ("```diff" in answer, "```suggestion" in answer) == (True, False)
    deliver_comment(pull, pull.add_reply(pull.review_comments[0], "/summarize total", pull.author))
    assert ["[`total`]" in answer for answer in list_answers(pull)] == [True]


def test_an_old_undocumented_function_gets_a_comment_on_request(github, pull, send_command, use_generator):
    use_generator(StubGenerator(" Returns the rounded total of the prices."))
    (answer,) = send_command(path="shop/cart.py", line=1)
    assert "missing-doc" not in answer
    assert b'rounded total of the prices."""' in github.git.read(pull.apply_suggestions(), "shop/cart.py")


def test_a_new_undocumented_function_has_its_finding(send_command, use_generator):
    use_generator(StubGenerator(" Counts the prices that are free."))
    assert "**missing-doc**" in send_command("/summarize count_free")[0]


def test_threads_on_deleted_empty_and_outdated_lines(repo, pull, send_command, deliver_comment):
    assert "**removed** [`forget_all`]" in send_command(path="shop/cart.py", line=10, side="LEFT")[0]
    assert "no function at this line" in send_command(path="shop/cart.py", line=3)[1]
    late = pull.add_review_comment("/summarize", pull.author, "shop/cart.py", 2)
    repo.commit({"shop/cart.py": AFTER.replace(", 2)", ", 3)")})
    deliver_comment(pull, late)
    assert "have changed" in list_answers(pull)[2]


def test_command_authorization(github, pull, send_command, tmp_path, monkeypatch):
    github.permissions.update(reader="read", writer="write")
    for login in ("reader", "stranger", "other[bot]"):
        send_command("/summarize help", login)
    send_command("> /summarize help")
    name, event = pull.comment_event(pull.add_issue_comment("/summarize help", pull.author))
    create_action_runner(tmp_path, monkeypatch)({**event, "action": "edited"}, name)
    create_action_runner(tmp_path, monkeypatch)({**event, "issue": {"number": 1}}, name)
    assert github.writes == []
    assert len(send_command("/summarize help", "writer")) == 1


def test_the_rate_is_limited_for_each_person(github, pull, send_command):
    for _ in range(summarize_command.MAX_COMMANDS_PER_HOUR):
        pull.add_issue_comment("/summarize", pull.author)
    assert send_command("/summarize help") == send_command("/summarize help") == []
    assert [content for _, content in github.reactions] == ["confused"]
    for comment in pull.issue_comments:
        comment["created_at"] = "2020-01-01T00:00:00Z"
    assert len(send_command("/summarize help")) == 1


def test_a_read_only_token_answers_in_the_step_summary(github, send_command, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_TOKEN", github.read_only_token)
    assert send_command() == []
    assert "count_free" in (tmp_path / "summary.md").read_text()


def test_large_answer_is_truncated_with_omitted_count(repo, github, deliver_comment):
    repo.commit({".github/docverb.yml": "exclude: [private]", "private/a.py": BEFORE, "b.py": BEFORE})
    many = "".join(f"def scale_{n}(x):\n    return x * {n}\n" for n in range(150))
    repo.commit({"é" * 120 + "/a.py": many, "private/a.py": "", "b.py": b"\0"}, branch="feature")
    pull = github.open_pull()
    deliver_comment(pull, pull.add_issue_comment("/summarize", pull.author))
    (answer,) = list_answers(pull)
    assert 50_000 < len(answer.encode()) < 60_000
    assert f"And {150 - answer.count('**added**')} more" in answer
    assert ("Skipped `b.py`" in answer, "**removed**" in answer) == (True, False)


@pytest.mark.parametrize("argument", ["", "`@octocat <img src=x>"])
def test_model_output_and_argument_are_escaped(github, send_command, monkeypatch, argument):
    markup_text = " Pings `@octocat <img src=x> [a](http://x.example) #1 " * 3
    monkeypatch.setattr("engine.api.format_summary", lambda *_: markup_text)
    (answer,) = send_command(f"/summarize {argument}")
    assert "@octocat" in answer
    tokens = [token for block in MarkdownIt().parse(answer) for token in block.children or [block]]
    assert all(p.attrs["href"].startswith(github.url) for p in tokens if p.type == "link_open")
    rendered_text = " ".join(token.content for token in tokens if token.type != "code_inline")
    assert not any(part in rendered_text for part in ("@octocat", "<img", "x.example", "#1"))
