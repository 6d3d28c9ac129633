import pytest

from tests.support.team import create_double_annotated_project


@pytest.fixture
def project(db):
    return create_double_annotated_project()
