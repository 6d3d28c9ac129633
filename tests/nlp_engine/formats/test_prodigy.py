import pytest

from tests.support.files import encode_json_lines, list_quotes, read_files
from tests.support.format_samples import read_note


def test_tasks_of_one_text_are_merged_and_only_accepted_spans_are_read(tmp_path):
    def build_task(text, start, answer):
        return {"text": text, "spans": [{"start": start, "end": start + 1, "label": "x"}], "answer": answer}

    lines = encode_json_lines(
        build_task("abc", 0, "accept"),
        build_task("other", 0, "ignore"),
        build_task("abc", 1, "accept"),
        build_task("abc", 2, "reject"),
    )
    notes = read_files(tmp_path, {"p.jsonl": lines}).documents()
    assert [(list_quotes(note), note.done) for note in notes] == [(["a", "b"], ("concepts",)), ([], ())]


def test_rejected_class_is_no(tmp_path):
    tasks = [
        {"text": "x", "label": label, "answer": answer}
        for label, answer in [("A", "accept"), ("B", "reject"), ("C", "ignore")]
    ]
    note = read_note(tmp_path, {"p.jsonl": encode_json_lines(*tasks)})
    assert (note.labels, note.done) == ({"A": "Y", "B": "N"}, ("labels",))


@pytest.mark.parametrize(("view", "done"), [("ner", ()), ("ner_manual", ("concepts",))])
def test_accepted_suggestion_does_not_complete_its_note(tmp_path, view, done):
    task = {"text": "gout", "spans": [{"start": 0, "end": 4, "label": "x"}], "answer": "accept", "_view_id": view}
    note = read_note(tmp_path, {"p.jsonl": encode_json_lines(task)})
    assert (list_quotes(note), note.done) == (["gout"], done)


def test_multiple_choice_becomes_one_label_per_option(tmp_path):
    options = [{"id": name} for name in ("CHF", "Gout", "OSA")]
    task = {"text": "x", "options": options, "accept": ["CHF", "Gout"], "answer": "accept"}
    assert read_note(tmp_path, {"p.jsonl": encode_json_lines(task)}).labels == {"CHF": "Y", "Gout": "Y", "OSA": "N"}
