import json

import pytest

from nlp_engine import formats
from tests.support.files import count_losses, encode_json_lines, list_quotes, read_files, write_files, write_zip
from tests.support.format_samples import get_quotes_by_layer
from tests.support.markup import parse_markup


def test_blank_note_that_returns_annotated_is_done(tmp_path):
    formats.write([parse_markup("abc", name, done=()) for name in "ab"], tmp_path / "d.jsonl", "doccano")
    path = write_files(tmp_path, {"d.jsonl": (tmp_path / "d.jsonl").read_text().replace("[]", '[[0,1,"x"]]', 1)})
    assert [(note.name, note.done) for note in formats.read(path).documents()] == [("a", ("concepts",)), ("b", ())]


def test_file_per_annotator_becomes_one_layer_each(tmp_path):
    files = {
        f"{annotator}.jsonl": encode_json_lines({"id": 1, "text": "ab", "label": [[index, index + 1, "x"]]})
        for index, annotator in enumerate(["al", "bo"])
    }
    assert get_quotes_by_layer(formats.read(write_zip(tmp_path / "d.zip", files))) == {"al": ["a"], "bo": ["b"]}


def test_offset_inside_an_emoji_is_refused(tmp_path):
    corpus = read_files(tmp_path, {"d.jsonl": encode_json_lines({"text": "🙂ab", "label": [[1, 3, "x"], [2, 4, "x"]]})})
    assert (list_quotes(corpus.documents()[0]), count_losses(corpus.report)) == (["ab"], {"Annotations not read": 1})


def test_classes_are_one_label_unless_a_note_has_several(tmp_path):
    def read_labels(*class_lists):
        lines = encode_json_lines(*({"text": str(classes), "label": classes} for classes in class_lists))
        return [note.labels for note in read_files(tmp_path, {"d.jsonl": lines}).documents()]

    assert read_labels(["a"], ["b"]) == [{"label": "a"}, {"label": "b"}]
    assert read_labels(["a"], ["a", "b"]) == [{"a": "Y", "b": "N"}, {"a": "Y", "b": "Y"}]


def test_example_without_annotations_is_not_done(tmp_path):
    lines = encode_json_lines({"id": 1, "text": "ab", "label": [[0, 1, "x"]]}, {"id": 2, "text": "cd", "label": []})
    assert [note.done for note in read_files(tmp_path, {"d.jsonl": lines}).documents()] == [("concepts",), ()]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Has gout.", {"label": ["Gout=Y"]}),
        ("Has [gout].", {"entities": [[4, 8, "problem"]], "cats": ["Gout=Y"]}),
    ],
)
def test_document_labels_are_written_under_the_keys_that_doccano_imports(tmp_path, source, expected):
    formats.write([parse_markup(source, labels={"Gout": "Y"})], tmp_path / "d.jsonl", "doccano")
    example = json.loads((tmp_path / "d.jsonl").read_text())
    assert {key: value for key, value in example.items() if key not in ("text", "clinreview")} == expected
