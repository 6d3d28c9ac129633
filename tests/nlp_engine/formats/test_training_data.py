import pytest

from nlp_engine import formats
from nlp_engine.errors import UserError
from tests.support.files import count_losses
from tests.support.format_samples import list_spans
from tests.support.markup import parse_markup

NOTES = [
    parse_markup(" Has [chest\n pain] and 5[mg|dose unit]. Well.", "a", labels={"Gout": "N", "Grade": "mild"}),
    parse_markup("No [gout].", "b"),
    parse_markup("Unfinished [gout].", "c", done=()),
]


def test_datasets_loads_each_note_set_as_a_split(tmp_path):
    datasets = pytest.importorskip("datasets")
    report = formats.write(NOTES, tmp_path / "out", "huggingface", splits={"held-out": {"b"}})
    dataset = datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    assert {name: list(split["id"]) for name, split in dataset.items()} == {"train": ["a"], "held_out": ["b"]}
    row, tag_type = dataset["train"][0], dataset["train"].features["ner_tags"].feature
    tagged_tokens = [
        pair for pair in zip(row["tokens"], tag_type.int2str(row["ner_tags"]), strict=True) if pair[1] != "O"
    ]
    assert tagged_tokens == [("chest", "B-problem"), ("pain", "I-problem"), ("mg", "B-dose unit")]
    assert (report.counts["notes"], count_losses(report)["Left out: notes that are not done"]) == (2, 1)


def test_spacy_converts_the_export_and_trains_on_it(tmp_path):
    spacy = pytest.importorskip("spacy")
    from spacy.training import Example
    from spacy.training.converters import json_to_docs

    formats.write(NOTES, tmp_path / "out", "spacy", splits={"dev": {"b"}})
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["dev.json", "train.json"]
    (doc,) = json_to_docs((tmp_path / "out/train.json").read_bytes())
    assert (doc.text, [(entity.text, entity.label_) for entity in doc.ents]) == (NOTES[0].text, list_spans(NOTES[0]))
    assert doc.cats == {"Gout": 0.0, "Grade=mild": 1.0}
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = [Example(nlp.make_doc(doc.text), doc)]
    nlp.initialize(lambda: examples)
    assert nlp.update(examples)["ner"] > 0


def test_export_without_a_done_note_is_refused(tmp_path):
    with pytest.raises(UserError, match="No note is done"):
        formats.write(NOTES[2:], tmp_path / "out", "huggingface")
