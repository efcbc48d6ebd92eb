import pytest

from tests.support.server import open_wrong_pull


@pytest.fixture
def pull(repo, github):
    """A pull request with one `wrong-verb` finding."""
    return open_wrong_pull(repo, github)
