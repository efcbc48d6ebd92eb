"""`docverb app create`, in a real browser."""

import json
import re
import shutil
import stat
import subprocess
import sys
from urllib.parse import parse_qs

import pytest
import requests
from playwright.sync_api import sync_playwright

from bot.server.manifest import get_web_url
from tests.support.cli import run_docverb
from tests.support.paths import ROOT

CREATE = ("app", "create", "--webhook-url", "https://docverb.example.com", "--no-browser")
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture
def creating(github, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = [sys.executable, "-m", "bot", *CREATE, "--org", "octo", "--name", 'docs "<b>']
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        yield process
        process.kill()


@pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")
def test_the_manifest_flow(github, creating, tmp_path):
    address = re.search(r"http://\S+", creating.stderr.readline())[0]
    site, _, state = address.partition("?")
    assert requests.get(site, timeout=30).status_code == 403
    assert requests.get(f"{site}done?code=planted&state=guess", timeout=30).status_code == 403
    assert "were not saved" in requests.get(f"{site}done?code=stale&{state}", timeout=30).text

    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=BROWSER, args=[only_loopback]).new_page()
        page.goto(address)
        with page.expect_request(f"{github.url}/organizations/octo/settings/apps/new*") as posted:
            page.get_by_role("button", name="Continue on GitHub").click()
        manifest = json.loads(parse_qs(posted.value.post_data)["manifest"][0])
        page.get_by_role("link", name="Create GitHub App").click()
        assert page.get_by_role("link", name="install the App").get_attribute("href").startswith(github.url)
        assert page.get_by_role("heading").inner_text() == 'docs "<b> is registered'

    assert (manifest["hook_attributes"]["url"], manifest["public"]) == ("https://docverb.example.com/webhook", False)
    writable = [name for name, level in manifest["default_permissions"].items() if level != "read"]
    assert writable == ["checks", "pull_requests"]
    printed = "".join(creating.communicate(timeout=60))
    assert (creating.returncode, github.app.secret in printed, "PRIVATE" in printed) == (0, False, False)
    key, settings = tmp_path / "docverb-app/private-key.pem", tmp_path / "docverb-app/app.env"
    assert [stat.S_IMODE(file.stat().st_mode) for file in (key, settings)] == [0o600, 0o600]
    assert key.read_text() == github.app.pem
    assert f"DOCVERB_WEBHOOK_SECRET={github.app.secret}\n" in settings.read_text()


def test_credentials_are_never_overwritten(tmp_path):
    (tmp_path / "private-key.pem").write_text("old")
    ran = run_docverb(*CREATE, "--out", tmp_path)
    assert (ran.status, "exists" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("https://api.example.com", "https://example.com"),
        ("https://api.example.com/api/v3", "https://api.example.com"),
    ],
)
def test_the_site_follows_from_the_api(monkeypatch, api, site):
    monkeypatch.setenv("GITHUB_API_URL", api)
    assert get_web_url() == site
