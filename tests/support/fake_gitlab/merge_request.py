"""One merge request: its diff versions, discussions, positions and suggestions."""

import hashlib
import itertools
import re
from collections import defaultdict
from datetime import UTC, datetime

from markdown_it import MarkdownIt

from tests.support.fake_github import diff, suggestions
from tests.support.fake_github.messages import ApiError

MAX_NOTE_LENGTH = 1_000_000
MAX_SUGGESTION_OFFSET = 100
# A larger patch, or a later file, is collapsed to an empty diff.
MAX_PATCH_BYTES = 20 * 1024
MAX_EXPANDED_FILES = 100
SHA_NAMES = ("base", "start", "head")
POSITION_KEYS = {"position_type", "old_path", "new_path", "old_line", "new_line", "base_sha", "start_sha", "head_sha"}


def list_line_pairs(patch):
    """Yield the old and new number of each line in `patch`, with None for the side that lacks the line."""
    for line in patch.split("\n"):
        if header := diff.HUNK_HEADER.match(line):
            old_lines, new_lines = itertools.count(int(header[1])), itertools.count(int(header[3]))
        elif line.startswith((" ", "-", "+")):
            yield None if line[0] == "+" else next(old_lines), None if line[0] == "-" else next(new_lines)


class MergeRequest:
    def __init__(self, git, iid, target="main", source="feature"):
        self.git = git
        self.iid = iid
        self.target = target
        self.source = source
        self.discussions = []
        self._versions = []
        self._note_ids = itertools.count(1001)

    @property
    def versions(self):
        """Newest first. A push to the source branch adds one."""
        head = self.git.sha(f"refs/heads/{self.source}")
        if not self._versions or self._versions[0]["head_commit_sha"] != head:
            start = self.git.sha(f"refs/heads/{self.target}")
            shas = (self.git.merge_base(start, head), start, head)
            version = {f"{name}_commit_sha": sha for name, sha in zip(SHA_NAMES, shas, strict=True)}
            self._versions.insert(0, {"id": len(self._versions) + 1, **version})
        return self._versions

    @property
    def threads(self):
        return [discussion for discussion in self.discussions if not discussion["individual_note"]]

    @property
    def conversation_notes(self):
        notes = (discussion["notes"][0] for discussion in self.discussions if discussion["individual_note"])
        return [note for note in notes if not note["system"]]

    def list_diffs(self):
        version = self.versions[0]
        files = self.git.changed_files(version["base_commit_sha"], version["head_commit_sha"])
        expanded_paths = {
            file.path for file in files[:MAX_EXPANDED_FILES] if 0 < len(file.patch or "") < MAX_PATCH_BYTES
        }
        return [
            {
                "old_path": file.old_path,
                "new_path": file.path,
                "diff": f"{file.patch}\n" if file.path in expanded_paths else "",
                "new_file": file.status == "added",
                "renamed_file": file.status == "renamed",
                "deleted_file": file.status == "removed",
            }
            for file in files
        ]

    def _is_valid_position(self, position):
        shas = [position.get(f"{name}_sha") for name in SHA_NAMES]
        known_shas = [[version[f"{name}_commit_sha"] for name in SHA_NAMES] for version in self.versions]
        if shas not in known_shas or position.get("position_type") != "text" or position.keys() - POSITION_KEYS:
            return False
        # With this much context, each patch covers its whole file.
        return any(
            (position.get("old_line"), position.get("new_line")) in list_line_pairs(file.patch or "")
            for file in self.git.changed_files(shas[0], shas[2], context=1_000_000)
            if (file.old_path, file.path) == (position.get("old_path"), position.get("new_path"))
        )

    @staticmethod
    def validate_body(body):
        """Return `body` as GitLab stores it."""
        if not isinstance(body, str) or not 0 < len(body.strip()) <= MAX_NOTE_LENGTH:
            raise ApiError(400, "body is missing or too long")
        paragraphs = (token.content for token in MarkdownIt().parse(body) if token.type == "inline")
        assert not any(re.search(r"^/\w", text, re.MULTILINE) for text in paragraphs), "the note has a quick action"
        return body.replace("\r", "").strip()

    def add_note(self, discussion, body, author, *, is_system=False):
        first_note = discussion["notes"][0] if discussion["notes"] else {}
        note = {
            "id": next(self._note_ids),
            "body": self.validate_body(body),
            "author": {"id": author["id"], "username": author["username"]},
            "created_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "system": is_system,
            "resolvable": not discussion["individual_note"],
        }
        if note["resolvable"]:
            note |= {"resolved": first_note.get("resolved", False), "position": first_note.get("position")}
        discussion["notes"].append(note)
        return note

    def add_discussion(self, body, author, position=None, *, is_system=False):
        if position is not None and not self._is_valid_position(position):
            raise ApiError(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        discussion_id = hashlib.sha1(str(len(self.discussions)).encode()).hexdigest()
        discussion = {"id": discussion_id, "individual_note": position is None, "notes": []}
        note = self.add_note(discussion, body, author, is_system=is_system)
        if position is not None:
            note["position"] = {"old_line": None, "new_line": None, **position}
        self.discussions.append(discussion)
        return discussion

    def apply_suggestions(self):
        """Commit the suggestions that were made on the current head, and return the SHA."""
        head = self.versions[0]["head_commit_sha"]
        edits_by_path = defaultdict(list)
        for note in (thread["notes"][0] for thread in self.threads):
            for token in MarkdownIt().parse(note["body"]):
                if match := re.fullmatch(r"suggestion:-(\d+)\+(\d+)", token.info):
                    above_count, below_count = map(int, match.groups())
                    position = note["position"]
                    assert max(above_count, below_count) <= MAX_SUGGESTION_OFFSET
                    assert position["head_sha"] == head
                    first_line, last_line = position["new_line"] - above_count, position["new_line"] + below_count
                    edits_by_path[position["new_path"]].append((first_line, last_line, token.content.split("\n")[:-1]))
        contents = {path: suggestions.apply(self.git.read(head, path), edits) for path, edits in edits_by_path.items()}
        return self.git.commit(self.source, contents, "Apply suggestions")
