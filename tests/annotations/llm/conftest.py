import pytest

from tests.support.llm_server import use_stand_in_server


@pytest.fixture
def llm_server(monkeypatch):
    with use_stand_in_server(monkeypatch) as server:
        yield server
