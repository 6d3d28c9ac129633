import json

import pytest

from tests.support.files import count_losses, encode_json_lines, list_quotes, read_files
from tests.support.format_samples import list_spans, read_note

TEXT = "Has gout ."


@pytest.mark.parametrize(
    "record",
    [
        {"doc_id": "n", "content": TEXT, "ents": [{"start_char": 4, "end_char": 8, "type": "x"}]},
        {"Note ID": "n", "Note Text": TEXT, "labels": [[4, 8, "x"]]},
        {
            "id": "n",
            "text": TEXT,
            "entities": [{"entity_group": "x", "word": "gout", "start": 4, "end": 8, "score": 1}],
        },
        {"id": "n", "text": TEXT, "entities": [{"type": "x", "text": ["gout"], "offsets": [[4, 8]]}]},
        {"id": "n", "text": TEXT, "mentions": [{"offset": 4, "length": 4, "category": "x"}]},
        {"id": "n", "text": TEXT, "spans": {"sc": [{"start": 4, "end": 8, "label": "x", "kb_id": ""}]}},
        {"id": "n", "text": TEXT, "spans": [["gout", 4, 8, "x"]]},
        {"id": "n", "words": TEXT.split(), "labels": ["O", "U-x", "O"]},
        {"id": "n", "tokens": TEXT.split(), "entities": [{"start": 1, "end": 2, "type": "x"}]},
        {
            "sourceid": "n",
            "text": TEXT,
            "tracks": [{"project": "p", "denotations": [{"span": {"begin": 4, "end": 8}, "obj": "x"}]}],
        },
        {"n": {"text": TEXT, "entities": [[4, 8, "x"]]}},
        {"notes": [{"id": "n", "text": TEXT, "annotations": [{"begin": 4, "end": 8, "tag": "x"}]}]},
    ],
)
def test_usual_names_for_ids_and_spans_are_read(tmp_path, record):
    note = read_note(tmp_path, {"n.jsonl": encode_json_lines(record)})
    assert (note.name, note.text, list_spans(note), note.done) == ("n", TEXT, [("gout", "x")], ("concepts",))


def test_unknown_span_keys_become_attributes(tmp_path):
    record = {"text": TEXT, "spans": [{"start": 4, "end": 8, "label": "x", "negated": True}]}
    assert read_note(tmp_path, {"n.jsonl": encode_json_lines(record)}).spans[0].attributes == {"negated": True}


def test_spacy_pairs_may_be_one_per_line(tmp_path):
    assert list_quotes(read_note(tmp_path, {"n.jsonl": encode_json_lines([TEXT, {"entities": [[4, 8, "x"]]}])})) == [
        "gout"
    ]


def test_numeric_tags_need_their_names(tmp_path):
    files = {"train.jsonl": encode_json_lines({"tokens": TEXT.split(), "ner_tags": [0, 1, 0]})}
    corpus = read_files(tmp_path, files)
    assert (count_losses(corpus.report), corpus.documents()[0].done) == ({"Annotations not read": 1}, ())
    info = {"features": {"ner_tags": {"feature": {"names": ["O", "B-x", "I-x"]}}}}
    assert list_spans(read_note(tmp_path, files | {"dataset_info.json": json.dumps(info)})) == [("gout", "x")]


def test_pubannotation_relations_attributes_and_chained_fragments_are_read(tmp_path):
    ranges = [(0, 4, "_FRAGMENT"), (14, 18, "problem"), (9, 13, "site")]
    record = {
        "text": "neck and back pain",
        "denotations": [
            {"id": f"T{index}", "span": {"begin": start, "end": end}, "obj": label}
            for index, (start, end, label) in enumerate(ranges)
        ],
        "relations": [
            {"subj": "T1", "pred": "_lexicallyChainedTo", "obj": "T0"},
            {"subj": "T1", "pred": "in", "obj": "T2"},
        ],
        "attributes": [{"subj": "T2", "pred": "side", "obj": "left"}],
        "modifications": [{"pred": "Negation", "obj": "T1"}],
    }
    note = read_note(tmp_path, {"n.json": json.dumps(record, indent=1)})
    assert list_spans(note) == [("neck pain", "problem"), ("back", "site")]
    assert [span.attributes for span in note.spans] == [{"Negation": True}, {"side": "left"}]
    assert [(item.head, item.label, item.tail) for item in note.relations] == [("T1", "in", "T2")]


def test_row_numbers_that_restart_in_each_split_do_not_collide(tmp_path):
    files = {
        f"{split}.jsonl": encode_json_lines({"id": "0", "tokens": [split], "ner_tags": ["O"]})
        for split in ("dev", "train")
    }
    assert [note.name for note in read_files(tmp_path, files).documents()] == ["dev-0", "train-0"]
