"""GitLab's blob URLs and suggestion fences."""

from bot.forges.links import format_blob_path


class GitLabDialect:
    def format_blob_url(self, repository_url: str, commit: str, path: str, line: int) -> str:
        return f"{repository_url}/-/{format_blob_path(commit, path, line)}"

    def format_suggestion_info(self, line_count: int) -> str:
        return f"suggestion:-{line_count - 1}+0"
