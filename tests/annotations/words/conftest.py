import pytest

from tests.support.markup import parse_markup
from tests.support.projects import create_client, make_project
from tests.support.word_queue import NOTES, run_scan


@pytest.fixture
def project():
    return make_project([parse_markup(text, name) for name, text in NOTES.items()])


@pytest.fixture
def reviewer(project):
    run_scan(client := create_client(project, "reviewer", "kim"))
    return client
