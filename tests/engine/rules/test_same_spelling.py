"""A word or a number that is only spelled like the changed one is never edited."""

import pytest

from tests.support.scripted_judge import review_texts

RENAME = "import structlog\n\n\ndef «get_logger→make_logger»(name):\n    return name\n"
PROJECT = {"pyproject.toml": '[project]\nname = "beacon"\n', "beacon/__init__.py": RENAME}


def list_fixes(texts):
    return [finding.fix.text.strip() for finding in review_texts(texts, None).findings if finding.fix]


@pytest.mark.parametrize(
    ("page", "is_fixed"),
    [
        ("Call `get_logger` first.", True),
        ("Beacon's `get_logger` is lazy.", True),
        ("Celery's `get_logger` is eager.", False),
        ("Unlike pandas' own `get_logger`, it is lazy.", False),
        ("It wraps the `get_logger` function of structlog.", False),
        ('```python\nmock.patch("get_logger")\n```', True),
        ('```python\nprint(f"Using {get_logger(1)}")\n```', True),
        ('```python\nopen("get_logger.log")\n```', False),
        ('```python\nprint("calling get_logger now")\n```', False),
    ],
)
def test_name_is_fixed_only_if_it_is_the_project_s(page, is_fixed):
    assert bool(list_fixes(PROJECT | {"README.md": page})) == is_fixed


def test_default_of_an_imported_project_is_not_edited():
    code = "import gunicorn\n\n\ndef serve(max_requests=«1000→2000»):\n    pass\n"
    page = "`max_requests` defaults to 1000.\n\nIn gunicorn, `max_requests` defaults to 1000.\n"
    assert list_fixes({"serve.py": code, "README.md": page}) == ["`max_requests` defaults to 2000."]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'def f(db):\n    """Return the first 100 users."""\n    return db.query(timeout=«100→250»)\n'),
        ("a.py", 'def f(db):\n    """Cache it for 30 seconds."""\n    return db.query(timeout=«30→60»)\n'),
        ("A.java", "class A {\n/** The sockets, which buffer 100 frames. */\nstatic int SOCKETS = «100→250»;\n}"),
        ("a.c", "void f(void) {\n  // A cache line has 64 cells.\n  int retries = «64→10»;\n}"),
    ],
)
def test_number_that_may_only_coincide_with_a_literal_is_not_edited(path, code):
    assert list_fixes({path: code}) == []


def test_link_to_annotated_varargs_is_not_dead():
    code = "class A {\n/** See {@link #add(int...)}. */\nvoid f() {}\nvoid add(int @Nullable ... values) {}\n}"
    assert review_texts({"A.java": f"«→{code}»"}, None).findings == ()
