import pytest

from tests.support.files import count_losses, encode_json_lines, read_files
from tests.support.format_samples import read_note


def test_unread_data_file_is_a_loss(tmp_path):
    corpus = read_files(tmp_path, {"a.txt": "x", "a.ann": "", "more.jsonl": "{}", "LICENSE": "x"})
    assert (count_losses(corpus.report), corpus.report.remarks["Files passed over"].places) == (
        {"Files not read": 1},
        ["LICENSE"],
    )


def test_unread_file_with_offsets_is_a_loss(tmp_path):
    files = {"a.txt": "Has gout.", "b.txt": "Well.", "a.xml": '<marks><mark start="4" end="8"/></marks>'}
    assert count_losses(read_files(tmp_path, files).report) == {"Files not read": 1}


@pytest.mark.parametrize(
    "value", [[{"begin": 4, "end": 8, "type": "problem"}], [[4, 8, "problem"]], ["O", "B-problem"]]
)
def test_annotations_under_an_unknown_key_are_a_loss(tmp_path, value):
    corpus = read_files(tmp_path, {"n.jsonl": encode_json_lines({"text": "Has gout", "marked": value})})
    assert (count_losses(corpus.report), corpus.documents()[0].meta) == (
        {"Annotations in an unknown layout": 1},
        {"marked": value},
    )


def test_ordinary_metadata_is_not_a_loss(tmp_path):
    record = {
        "text": "x",
        "stay": {"start": "2031-01-02", "end": "2031-01-05"},
        "codes": ["E11", "I10"],
        "size": [3, 4],
    }
    assert read_note(tmp_path, {"n.jsonl": encode_json_lines(record)}).meta.keys() == {"stay", "codes", "size"}


def test_attributes_are_done_throughout_a_layer_and_links_only_where_they_occur(tmp_path):
    span = {"start": 0, "end": 1, "label": "x"}
    details = {"attributes": {"temporality": "historical"}, "links": [{"source": "UMLS", "id": "C1"}]}
    records = [{"text": "a", "spans": [span | details]}, {"text": "b", "spans": [span]}, {"text": "c"}]
    corpus = read_files(tmp_path, {"n.jsonl": encode_json_lines(*records)})
    expected = [("concepts", "attributes", "links"), ("concepts", "attributes"), ()]
    assert [note.done for note in corpus.documents()] == expected
    assert corpus.schema.get_attribute_types("x")["temporality"].values == ("historical",)
