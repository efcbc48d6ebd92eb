"""A review of a real repository, with a model server on loopback."""

from tests.support.cli import run_docverb
from tests.support.fake_model_server import FakeModelServer
from tests.support.scripted_judge import answer_request, create_claim

CODE = "def get_coat(hooks, ticket):\n    return hooks{}\n"
PAGE = "# Coats\r\n\r\nFor an unknown ticket, `get_coat` returns\r\nnothing at all.\r\n"
CLAIMS = [create_claim("returns nothing at all", "return hooks[ticket]", "raises an error")]


def test_review_fixes_a_page_and_sends_no_ignored_or_excluded_file(repo, monkeypatch):
    secret = "SECRET: `get_coat` takes a ticket.\n"
    settings = {".gitignore": "notes.md\n", ".github/docverb.yml": "exclude: [internal/]\n"}
    repo.commit({"coats.py": CODE.format(".get(ticket)"), "guide.md": PAGE, "internal/a.md": secret} | settings)
    repo.write({"coats.py": CODE.format("[ticket]"), "notes.md": secret})
    with FakeModelServer() as server:
        server.get_reply_text = lambda payload: answer_request(payload["messages"][-1]["content"], CLAIMS)
        monkeypatch.setenv("DOCVERB_MODEL_URL", server.url)
        (finding,) = run_docverb("review", "--base", "HEAD", "--format", "json").json["findings"]
        run_docverb("review", "--base", "HEAD", "--fix")
    assert (finding["rule"], finding["source"], finding["path"], finding["line"]) == (
        "wrong-claim",
        "model",
        "guide.md",
        3,
    )
    assert repo.read("guide.md") == "# Coats\r\n\r\nFor an unknown ticket, `get_coat` raises\r\nan error.\r\n"
    assert len(server.payloads) == 2
    assert "SECRET" not in str(server.payloads)
