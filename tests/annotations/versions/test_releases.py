import io
import json
import zipfile

import pytest

from annotations.corpus.models import GoldVersion
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, make_project
from tests.support.team import API, relabel_first_span, run_project_job

pytestmark = pytest.mark.django_db


def download_release(client, api, version, **options):
    job_id = run_project_job(client, f"versions/{version}/export/", options, api)["id"]
    return zipfile.ZipFile(io.BytesIO(b"".join(client.get(f"{api}releases/{job_id}/").streaming_content)))


def test_names_are_escaped_in_the_readme_and_in_file_names():
    note = parse_markup("Has [gout].", "<img src=x>\u202efdp.exe\n# Title", labels={"Gout": "Y"})
    client = create_client(make_project([note], name="<b>ward"))
    api = "/api/projects/<b>ward/"
    for name in ("*old*", "[v1](x)"):
        run_project_job(client, "versions/", {"name": name}, api)
    archive = download_release(client, api, "[v1](x)", format="i2b2-2010", since="*old*")

    readme = archive.read("README.md").decode()
    markdown_lines = [line for line in readme.splitlines() if not line.startswith("    ")]
    assert markdown_lines[0] == r"# \<b>ward, version \[v1](x)"
    assert r"changes.csv lists every change since version \*old\*." in markdown_lines
    assert "<img src=x>" in readme
    assert not [line for line in markdown_lines if "<img" in line or line == "# Title"]
    assert any("_img src=x__fdp.exe" in name for name in archive.namelist())
    assert "\u202e" not in readme + "".join(archive.namelist())


def test_version_counts_exclude_a_deleted_note():
    notes = [parse_markup("Has [gout|problem|present].", "a"), parse_markup("On [aspirin|drug] for [pain].", "b")]
    client, api = create_client(project := make_project(notes)), "/api/projects/ward/"
    run_project_job(client, "versions/", {"name": "v1"})
    client.post(api + "delete-notes/", {"notes": [get_note_id(project, "b")], "confirm": True})
    facts = client.get(api + "versions/").json()[0]["facts"]
    assert (facts["notes"], facts["deleted_notes"], facts["spans"]) == (1, 1, {"problem": 1})
    assert facts["done"] == {"concepts": 1, "assertions": 1}

    GoldVersion.objects.update(facts=facts | {"notes": 2})  # as format version 1 left it
    readme = download_release(client, api, "v1").read("README.md").decode()
    assert "1 annotated notes" in readme
    assert "omit 1 note deleted since then" in readme


def test_release_contains_counts_agreement_guidelines_and_changes(project):
    manager = create_client(project)
    manager.patch(API, {"guidelines": "Keep articles."})
    run_project_job(manager, "accept-agreed/")
    for name, label in (("v1", "problem"), ("v2", "treatment")):
        run_project_job(manager, "versions/", {"name": name})
        relabel_first_span(manager, project, label)
    job = run_project_job(manager, "versions/v2/export/", {"since": "v1"})
    archive = zipfile.Path(io.BytesIO(b"".join(manager.get(f"{API}releases/{job['id']}/").streaming_content)))
    assert json.loads((archive / "corpus.jsonl").read_text().splitlines()[0])["spans"][0]["label"] == "problem"
    assert (archive / "guidelines.md").read_text() == "Keep articles."
    data_sheet = " ".join((archive / "README.md").read_text().split())
    assert "| problem | 3 |" in data_sheet
    assert "| ann and bob | 2 | concepts | 0.800 |" in data_sheet
    assert "“Aspirin” treatment,“Aspirin” problem" in (archive / "changes.csv").read_text("utf-8")
