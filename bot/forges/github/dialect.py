"""GitHub's blob URLs and suggestion fences."""

import os
from urllib.parse import quote


class GitHubDialect:
    def format_blob_url(self, repository_url: str, commit: str, path: str, line: int) -> str:
        return f"{repository_url}/blob/{commit}/{quote(os.fsencode(path))}#L{line}"

    def format_suggestion_info(self, line_count: int) -> str:
        return "suggestion"
