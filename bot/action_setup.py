"""The steps of `action.yml` that run outside docverb's virtual environment. A script; standard library only."""

import os
import platform
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))

from bot import cache  # noqa: E402
from bot.checksums import CHECKSUM_FILE, find_changed_files, write_checksums  # noqa: E402

_PATH_FILE = "docverb.pth"
# GitHub gives the runs of these events read-only access to the cache.
_READ_ONLY_EVENTS = ("issue_comment", "workflow_run", "pull_request_target")


def _get_lock_file() -> Path:
    return ROOT / "requirements" / ("gpu.txt" if os.environ["NEEDS_TORCH"] == "true" else "default.txt")


def _get_tool_directory() -> Path:
    # A self-hosted runner keeps this for its next job, which may be another repository's, so it holds no index.
    return Path(os.environ["RUNNER_TOOL_CACHE"], "docverb")


def _compute_packages_key() -> str:
    # A virtual environment links to its interpreter by path.
    digest = cache.compute_digest(_get_lock_file().read_bytes(), os.fsencode(sys.executable + sys.version))
    return f"docverb-packages-{sys.platform}-{platform.machine()}-{digest}"


def _get_model_timestamp() -> str:
    """Return when the cached model was converted, or "" if there is none."""
    path = _get_tool_directory() / "models" / cache.compute_model_digest() / CHECKSUM_FILE
    return str(path.stat().st_mtime_ns) if path.is_file() else ""


def _verify_environment(directory: Path) -> bool:
    """Return whether the installed files are intact. Unverified bytecode is deleted, since Python regenerates it."""
    changed = {directory / name for name in find_changed_files(directory)}
    if any(path.suffix != ".pyc" and path.name != _PATH_FILE for path in changed):
        return False
    for path in changed:
        with suppress(OSError):
            path.unlink()
    return True


def compute_keys() -> dict[str, str]:
    return {
        "packages": _compute_packages_key(),
        "model": f"docverb-model-{cache.compute_model_digest()}",
        "can-save": str(os.environ.get("GITHUB_EVENT_NAME") not in _READ_ONLY_EVENTS).lower(),
    }


def install_packages() -> dict[str, str]:
    models, link = _get_tool_directory() / "models", Path(os.environ["RUNNER_TEMP"], "docverb", "models")
    for parent in (models, link.parent):
        parent.mkdir(parents=True, exist_ok=True)
    if not link.exists():
        link.symlink_to(models, target_is_directory=True)
    directory = _get_tool_directory() / "venv"
    python = directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    marker = directory / _compute_packages_key()
    needs_build = not (marker.exists() and _verify_environment(directory))
    if needs_build:
        shutil.rmtree(directory, ignore_errors=True)
        venv.create(directory, clear=True, symlinks=os.name != "nt", with_pip=True)
        options = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--disable-pip-version-check"]
        subprocess.run([python, "-I", "-m", "pip", "install", *options, "-r", _get_lock_file()], check=True)
        marker.touch()
        write_checksums(directory)
    # docverb itself is not cached, so it is always the version that the workflow names.
    (next(directory.glob("[Ll]ib/**/site-packages")) / _PATH_FILE).write_text(f"{ROOT}\n")
    return {"python": str(python), "built": str(needs_build).lower(), "model-timestamp": _get_model_timestamp()}


def prepare_caches() -> dict[str, str]:
    """After the review, add the bytecode that it compiled to a new environment's checksums."""
    if os.environ["BUILT"] == "true":
        write_checksums(_get_tool_directory() / "venv")
    has_replies = any(Path(os.environ["RUNNER_TEMP"]).glob("docverb/repositories/*/replies.sqlite"))
    return {"model-timestamp": _get_model_timestamp(), "has-replies": str(has_replies).lower()}


if __name__ == "__main__":
    outputs = {"keys": compute_keys, "install": install_packages, "prepare-caches": prepare_caches}[sys.argv[1]]()
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())
