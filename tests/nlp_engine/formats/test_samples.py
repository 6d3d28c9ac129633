"""Checks the counts of the public samples and corpora, and that brat corpora round-trip unchanged."""

import re
import zipfile
from collections import Counter
from pathlib import PurePosixPath

import pytest

from nlp_engine import formats
from tests.support.files import count_losses, list_quotes
from tests.support.shared import require_shared_path

STRAYS, REFUSED = "Lines that are not annotations", "Annotations not read"
COUNTS = [  # path, format, notes, spans, relations, losses
    ("formats/brat/tutorial", "brat", 2, 40, 2, {}),
    ("formats/i2b2-2010", "i2b2-2010", 1, 19, 9, {}),
    ("formats/i2b2-2008", "i2b2-2008", 3, 0, 0, {}),
    ("formats/i2b2-2012/invented-1.xml", "i2b2-xml", 1, 7, 3, {}),
    ("formats/i2b2-2012/invented-bare-ampersand.xml", "i2b2-xml", 1, 7, 3, {}),
    ("formats/i2b2-2014", "i2b2-xml", 1, 4, 0, {}),
    ("formats/pubtator", "pubtator", 1, 6, 0, {}),
    ("formats/bioc-xml/BC5CDR-example.xml", "bioc-xml", 1, 6, 1, {}),
    ("formats/bioc-json/BC5CDR-example.json", "bioc-json", 1, 6, 1, {}),
    ("formats/bioc-xml/elliptic-coordination.xml", "bioc-xml", 1, 9, 0, {}),
    ("formats/bioc-xml/everything.xml", "bioc-xml", 2, 5, 2, {}),  # and the one with a single node, as an event
    ("formats/bioc-json/everything.json", "bioc-json", 2, 5, 2, {}),
    ("formats/conll/BC5CDR-example.conll", "conll", 1, 6, 0, {}),
    ("formats/conll/ncbi-devel.tsv", "conll", 1, 787, 0, {}),
    ("formats/doccano/relations.jsonl", "doccano", 1, 4, 3, {}),
    ("formats/doccano/spans.jsonl", "doccano", 2, 1, 0, {"Records not read": 1}),
    ("formats/label-studio/no-offsets.json", "label-studio", 2, 0, 0, {"Unfound quotes": 11}),
    ("formats/prodigy/emerson_annotated_text.jsonl", "prodigy", 30, 30, 0, {}),
    ("formats/prodigy/relations-first-10.jsonl", "prodigy", 10, 35, 25, {}),
    ("formats/medcattrainer/medcat_trainer_export.json", "medcattrainer", 27, 403, 0, {}),
    ("formats/medcattrainer/medcat_trainer_export_FAKE_CONCEPTS.json", "medcattrainer", 3, 5, 0, {REFUSED: 3}),
    ("formats/xmi/smileys", "xmi", 1, 5, 0, {}),
    ("formats/xmi/slots", "xmi", 1, 3, 2, {}),
    ("formats/ehost/basic", "ehost", 2, 14, 1, {}),
    ("formats/ehost/split", "ehost", 1, 5, 0, {}),
    ("formats/fhir/synthea-first-10.ndjson", "fhir", 10, 0, 0, {}),
    ("formats/fhir/minimal.ndjson", "fhir", 2, 0, 0, {}),
    ("corpora/maccrobat/original.zip", "brat", 200, 25189, 16307, {}),
    ("corpora/maccrobat/train.zip", "brat", 160, 9108, 0, {}),
    ("corpora/maccrobat/test.zip", "brat", 40, 2311, 0, {}),
    ("corpora/ncbi/train.zip", "brat", 592, 5134, 0, {}),
    ("corpora/ncbi/test.zip", "brat", 100, 960, 0, {}),
    ("corpora/ncbi/NCBItrainset_corpus.txt", "pubtator", 593, 5145, 0, {}),
    ("corpora/ncbi/NCBIdevelopset_corpus.txt", "pubtator", 100, 787, 0, {}),
    ("corpora/ncbi/NCBItestset_corpus.txt", "pubtator", 100, 960, 0, {}),
    ("corpora/bc5cdr/CDR_TrainingSet.PubTator.txt.gz", "pubtator", 500, 9385, 0, {}),
    ("corpora/bc5cdr/CDR_DevelopmentSet.PubTator.txt.gz", "pubtator", 500, 9591, 0, {}),
    ("corpora/bc5cdr/CDR_TestSet.PubTator.txt.gz", "pubtator", 500, 9809, 0, {}),
    ("corpora/bc5cdr/train.zip", "brat", 500, 9385, 0, {}),
    ("corpora/bc5cdr/test.zip", "brat", 500, 9809, 0, {}),
    ("corpora/ddi/train.zip", "brat", 714, 14765, 4021, {}),
    ("corpora/ddi/test.zip", "brat", 191, 3040, 979, {}),
    ("corpora/chia/chia.zip", "brat", 2000, 48869, 19304, {STRAYS: 18, REFUSED: 1}),  # one quote is not its text
    ("corpora/phee/phee.zip", "brat", 4827, 30310, 349, {}),
    ("corpora/notes/notes.csv.gz", "csv", 2076, 0, 0, {}),
    ("corpora/openi", "csv", 1502 + 644, 0, 0, {}),
    ("corpora/codiesp/train.csv", "csv", 500, 0, 0, {}),
]


def read_sample(path):
    (document,) = formats.read(require_shared_path(f"formats/{path}")).documents()
    return document


@pytest.mark.parametrize(
    ("path", "format", "notes", "spans", "relations", "losses"), COUNTS, ids=[case[0] for case in COUNTS]
)
def test_each_sample_is_detected_and_gives_its_counts(path, format, notes, spans, relations, losses):
    corpus = formats.read(require_shared_path(path))
    counts = corpus.report.counts
    assert (corpus.format, counts["notes"], counts["spans"], counts["relations"]) == (format, notes, spans, relations)
    assert count_losses(corpus.report) == losses


@pytest.mark.parametrize(
    "path", ["brat/invented", "doccano/invented-utf16.jsonl", "label-studio/invented-spans.json", "omop"]
)
def test_emoji_and_crlf_note_has_the_same_offsets_in_every_format(path):
    note = read_sample(path)
    assert note.text == "Feels 🙂 today.\r\nNo fever. Takes aspirin for chest\npain."
    assert [(span.start, span.end) for span in note.spans] == [(19, 24), (32, 39), (44, 54)]
    assert [(relation.head, relation.tail) for relation in note.relations] == ([] if path == "omop" else [("T2", "T3")])
    assert note.spans[0].assertion == (None if "doccano" in path else "absent")


def test_the_samples_details_are_read():
    assert len({span.assertion for span in read_sample("i2b2-2010").spans} - {None}) == 6
    assert '" dizzy " spells' in list_quotes(read_sample("i2b2-2010"))
    assert [span.start for span in read_sample("xmi/smileys").spans] == [2, 284, 613, 685, 697]
    assert {relation.label for relation in read_sample("xmi/slots").relations} == {"p1", "p2"}
    assert sum(bool(span.fragments) for span in read_sample("bioc-xml/elliptic-coordination.xml").spans) == 2
    assert read_sample("conll/BC5CDR-example.conll").text.replace("\n", " ") == read_sample("pubtator").text.replace(
        "\n", " "
    )
    notes = formats.read(require_shared_path("formats/i2b2-2008")).documents()
    answers = Counter((name.rpartition(".")[2], value) for note in notes for name, value in note.labels.items())
    assert [answers["textual", value] for value in "YNQU"] == [2, 1, 1, 8]
    assert [answers["intuitive", value] for value in "YNQU"] == [4, 6, 1, 0]
    synthea = formats.read(require_shared_path("formats/fhir/synthea-first-10.ndjson")).documents()
    assert sum(len(note.text) for note in synthea) == 15394
    assert len(formats.read(require_shared_path("formats/label-studio/no-offsets.json")).layers) == 3


def test_concept_relations_round_trip_through_pubtator(tmp_path):
    corpus = formats.read(require_shared_path("corpora/bc5cdr/CDR_TrainingSet.PubTator.txt.gz"))
    formats.write(corpus.documents(), tmp_path / "out.txt", "pubtator")
    imported = formats.read(tmp_path / "out.txt")
    assert imported.report.counts["concept relations"] == 1038
    assert imported.documents() == corpus.documents()


def parse_ann_records(text, ann):
    """Count the records in `ann` without using the product's parser.

    A span is keyed by the characters of `text` that it covers.
    """
    record_counts = Counter()
    for key, body, rest in re.findall(r"^([TREA*#]\d*)\t([^\t\r\n]*)\t?([^\r\n]*)", ann, re.MULTILINE):
        if key[0] == "T":
            label, _, offsets = body.partition(" ")
            ranges = sorted(tuple(map(int, pair.split())) for pair in offsets.split(";"))
            record_counts[
                key, label, "".join("".join(text[start:end] for start, end in ranges).split()), ranges[0][0]
            ] += 1
        else:
            record_counts[key if key[0] in "RE" else key[0], *body.split(), rest.strip()] += 1
    return record_counts


@pytest.mark.parametrize("path", ["chia/chia.zip", "phee/phee.zip", "maccrobat/original.zip"])
def test_brat_corpus_round_trips_through_json_lines(path, tmp_path):
    corpus = formats.read(require_shared_path(f"corpora/{path}"))
    formats.write(corpus.documents(), tmp_path / "all.jsonl", "jsonl", schema=corpus.schema)
    imported = formats.read(tmp_path / "all.jsonl")
    formats.write(imported.documents(), tmp_path / "out.zip", "brat", schema=imported.schema)
    missing = Counter()
    with (
        zipfile.ZipFile(require_shared_path(f"corpora/{path}")) as before,
        zipfile.ZipFile(tmp_path / "out.zip") as after,
    ):
        for name in map(PurePosixPath, before.namelist()):
            if name.suffix == ".txt":
                text = before.read(str(name))
                assert text == after.read(str(name))
                old, new = (
                    parse_ann_records(text.decode(), archive.read(str(name.with_suffix(".ann"))).decode())
                    for archive in (before, after)
                )
                assert not new - old
                missing += old - new
            elif name.suffix == ".conf":
                assert set(before.read(str(name)).splitlines()) <= set(after.read(str(name)).splitlines())
    assert missing.total() == count_losses(corpus.report).get(REFUSED, 0)
