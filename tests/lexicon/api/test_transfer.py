import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotations.corpus.access import Access
from lexicon import store
from lexicon.access import get_project_lexicon
from lexicon.snapshots import delete_unused_parts, get_project_snapshot
from nlp_engine.lexical import Entry
from nlp_engine.lexical.cues import Cue, load_starter_cues
from nlp_engine.text.tokens import tokenize
from tests.support.lexicons import UMLS, run_lexicon_command, upload_files
from tests.support.projects import create_client, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/lexicon/"
OBO = '[Term]\nid: DOID:1\nname: quux fever\nsynonym: "quuxosis" EXACT []\n'


def match_concepts(project, text):
    return [(match.concept, match.semantic_types) for match in get_project_snapshot(project).match(tokenize(text))]


def test_an_uploaded_terminology_is_matched_and_searched_until_the_import_is_undone():
    manager = create_client(project := make_project())
    change = upload_files(manager, UMLS)["change"]
    assert match_concepts(project, "Has zorb syndrome.") == [("C9000001", ("T047",))]
    assert create_client(project, "annotator").get(f"{API}concepts/", {"q": "zorb syn"}).json()[0]["id"] == "C9000001"
    assert upload_files(manager, UMLS)["change"] is None
    manager.post(f"{API}history/{change}/undo/")
    assert match_concepts(project, "Has zorb syndrome.") == []


def test_redo_of_an_undone_import_restores_its_terminology(monkeypatch):
    manager = create_client(project := make_project())
    change = upload_files(manager, UMLS)["change"]
    monkeypatch.setattr("lexicon.snapshots.GRACE_SECONDS", -60)
    for expected in ([], ["C9000001"], [], ["C9000001"]):
        change = manager.post(f"{API}history/{change}/undo/").json()["change"]
        delete_unused_parts()
        assert [concept for concept, _ in match_concepts(project, "Has zorb syndrome.")] == expected
        assert len(manager.get(API).json()["terminologies"]) == len(expected)


def test_an_imported_cue_is_added_to_the_list_and_can_be_undone_later():
    manager = create_client(project := make_project())
    change = upload_files(manager, {"cues.csv": "kind,form,value\ncue,shuns,absent\n"})["change"]
    assert get_project_snapshot(project).cues == (Cue("shuns", "absent"), *load_starter_cues())
    manager.post("/api/projects/ward/cues/", {"new": {"phrase": "spurns", "label": "absent"}})
    manager.post(f"{API}history/{change}/undo/")
    assert get_project_snapshot(project).cues == (Cue("spurns", "absent"), *load_starter_cues())


def test_a_list_replaces_an_earlier_list_but_no_curated_entry_or_accepted_word():
    manager = create_client(project := make_project())
    curated = [
        {"kind": "misspelling", "form": "zorbb", "value": "zorb"},
        {"kind": "word", "form": "quuxed"},
        {"kind": "gazetteer", "form": "zorbofix", "value": "drug"},
    ]
    manager.post(f"{API}entries/", {"add": curated})
    upload_files(manager, {"old.csv": "typo,correction\nfeavr,favor\n"})
    result = upload_files(
        manager, {"new.csv": "typo,correction\nzorbb,orb\nquuxed,queued\nzorbofix,fix\nfeavr,fever\n"}
    )
    readings = [
        get_project_snapshot(project).get_word_info(word).full_form for word in ("zorbb", "quuxed", "zorbofix", "feavr")
    ]
    assert readings == ["zorb", "", "", "fever"]
    assert result["outcome"] == "Imported 1 entry." and "Your own entries not replaced" in result["details"]


@pytest.mark.parametrize("header", ["Abbreviation, Definition", "Acronym,Stands for", "Abbreviation;Description"])
def test_common_headers_of_an_abbreviation_table_are_read(header):
    manager = create_client(project := make_project())
    upload_files(manager, {"list.csv": f"{header}\nZQ{';' if ';' in header else ','}zone quotient\n"})
    assert get_project_snapshot(project).get_word_info("ZQ").reading == "zone quotient"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_export_round_trips_except_for_licensed_terms(tmp_path, suffix):
    project, other_project = make_project(), make_project(name="clinic")
    entries = [
        Entry("abbreviation", "=ZQ", 'zone, "quotient" 🙂', case="exact", plural=False, weight=0.25, hints=("#", "a")),
        Entry("abbreviation", "ZR", "zone ratio", source="a list", contexts=(("<on", "sat"), ("@labs",))),
        Entry("misspelling", "loose", "lose"),
        Entry("word", "zorbed", "zorb", "verb"),
        Entry("nonword", "007", "identifier"),
        Entry("gazetteer", "Ward Nine", "place"),
    ]
    cues = [*load_starter_cues()[:3], Cue("{rid|clear} of", "absent", "forward", 4), *load_starter_cues()[5:]]
    store.change_entries(get_project_lexicon(project), Access.for_system(project), "Added", entries)
    store.write_change(get_project_lexicon(project), Access.for_system(project), "Cues", cues=cues)
    upload_files(create_client(project), {"diseases.obo": OBO})
    unlicensed_snapshot_name = get_project_snapshot(project).name
    upload_files(create_client(project), UMLS)

    output_path = tmp_path / f"all.{suffix}"
    assert "UMLS is left out" in run_lexicon_command("export", "--out", output_path, "--project", "ward")
    run_lexicon_command("import", output_path, "--project", "clinic")
    assert get_project_snapshot(other_project).name == unlicensed_snapshot_name
    exported = b"".join(create_client(project).get(f"{API}export/").streaming_content).decode()
    assert "'=ZQ" in exported and "quuxosis" in exported and "Zorb syndrome" not in exported


def test_import_skips_corrections_of_real_words_and_exits_with_3(tmp_path):
    (path := tmp_path / "typos.csv").write_text("typo,correction\nzorbb,zorb\nhydroxyzine,hydralazine\n")
    with pytest.raises(CommandError) as raised:
        run_lexicon_command("import", path)
    assert raised.value.returncode == 3
    assert [get_project_snapshot(None).get_word_info(word).status for word in ("zorbb", "hydroxyzine")] == [
        "misspelling",
        "term",
    ]


def test_an_import_that_fails_stores_nothing(tmp_path):
    (tmp_path / "a.obo").write_text(OBO)
    (tmp_path / "b.csv").write_text("word,colour\nx,red\n")
    with pytest.raises(CommandError, match=r"b\.csv"):
        run_lexicon_command("import", tmp_path)
    assert not get_project_lexicon(None).changes.exists()


def test_suggest_prints_one_result_per_line(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("medcial\r\n\n"))
    first, blank = map(json.loads, run_lexicon_command("suggest").splitlines())
    assert (first["word"], first["suggestions"][0], blank) == ("medcial", "medical", {"word": "", "suggestions": []})


def test_duplicate_upload_file_names_are_rejected(db):
    uploads = [SimpleUploadedFile("list.csv", text) for text in (b"pian,pain\n", b"feaver,fever\n")]
    response = create_client(make_project()).post(f"{API}import/", {"file": uploads}, format="multipart")
    assert (response.status_code, response.json()["detail"]) == (400, "The upload has two files named list.csv.")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_of_a_list_is_detected(tmp_path, encoding):
    (path := tmp_path / "list.csv").write_text("abbreviation,expansion\nZQ,Ménière’s disease\n", encoding)
    run_lexicon_command("import", path)
    assert get_project_snapshot(None).get_word_info("ZQ").reading == "Ménière’s disease"
