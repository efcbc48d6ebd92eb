"""Find the login under which a token's comments appear."""

from bot.forges.errors import RequestError
from bot.forges.github.client import RepositoryClient

_ACTIONS_LOGIN = "github-actions[bot]"


def fetch_login(client: RepositoryClient) -> str:
    """Return the login of the token of `client`.

    A transient error is raised: with a guessed login, docverb would not find its comments and would repeat them.
    """
    try:
        return str(client.get_authenticated_user()["login"])
    except RequestError as error:
        if error.is_transient:
            raise
    # Only an installation token has no user.
    try:
        login: str = client.query_graphql("query { viewer { login } }")["viewer"]["login"]
    except RequestError as error:
        if error.is_transient:
            raise
        return _ACTIONS_LOGIN
    return login.removesuffix("[bot]") + "[bot]"
