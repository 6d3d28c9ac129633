"""Sets the Hypothesis profile and the test order, and provides the session's database and servers."""

import gc

import pytest
from django.db import connection
from hypothesis import HealthCheck, settings

from clinreview.database_setup import apply_pending_migrations
from tests.support.servers import Postgres, Redis, run_temporary_server

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as in a command


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Move the kill tests to the front after pytest-django has sorted `items`, so that they are not the last to end."""
    yield
    items.sort(key=lambda item: item.path.name != "test_kills.py")


def pytest_collection_finish():
    gc.freeze()  # later collections skip the imported modules and the collected tests


@pytest.fixture(scope="session")
def django_db_setup(request, django_test_environment, django_db_blocker):
    """Create an SQLite database as a first start does, which is much faster than pytest-django's migration."""
    if connection.vendor == "sqlite":
        with django_db_blocker.unblock():
            apply_pending_migrations()
    else:
        request.getfixturevalue("django_db_setup")


@pytest.fixture(scope="session")
def postgres():
    with run_temporary_server(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with run_temporary_server(Redis) as server:
        yield server
