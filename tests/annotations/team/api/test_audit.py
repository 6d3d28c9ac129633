from tests.support.projects import create_client, get_note_id
from tests.support.team import API


def test_audit_trail_records_who_viewed_and_changed_a_note(project):
    manager, viewer = create_client(project), create_client(project, "viewer", "-vic")
    for _ in range(2):
        viewer.get(f"{API}notes/{get_note_id(project, 'same')}/")
    manager.post(f"{API}notes/{get_note_id(project, 'same')}/accept-agreed/")
    events = manager.get(API + "audit/?note=same").json()["results"]
    assert [(event["user"], event["action"]) for event in events] == [("manager", "changed"), ("-vic", "viewed")]
    exported = b"".join(manager.get(API + "audit/export/?action=viewed").streaming_content).decode()
    assert ",'-vic,viewed,same" in exported
