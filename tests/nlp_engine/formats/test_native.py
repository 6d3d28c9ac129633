import json

import pytest

from nlp_engine import formats
from nlp_engine.errors import UserError
from tests.support.files import count_losses, encode_json_lines, list_quotes, read_files, write_files

TEXT = "Chest pain at rest. No pain now; takes 5mg ASA. She’s painless."


def read_record(directory, **line):
    corpus = read_files(directory, {"n.jsonl": encode_json_lines({"name": "n"} | line)})
    return corpus.documents()[0], corpus.report


def test_nothing_is_trimmed_or_collapsed(tmp_path):
    note, _ = read_record(tmp_path, text="  left  hip pain ", spans=[{"start": 2, "end": 16, "label": "problem"}])
    assert (note.text, list_quotes(note)) == ("  left  hip pain ", ["left  hip pain"])


@pytest.mark.parametrize(
    ("fields", "done"),
    [
        ({}, ()),
        ({"spans": []}, ("concepts",)),
        ({"spans": [], "done": []}, ()),
        ({"labels": {"Gout": "Y"}}, ("labels",)),
    ],
)
def test_an_absent_key_is_unknown_and_an_empty_list_is_none(tmp_path, fields, done):
    assert read_record(tmp_path, text="x", **fields)[0].done == done


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not JSON"),
        ('{"story": "x"}', 'no "text"'),
        ('{"name": "b", "text": 5}', '"text" must be text'),
        ('{"name": "b", "text": "a\\u0000"}', "NUL character or half a surrogate pair at offset 1"),
        ('{"name": "b", "text": "x", "meta": {"k": "\\u0000"}}', "NUL"),
        ('{"name": "b", "text": "a\\ud83d"}', "half of a surrogate pair"),
        ('{"name": "b", "text": "x", "meta": {"k": ' + "[" * 70 + "]" * 70 + "}}", "nested more than"),
        ("[" * 100_000, "nested more than"),
        ('{"name": "b", "text": "' + "x" * 2_000_001 + '"}', "the limit is 2000000"),
        ('{"name": "b", "text": "x", "format_version": 2}', "format version 2"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_line_is_reported_and_the_others_are_read(tmp_path, line, cause):
    valid_lines = [encode_json_lines({"name": name, "text": "a \\u0000 in words"}) for name in "ac"]
    corpus = read_files(tmp_path, {"n.jsonl": f"{valid_lines[0]}{line}\n{valid_lines[1]}"}, "jsonl")
    assert [note.name for note in corpus.documents()] == ["a", "c"]
    (location,) = corpus.report.losses["Records not read"].places
    assert location.startswith("n.jsonl line 2")
    assert cause in location


def test_half_a_surrogate_pair_in_an_array_is_reported_too(tmp_path):
    notes = [{"name": "a", "text": "🙂" * 20_000}, {"name": "b", "text": "x\ud83d"}]
    corpus = read_files(tmp_path, {"n.json": json.dumps(notes)})
    assert [note.text for note in corpus.documents()] == [notes[0]["text"]]
    assert count_losses(corpus.report) == {"Records not read": 1}


@pytest.mark.parametrize(
    "invalid_span",
    [
        {"start": 0, "end": 9, "label": "x"},
        {"start": 2, "end": 1, "label": "x"},
        {"start": -1, "end": 1, "label": "x"},
        {"start": "one", "end": 2, "label": "x"},
        {"start": 0, "end": 1},
        {"start": 0, "label": "x"},
        {"start": 0, "end": 1, "label": "x", "id": "T1"},
        {"start": 0, "end": 2, "label": "x", "fragments": [[0, 1], [2, 3]]},
    ],
)
def test_invalid_span_is_omitted_and_its_note_is_not_done(tmp_path, invalid_span):
    note, report = read_record(
        tmp_path, text="abc", spans=[{"id": "T1", "start": 0, "end": 3, "label": "x"}, invalid_span]
    )
    assert (list_quotes(note), note.done, count_losses(report)) == (["abc"], (), {"Annotations not read": 1})


def read_quotes(directory, *spans, layer="llm"):
    path = write_files(
        directory, {"out.jsonl": encode_json_lines({"name": "n", "spans": [{"label": "x"} | span for span in spans]})}
    )
    corpus = formats.read(path, options=formats.Options(layer), known_text={"n": TEXT}.get)
    return corpus.documents()[0], corpus.report


@pytest.mark.parametrize(
    ("spans", "starts", "losses"),
    [
        ([{"text": "chest  PAIN"}, {"quote": "mg"}, {"text": "She's"}], [0, 40, 48], {}),
        ([{"text": "pain"}], [], {"Ambiguous quotes": 1}),
        ([{"text": "pain"}, {"text": "pain"}], [6, 23], {}),
        ([{"text": "pain", "context": "no pain now"}], [23], {}),
        ([{"text": "pain", "occurrence": 1}], [6], {}),
        ([{"text": "aspirin"}, {"text": "ASA"}, {"text": "ASA"}], [43], {"Unfound quotes": 2}),
    ],
)
def test_quotes_without_offsets_are_aligned_and_never_guessed(tmp_path, spans, starts, losses):
    note, report = read_quotes(tmp_path, *spans)
    assert ([span.start for span in note.spans], count_losses(report)) == (starts, losses)
    assert report.counts["aligned quotes"] == len(starts)
    assert note.done == ("concepts",)


def test_gold_with_an_unaligned_quote_is_not_done(tmp_path):
    assert read_quotes(tmp_path, {"text": "aspirin"}, layer="gold")[0].done == ()


def test_annotations_for_an_unknown_note_raise_an_error(tmp_path):
    with pytest.raises(UserError, match='line 1: it has no text, and there is no note named "n"'):
        read_record(tmp_path, spans=[])


def test_labels_can_be_renamed_and_omitted(tmp_path):
    spans = [{"id": index, "start": index, "end": index + 1, "label": label} for index, label in enumerate("ab")]
    line = {"name": "n", "text": "xy", "spans": spans, "relations": [{"head": 0, "tail": 1, "label": "r"}]}
    corpus = read_files(tmp_path, {"n.jsonl": encode_json_lines(line)}, span_labels={"a": "problem", "b": ""})
    assert (corpus.schema.span_labels, corpus.documents()[0].relations) == (["problem"], ())
    assert corpus.report.remarks.keys() == {"Left out as asked: spans", "Left out as asked: relations"}
