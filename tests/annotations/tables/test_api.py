import csv
import io

import pytest
from django.core.management import CommandError, call_command
from msgspec.structs import replace
from openpyxl import load_workbook

from annotations.corpus.models import AuditEvent
from nlp_engine.document import Link
from nlp_engine.schema_templates import get_template
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/mentions/"
MEDICATION_LIST = "Seen today.\nMEDICATIONS:\n[Lasix|drug] [40 mg|dose] [PO|route], then [20 mg|dose]. No [ASA|drug]."
RELATIONS = [("T1", "has_dose", "T4"), ("T1", "has_dose", "T2"), ("T1", "has_route", "T3")]


def annotate_first_span(document, **fields):
    return replace(document, spans=(replace(document.spans[0], **fields), *document.spans[1:]))


@pytest.fixture
def project():
    checked = parse_markup(MEDICATION_LIST, "a", relations=RELATIONS, meta={"patient_id": "007", "date": "2024-03-01"})
    gold = [
        annotate_first_span(checked, attributes={"status": "held"}),
        parse_markup("=Digoxin .125 mg.", "b", done=(), meta={"patient_id": "008", "text": ["x"]}),
        parse_markup("Well.", "c"),
        parse_markup("Unread.", "d", done=()),
    ]
    tasks = ("concepts", "relations", "attributes", "links")
    link = Link("RxNorm", "4603", "furosemide")
    digoxin = parse_markup("=[Digoxin|drug] [.125 mg|dose].", "b", relations=[("T1", "has_dose", "T2")], done=tasks)
    predicted = [
        annotate_first_span(replace(checked, done=tasks, relations=()), attributes={"status": "taking"}, links=(link,)),
        annotate_first_span(digoxin, score=0.87654),
        parse_markup("[Well|drug].", "c"),
    ]
    return make_project(gold, schema=get_template("medications").schema, predicted=predicted)


def get_rows(client, *names, **query):
    page = client.get(API, {"label": "drug", **query}).json()
    header = [column["name"] for column in page["columns"]]
    return [tuple(row["cells"][header.index(name)] for name in names) for row in page["results"]]


def download_csv(client, **query):
    response = client.get(f"{API}export/", {"label": "drug", **query})
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_a_row_has_metadata_attributes_related_spans_and_context(project):
    client = create_client(project, "viewer")
    assert get_rows(client, "note", "patient_id", "date", "meta_text", "text", "status", "confidence", "checked") == [
        ("a", "007", "2024-03-01", None, "Lasix", "held", None, 1),
        ("a", "007", "2024-03-01", None, "ASA", None, None, 1),
        ("b", "008", None, '["x"]', "Digoxin", None, 0.877, 0),
    ]
    assert get_rows(client, "dose", "dose_count", "dose_number", "dose_unit", "route", "section", "sentence") == [
        ("40 mg; 20 mg", 2, 40, "mg", "PO", "medications", "Lasix 40 mg PO, then 20 mg."),
        (None, 0, None, None, None, "medications", "No ASA."),
        (".125 mg", 1, 0.125, "mg", None, None, "=Digoxin .125 mg."),
    ]
    assert get_rows(client, "number", "unit", "drug", label="dose")[0] == (40, "mg", "Lasix")


def test_predictions_fill_only_the_tasks_that_the_gold_has_not_completed(project):
    client, names = create_client(project), ("code", "code_name", "code_system", "checked_tasks")
    assert get_rows(client, *names)[0] == ("4603", "furosemide", "RxNorm", "concepts; relations")
    assert get_rows(client, "code", layer="gold") == [(None,), (None,)]


def test_the_note_list_distinguishes_no_mention_from_not_annotated(project):
    client = create_client(project)
    assert get_rows(client, "note", "mention_count", "checked", "layer", table="notes") == [
        ("a", 2, 1, "gold"),
        ("b", 1, 0, "predicted"),
        ("c", 0, 1, "gold"),
        ("d", None, 0, None),
    ]
    assert get_rows(client, "note", table="notes", only_checked=True) == [("a",), ("c",)]
    assert get_rows(client, "text", "checked", layer="predicted")[-1] == ("Well", 0)


@pytest.mark.parametrize("page_size", [1, 2, 3])
def test_pages_join_up_to_the_whole_table(project, page_size):
    client = create_client(project)
    pages = [get_rows(client, "text", page=page, page_size=page_size) for page in range(1, 6)]
    assert [text for page in pages for (text,) in page] == ["Lasix", "ASA", "Digoxin"]


def test_csv_is_audited_and_the_dictionary_describes_every_column(project):
    client = create_client(project, "viewer")
    tables = {table: download_csv(client, table=table) for table in ("mentions", "notes", "dictionary")}
    assert tables["mentions"][2]["sentence"] == "'=Digoxin .125 mg."
    described = [(row["table"], row["column"]) for row in tables["dictionary"] if row["description"]]
    assert described == [(table, name) for table in ("mentions", "notes") for name in tables[table][0]]
    assert {row["column"]: row["values"] for row in tables["dictionary"]}["status"] == "taking; stopped; held; allergy"
    assert set(AuditEvent.objects.filter(action="exported").values_list("note", flat=True)) == {"", "a", "b"}


def test_the_workbook_has_three_sheets_with_typed_cells(project):
    client = create_client(project, "viewer")
    job = client.post(f"{API}export/", {"label": "drug"}).json()
    finish_jobs()
    export_id = client.get(f"/api/jobs/{job['id']}/").json()["result"]["id"]
    book = load_workbook(io.BytesIO(client.get(f"/api/projects/ward/exports/{export_id}/file/").getvalue()))
    header, *rows = book["mentions"].values
    assert (book.sheetnames, book["notes"].max_row) == (["mentions", "notes", "dictionary"], 5)
    assert [rows[2][header.index(name)] for name in ("patient_id", "dose_number")] == ["008", 0.125]


def test_an_unknown_label_layer_or_set_is_refused(project):
    client = create_client(project)
    for query in ({"label": "drugs"}, {"label": "drug", "layer": "x"}, {"label": "drug", "note_set": "x"}):
        assert client.get(API, query).status_code == client.post(f"{API}export/", query).status_code == 400


def test_the_command_writes_three_files_or_none(project, tmp_path):
    with pytest.raises(CommandError, match="no span label 'x'"):
        call_command("mentions", project="ward", label="x", out=tmp_path / "x.xlsx")
    call_command("mentions", project="ward", label="drug", out=tmp_path / "drugs.csv")
    line_counts = {path.name: len(path.read_text().splitlines()) for path in tmp_path.glob("*.*")}
    assert line_counts.pop("drugs-dictionary.csv") > 30
    assert line_counts == {"drugs.csv": 4, "drugs-notes.csv": 5}
