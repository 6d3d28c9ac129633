from tests.support.projects import create_client, make_project
from tests.support.team import API


def test_last_manager_cannot_be_removed_or_demoted(db):
    manager = create_client(make_project())
    assert manager.delete(API + "members/manager/").status_code == 400
    assert manager.post(API + "members/", {"name": "manager", "role": "viewer"}).status_code == 400
    assert manager.get(API).json()["role"] == "manager"
