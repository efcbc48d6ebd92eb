"""Read and validate the variables of a merge request pipeline."""

import os
import re
from dataclasses import dataclass, field

from bot.forges.gitlab.dialect import GitLabDialect
from bot.forges.protocol import SHA_PATTERN, RemoteRepository
from bot.git.remote import Credentials
from engine.errors import InputError

TOKEN_VARIABLE = "GITLAB_TOKEN"
_URL_PATTERN = r"https?://[^\s()]+"
_ID_PATTERN = r"[1-9]\d*"


@dataclass(frozen=True)
class MergeRequestJob:
    server_url: str
    # Of the project that owns the merge request, which in a fork is not the pipeline's.
    project_id: int
    iid: int
    repository: RemoteRepository
    # The commit whose settings apply: the target branch's head if the pipeline names it, and otherwise the merge base.
    target_sha: str
    merge_base_sha: str
    head_sha: str
    ca_file: str | None
    token: str | None = field(repr=False)


def _read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _require_variable(pattern: str, *names: str) -> str:
    """Return the first of the variables `names` that is set. Its value must match `pattern`."""
    name = next(filter(_read_variable, names), names[-1])
    if not (value := _read_variable(name)):
        raise InputError(f"{name} is not set; `docverb gitlab` runs in a GitLab CI job")
    if not re.fullmatch(pattern, value, re.ASCII):
        raise InputError(f"{name} must match {pattern}")
    return value


def _read_repository(token: str | None) -> RemoteRepository:
    web_url = _require_variable(_URL_PATTERN, "CI_MERGE_REQUEST_PROJECT_URL", "CI_PROJECT_URL")
    # The job token can always fetch from the pipeline's own project, which has the head and its ancestors.
    clone_url = _require_variable(_URL_PATTERN, "CI_PROJECT_URL", "CI_MERGE_REQUEST_PROJECT_URL") + ".git"
    if job_token := _read_variable("CI_JOB_TOKEN"):
        return RemoteRepository(web_url, clone_url, Credentials("gitlab-ci-token", job_token), GitLabDialect())
    return RemoteRepository(web_url, clone_url, Credentials("oauth2", token) if token else None, GitLabDialect())


def read_merge_request_job() -> MergeRequestJob | None:
    """Return the job, or None in a pipeline that has no merge request. Raises InputError outside GitLab CI."""
    server_url = _require_variable(_URL_PATTERN, "CI_SERVER_URL")
    if not _read_variable("CI_MERGE_REQUEST_IID"):
        return None
    token = _require_variable("[!-~]+", TOKEN_VARIABLE) if _read_variable(TOKEN_VARIABLE) else None
    return MergeRequestJob(
        server_url=server_url,
        project_id=int(_require_variable(_ID_PATTERN, "CI_MERGE_REQUEST_PROJECT_ID")),
        iid=int(_require_variable(_ID_PATTERN, "CI_MERGE_REQUEST_IID")),
        repository=_read_repository(token),
        target_sha=_require_variable(
            SHA_PATTERN, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"
        ),
        merge_base_sha=_require_variable(SHA_PATTERN, "CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        # In a merged results pipeline, CI_COMMIT_SHA is a trial merge.
        head_sha=_require_variable(SHA_PATTERN, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"),
        ca_file=_read_variable("CI_SERVER_TLS_CA_FILE") or None,
        token=token,
    )
