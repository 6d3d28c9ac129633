import pytest

from nlp_engine.errors import UserError
from nlp_engine.io.source import open_source
from nlp_engine.io.tables import File
from nlp_engine.lexical.readers.detection import read_vocabularies
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext
from tests.support.shared import require_shared_path


def read_records(files, **options):
    context = VocabularyReadContext(**options)
    return [record for vocabulary in read_vocabularies(files, context) for record in vocabulary.records], context.report


def read_records_from_text(name, text, **options):
    return read_records([File.from_bytes(name, text.encode())], **options)


def read_shared_records(path):
    with open_source(require_shared_path(path), "utf-8", VocabularyReadContext().report) as files:
        records, report = read_records(files)
    assert not report.losses
    return records


def test_umls_keeps_english_unsuppressed_names_with_all_their_types():
    terms = read_shared_records("formats/umls")
    assert (len(terms), len({term.concept for term in terms})) == (8, 5)
    assert {term.semantic_types for term in terms if term.concept == "C9000002"} == {("T109", "T121")}


def test_snomed_semantic_tag_is_stripped_and_sets_the_type():
    terms = read_shared_records("formats/rf2")
    assert len(terms) == 6
    assert {term.name: term.semantic_types for term in terms if term.preferred} == {
        "Gallstones": ("T047",),
        "Ultrasound scan (abdomen)": ("T060",),
        "Ménière disease": ("T047",),
    }
    assert '"Belly" ultrasound' in [term.name for term in terms]


def test_full_snomed_release_uses_latest_row_of_each_description():
    header = "id\teffectiveTime\tactive\tmoduleId\tconceptId\tlanguageCode\ttypeId\tterm\tcaseSignificanceId\n"
    rows = [("100001", 20200101, 0, "gone"), ("100001", 20100101, 1, "gone"), ("100002", 20100101, 1, "kept")]
    body = "".join(f"{key}\t{time}\t{on}\t1\t55\ten\t900000000000013009\t{name}\t1\n" for key, time, on, name in rows)
    assert [term.name for term in read_records_from_text("full.txt", header + body)[0]] == ["kept"]


@pytest.mark.parametrize(
    ("path", "count", "form", "value"),
    [
        ("formats/lrabr/LRABR", 6, "SOBOE", "short of breath on exertion"),
        ("resources/abbreviations/vanderbilt/vanderbilt_discharge_sums.txt", 1353, "A0", "0 abortions"),
        ("resources/abbreviations/berman/12000_pathology_abbreviations.txt", 12087, "pwm", "pokeweed mitogen"),
        ("resources/abbreviations/wikipedia/wikipedia_abbreviation_database.csv", 2693, "ā", "before"),
        ("resources/abbreviations/wikipedia/wikipedia_clinical_trials.txt", 259, "RALES", "Randomized Aldactone"),
        ("resources/abbreviations/stetson/sense_distribution_448.txt", 765, "s/p", "status post"),
        ("resources/abbreviations/columbia/obgyn.txt", 219, "ADAT", "Advance diet as tolerated"),
    ],
)
def test_published_abbreviation_lists_are_read(path, count, form, value):
    entries = read_shared_records(path)
    assert len(entries) == count
    assert {entry.kind for entry in entries} == {"abbreviation"}
    assert any(entry.form == form and entry.value.startswith(value) for entry in entries)


def test_the_disease_ontology_is_read_without_its_obsolete_terms():
    assert len({term.concept for term in read_shared_records("resources/doid/doid.obo.gz")}) == 9300 - 2369


def test_obo_keeps_exact_synonyms_and_unescapes_them():
    text = '[Term]\r\nid: X:1\r\nname: gout ! a comment\r\nsynonym: "\\"old\\" gout" EXACT []\r\n'
    text += 'synonym: "arthritis" BROAD []\r\n[Typedef]\r\nid: part_of\r\nname: part of\r\n'
    assert [term.name for term in read_records_from_text("x.obo", text)[0]] == ["gout", '"old" gout']


def test_moby_is_mac_roman_and_gives_parts_of_speech():
    entries, _ = read_records([File.from_bytes("pos.txt", "café\\N\nwalk\\iNt\nwell\\vA\nof\\P\n".encode("mac_roman"))])
    assert [(entry.form, entry.pos) for entry in entries[:3]] == [
        ("café", "noun"),
        ("walk", "verb"),
        ("well", "adverb"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        (
            "a.csv",
            "Our list\n\nAcronym;Meaning\r\nZQ;zone quotient\r\n;\r\n",
            {},
            ("abbreviation", "ZQ", "zone quotient"),
        ),
        ("a.csv", "\ufeffTypo,Correction\nzorb ,sorb\n", {}, ("misspelling", "zorb", "sorb")),
        ("a.csv", "ZQ,zone quotient\n", {}, ("abbreviation", "ZQ", "zone quotient")),
        ("a.tsv", "zorb\tsorb\n", {"kind": "misspelling"}, ("misspelling", "zorb", "sorb")),
        ("a.csv", "name,gazetteer\nWard Nine,Place\n", {}, ("gazetteer", "Ward Nine", "place")),
        ("a.txt", "Ward Nine\r\n", {"gazetteer": "place"}, ("gazetteer", "Ward Nine", "place")),
        ("a.txt", "zq\xa0= zone 👩\u200d🔧\n", {}, ("abbreviation", "zq", "zone 👩\u200d🔧")),
        ("a.txt", "name\nword\n", {}, ("word", "name", "")),
    ],
)
def test_list_format_is_detected(name, text, options, expected):
    (entry, *_), report = read_records_from_text(name, text, **options)
    assert (entry.kind, entry.form, entry.value) == expected
    assert not report.losses


def test_a_bad_row_is_reported_with_its_line_and_the_rest_is_kept():
    entries, report = read_records_from_text("a.csv", "abbreviation,expansion,frequency\nZQ,\nZR,zone ratio,n/a\n")
    assert [entry.form for entry in entries] == ["ZR"]
    assert "a.csv line 2: 'ZQ' needs an expansion" in report.describe()
    assert 'a.csv line 3: "n/a" is not a share' in report.describe()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "zorb\tsorb\n", "misspelling or abbreviation"),
        ("a.csv", "word,colour\nx,red\n", r"columns \(word, colour\) are not known"),
        ("MRSTY.RRF", "C0000001|T047|B2|Disease|AT1||\n", "together with MRCONSO"),
        ("a.txt", "\n\n", "empty"),
    ],
)
def test_ambiguous_file_is_rejected_with_the_cause(name, text, message):
    with pytest.raises(UserError, match=message):
        read_records_from_text(name, text)
