from concurrent.futures import ThreadPoolExecutor

from tests.support.installation import Installation
from tests.support.markup import parse_markup

NOTES = [parse_markup(f"Day {n} 🙂\r\nStarted [zorbex|Drug] for [gout].", f"n{n}", meta={"bed": n}) for n in range(12)]


def test_a_backup_made_during_edits_restores_completely_on_postgresql(postgres, tmp_path):
    old, new = Installation(tmp_path / "old"), Installation(tmp_path / "new", DATABASE_URL=postgres.create_database())
    backup, api = tmp_path / "backup.tar.gz", old.load(NOTES)
    old.run("train", "--project", "ward")
    with old.run_server(), ThreadPoolExecutor() as executor:
        api.wait_for_job(api.post("versions/", json={"name": "v1"}).json())
        note_path = f"notes/{api.get('notes/').json()['results'][0]['id']}/"
        backup_future, version = executor.submit(old.run, "backup", backup), 1
        while not backup_future.done():
            edit = {"op": "set_remarks", "id": "T1", "remarks": [str(version + 1)]}
            version = api.post(note_path + "layers/gold/edits/", json={"version": version, "edits": [edit]}).json()[
                "version"
            ]
        backup_future.result()

    (truncated_backup := tmp_path / "cut.tar.gz").write_bytes(backup.read_bytes()[:-20])
    assert "not a whole" in new.run("restore", truncated_backup, expect=1)
    new.run("restore", backup)
    assert "not empty" in new.run("restore", backup, expect=1)
    assert new.export_layer()[1:] == old.export_layer()[1:]
    assert "concepts (crf)" in new.run("predict", "--project", "ward")
    api.port = new.port
    with new.run_server(workers=0):
        gold, history = api.get(note_path).json()["layers"]["gold"], api.get(note_path + "history/").json()["results"]
        assert gold["spans"][0]["remarks"] == [str(gold["version"])]
        assert 1 < history[0]["version"] == gold["version"] <= version
        assert api.post(f"batches/{history[0]['batch']}/undo/").ok
        assert [row["name"] for row in api.get("versions/").json()] == ["v1"]
        assert api.get("notes/", params={"q": "day 11"}).json()["count"] == 1
