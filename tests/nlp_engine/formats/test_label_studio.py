import json

import pytest
from msgspec.structs import replace

from nlp_engine import formats
from tests.support.files import count_losses, list_quotes, read_files
from tests.support.format_samples import get_quotes_by_layer, read_note
from tests.support.markup import parse_markup


def build_region(start, end):
    return {"result": [{"id": "a", "type": "labels", "value": {"start": start, "end": end, "labels": ["x"]}}]}


def test_annotators_and_predictions_become_layers(tmp_path):
    people = [
        build_region(0, 1) | {"completed_by": 1},
        build_region(1, 2) | {"completed_by": {"email": "kim@example.org"}},
    ]
    task = {
        "id": 1,
        "data": {"note": "abc"},
        "annotations": people,
        "predictions": [build_region(2, 3) | {"model_version": "v 1"}],
    }
    files = {"t.json": json.dumps(task, indent=1)}
    assert get_quotes_by_layer(read_files(tmp_path, files)) == {
        "annotator-1": ["a"],
        "kim@example.org": ["b"],
        "model-v-1": ["c"],
    }
    assert get_quotes_by_layer(read_files(tmp_path, files, layers={"annotator-1": "gold", "model-v-1": ""})) == {
        "gold": ["a"],
        "kim@example.org": ["b"],
        "": [],
    }


def test_html_positions_and_urls_are_refused(tmp_path):
    tasks = [
        {"data": {"text": "abc"}, "annotations": [build_region("/p[1]", "/p[1]")]},
        {"data": {"text": "s3://b/n.txt"}},
    ]
    report = read_files(tmp_path, {"t.json": json.dumps(tasks)}).report
    assert count_losses(report) == {"Annotations not read": 1, "Records not read": 1}


def export_tasks(directory, notes, **options):
    formats.write(notes, directory / "out.json", "label-studio", **options)
    return json.loads((directory / "out.json").read_text())


def test_unfinished_note_is_done_once_it_is_submitted(tmp_path):
    notes = [parse_markup("Has [gout].", name, done=()) for name in "ab"]
    submitted, untouched = export_tasks(tmp_path, notes)
    assert submitted["annotations"] == []
    submitted["annotations"] = [{"completed_by": 1, "result": submitted["predictions"][0]["result"]}]
    corpus = read_files(tmp_path, {"back.json": json.dumps([submitted, untouched])})
    assert corpus.documents() == [replace(notes[0], done=("concepts",)), notes[1]]


@pytest.mark.parametrize(("lead_time", "done"), [(None, ("labels",)), (4.5, ("concepts", "labels"))])
def test_partly_done_note_is_completed_only_by_time_in_the_editor(tmp_path, lead_time, done):
    (task,) = export_tasks(tmp_path, [parse_markup("Has [gout].", labels={"Gout": "Y"}, done=("labels",))])
    task["annotations"][0] |= {"completed_by": 1, "lead_time": lead_time}
    assert read_note(tmp_path, {"back.json": json.dumps([task])}).done == done


def test_model_layer_is_written_as_predictions(tmp_path):
    (task,) = export_tasks(tmp_path, [parse_markup("Has [gout].")], model="crf")
    assert (task["annotations"], task["predictions"][0]["model_version"]) == ([], "crf")
    assert get_quotes_by_layer(formats.read(tmp_path / "out.json")) == {"model-crf": ["gout"]}


def test_multiple_choice_becomes_one_label_per_option(tmp_path):
    def build_task(*choices):
        result = {"type": "choices", "from_name": "diagnoses", "value": {"choices": choices}}
        return {"data": {"text": str(choices)}, "annotations": [{"result": [result]}]}

    corpus = read_files(tmp_path, {"t.json": json.dumps([build_task("CHF"), build_task("CHF", "Gout")])})
    assert [note.labels for note in corpus.documents()] == [{"CHF": "Y", "Gout": "N"}, {"CHF": "Y", "Gout": "Y"}]
    assert corpus.report.counts["notes"] == 2


def test_json_min_is_read_like_the_csv_export(tmp_path):
    span = {"start": 4, "end": 8, "text": "gout", "labels": ["problem"]}
    record = {
        "id": 5,
        "text": "Has gout.",
        "ward": "B",
        "ner": [span],
        "sentiment": "Bad",
        "annotator": 1,
        "annotation_id": 2,
    }
    note = read_note(tmp_path, {"t.json": json.dumps([record])})
    assert (note.name, list_quotes(note), note.labels, note.meta) == (
        "5",
        ["gout"],
        {"sentiment": "Bad"},
        {"ward": "B"},
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["former", "never"], [{"history": "former"}, {"history": "never"}]),
        (["CHF", '"{""choices"": [""CHF"", ""OSA""]}"'], [{"CHF": "Y", "OSA": "N"}, {"CHF": "Y", "OSA": "Y"}]),
    ],
)
def test_choices_in_a_csv_export_are_labels_under_any_column_name(tmp_path, cells, expected):
    rows = [f"{index},1,{index},2.5,Note {index}.,{cell}\n" for index, cell in enumerate(cells)]
    corpus = read_files(tmp_path, {"t.csv": "annotation_id,annotator,id,lead_time,text,history\n" + "".join(rows)})
    assert [note.labels for note in corpus.documents()] == expected
