"""Decide which accounts can have posted docverb's notes. Replacing a token changes the account."""

import re
from functools import cached_property

from bot.forges.gitlab.client import GitLabClient

_DEVELOPER_ACCESS_LEVEL = 30


class AccountDirectory:
    def __init__(self, client: GitLabClient, project_id: int) -> None:
        self._client = client
        self._project_id = project_id
        self._is_trusted_by_id: dict[int, bool] = {}

    @cached_property
    def current_user_id(self) -> int:
        return int(self._client.get_resource("/user")["id"])

    def _is_token_bot(self, user_id: int, login: str) -> bool:
        if not re.fullmatch(rf"(project_{self._project_id}|group_\d+)_bot\w*", login):
            return False
        # A person can choose a name of that form.
        user = self._client.find_resource(f"/users/{user_id}")
        return user is None or bool(user.get("bot"))

    def _is_ghost(self, user_id: int, login: str) -> bool:
        """Return whether GitLab moves deleted accounts' notes to this user, as it does an expired token's.

        Its name gets a suffix if a person has `ghost`. Unlike that person, it is an internal user.
        """
        if not re.fullmatch(r"ghost[\w.-]*", login, re.ASCII):
            return False
        path = f"/users?username={login}"
        is_listed = any(user["id"] == user_id for user in self._client.get_resource(path))
        return is_listed and not self._client.get_resource(f"{path}&exclude_internal=true")

    def _is_developer(self, user_id: int) -> bool:
        member = self._client.find_resource(f"/projects/{self._project_id}/members/all/{user_id}")
        return member is not None and member["access_level"] >= _DEVELOPER_ACCESS_LEVEL

    def is_trusted(self, user_id: int, login: str) -> bool:
        """Return whether the account is the token's, or can be a former token's.

        That includes every Developer, who can read the token in a pipeline anyway.
        """
        if user_id not in self._is_trusted_by_id:
            self._is_trusted_by_id[user_id] = (
                user_id == self.current_user_id
                or self._is_ghost(user_id, login)
                or self._is_token_bot(user_id, login)
                or self._is_developer(user_id)
            )
        return self._is_trusted_by_id[user_id]
