"""Tests that prepared, combined writes store exactly what was saved on PostgreSQL."""

from uuid import uuid4

from tests.support.installation import Installation
from tests.support.markup import parse_markup

REMARKS = ["C:\\x41 \\\\ \\101", "it's 100%s; -- $1 */", 'Ménière "\n🙂', "last"]


def test_saves_survive_special_characters_and_a_rolled_back_transaction(postgres, tmp_path):
    site = Installation(tmp_path / "home", DATABASE_URL=postgres.create_database())
    api = site.load([parse_markup("[Fever|problem] today.", "it's 100%")])
    with site.run_server(workers=0):
        note_url = f"notes/{api.get('notes/').json()['results'][0]['id']}/"
        for version, remark in enumerate(REMARKS, 1):
            edits = [{"op": "set_remarks", "id": "T1", "remarks": [remark]}]
            body = {"version": version, "edits": edits, "reason": remark, "key": str(uuid4())}
            assert api.post(f"{note_url}layers/gold/edits/", json=body | {"version": 99}).status_code == 409
            saved, repeated = (api.post(f"{note_url}layers/gold/edits/", json=body).json() for _ in range(2))
            assert saved == repeated
            assert (saved["version"], saved["spans"][0]["remarks"]) == (version + 1, [remark])
            assert api.get(note_url).json()["layers"]["gold"] == saved | {"batch": None}
        assert [entry["reason"] for entry in api.get(f"{note_url}history/").json()["results"]] == REMARKS[::-1]
