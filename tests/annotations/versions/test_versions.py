from annotations.corpus.training_data import get_gold_revision_name, load_training_documents
from tests.support.projects import create_client, load_stored_document
from tests.support.team import API, relabel_first_span, run_project_job


def test_version_can_be_compared_trained_on_and_restored(project):
    manager = create_client(project)
    run_project_job(manager, "accept-agreed/")
    run_project_job(manager, "versions/", {"name": "v1"})
    assert get_gold_revision_name(project) == "v1"
    relabel_first_span(manager, project, "problem")
    assert get_gold_revision_name(project).startswith("revision")
    [change] = manager.get(API + "version-changes/?old=v1").json()["results"]
    assert (change["before"], change["after"]) == ("“Aspirin” treatment", "“Aspirin” problem (assertion: present)")
    assert [note.spans[0].label for note in load_training_documents(project, version="v1").values()] == ["treatment"]
    batch = run_project_job(manager, "versions/v1/restore/")["result"]["batch"]
    assert manager.get(API + "version-changes/?old=v1").json()["results"] == []
    manager.post(f"{API}batches/{batch}/undo/")
    assert load_stored_document(project, "same").spans[0].label == "problem"
