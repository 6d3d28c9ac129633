"""Searches for deleted text in a PostgreSQL dump and in the installation's files."""

import subprocess

from tests.support.installation import Installation
from tests.support.markup import parse_markup
from tests.support.processes import wait_until
from tests.support.programs import find_postgres_directory

SURNAME = "Qzxwyvorth"
OTHER_WORD = "zorbex"


def count_in_dump(database_url, word):
    """Count `word` in any letter case. A dump writes binary columns in hexadecimal."""
    dump = subprocess.run(
        [find_postgres_directory() / "pg_dump", database_url], capture_output=True, text=True, check=True
    )
    spellings = {word.lower(), word.encode().hex(), word.lower().encode().hex()}
    return sum(dump.stdout.lower().count(spelling) for spelling in spellings)


def find_files(directory, word):
    paths = (path for path in directory.rglob("*") if path.is_file() and "lexicons" not in path.parts)
    return [path for path in paths if word.lower().encode() in path.read_bytes().lower()]


def test_deleted_notes_and_projects_leave_no_text_in_the_database(postgres, tmp_path):
    database_url = postgres.create_database()
    site = Installation(tmp_path / "home", DATABASE_URL=database_url)
    notes = [parse_markup(f"Day {index}. We started [{OTHER_WORD}|Drug] today.", f"n{index}") for index in range(8)]
    api = site.load([*notes, parse_markup(f"Mrs [{SURNAME}|Drug] was seen. {SURNAME} agrees.", "deleted")])

    def run_job(path, **body):
        job = api.wait_for_job(api.post(path, json=body).json())
        assert job["status"] == "done", job
        return job["result"]

    with site.run_server():
        [note] = api.get("notes/", params={"q": SURNAME}).json()["results"]
        edit = {"op": "set_remarks", "id": "T1", "remarks": [f"{SURNAME} is a name"]}
        api.post(f"notes/{note['id']}/layers/gold/edits/", json={"version": 1, "edits": [edit]}).raise_for_status()
        run_job("versions/", name="v1")
        batch_id = run_job("schema/rename/", kind="spans", name="Drug", to="Remedy")["batch"]
        assert api.post(f"batches/{batch_id}/undo/").json()["undone"] == 9
        run_job("schema/delete/", kind="spans", name="Drug", confirm=True)
        assert run_job("versions/v1/restore/")["changed"] == 9
        run_job("validate/", quick=True)
        for path in ("words/scan/", "versions/v1/export/", "exports/"):
            run_job(path)
        assert count_in_dump(database_url, SURNAME) > 5
        assert find_files(site.home, SURNAME)

        assert api.post("delete-notes/", json={"notes": [note["id"]], "confirm": True}).json()["deleted"]
        assert (count_in_dump(database_url, SURNAME), find_files(site.home, SURNAME)) == (0, [])
        assert api.get("versions/").json()[0]["facts"]["spans"] == {"Drug": 8}
        assert count_in_dump(database_url, OTHER_WORD) >= 8

        api.post("delete/", json={"name": "ward"}).raise_for_status()
        wait_until(lambda: not count_in_dump(database_url, "being deleted"))
        assert (count_in_dump(database_url, OTHER_WORD), find_files(site.home, OTHER_WORD)) == (0, [])
