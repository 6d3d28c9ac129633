import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.transfer.exporting import export_layer
from nlp_engine.document import Link
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, make_project

pytestmark = pytest.mark.django_db
LINKS = (Link("ICD-10-CM", "Q11.9"), Link("SNOMED CT", "555001"), Link("DOID", "DOID:162"), Link("OMOP", "77"))
ATHENA_TABLES = {
    "CONCEPT.csv": (
        "concept_id;concept_name;domain_id;vocabulary_id;standard_concept;concept_code;invalid_reason\n"
        "30;Quux ailment;Condition;ICD10CM;;Q11.9;\n10;Quux fever;Condition;SNOMED;S;555001;\n"
    ),
    "CONCEPT_RELATIONSHIP.csv": "concept_id_1;concept_id_2;relationship_id;invalid_reason\n30;10;Maps to;\n",
}


@pytest.fixture
def access():
    note = parse_markup("[Quux], [quux fever], [cancer] and [gout].", "1")
    spans = tuple(replace(span, links=(link,)) for span, link in zip(note.spans, LINKS, strict=True))
    return Access.for_system(make_project([replace(note, spans=spans)]))


def export_concept_ids(access, path):
    report = export_layer(access, path, "omop")
    rows = csv.DictReader(path.read_text().splitlines())
    return [row["note_nlp_concept_id"] for row in rows], report.remarks["Codes with no OMOP concept ID"].count


def test_omop_has_standard_concept_ids_once_athena_is_imported(access, tmp_path):
    assert export_concept_ids(access, tmp_path / "before.csv") == (["0", "0", "0", "77"], 3)
    files = [SimpleUploadedFile(name, rows.replace(";", "\t").encode()) for name, rows in ATHENA_TABLES.items()]
    create_client(access.project).post("/api/projects/ward/lexicon/import/", {"file": files}, format="multipart")
    finish_jobs()
    access.project.refresh_from_db()
    assert export_concept_ids(access, tmp_path / "after.csv") == (["10", "10", "0", "77"], 1)


@pytest.mark.parametrize(
    ("format_name", "file_name"),
    [("brat", "out"), ("pubtator", "out.txt"), ("bioc-xml", "out.xml"), ("omop", "out.csv"), ("csv", "out.csv")],
)
def test_each_code_is_written_with_one_prefix(access, tmp_path, format_name, file_name):
    export_layer(access, tmp_path / file_name, format_name)
    content = "".join(path.read_text() for path in tmp_path.rglob("out*/*.ann")) or (tmp_path / file_name).read_text()
    assert ("ICD-10-CM:Q11.9" in content, "DOID:162" in content, "DOID:DOID" in content) == (True, True, False)
