import json

import pytest

from nlp_engine.errors import NotEnoughData, UserError
from nlp_engine.pipeline import Pipeline
from tests.nlp_engine.test_methods import GOLD, UNSEEN, get_annotations
from tests.support.markup import parse_markup


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline().fit(GOLD)


def test_plain_text_gets_all_tasks_from_a_saved_pipeline(pipeline, tmp_path):
    pipeline.save(tmp_path / "model")
    [note] = Pipeline.load(tmp_path / "model").predict([UNSEEN[0].text])
    assert note.done == ("concepts", "assertions", "relations", "labels", "attributes", "links")
    for task in note.done:
        assert get_annotations(task, [note]) == get_annotations(task, UNSEEN[:1])


def test_given_concepts_keeps_their_offsets_and_labels_and_no_other_gold(pipeline):
    gold = parse_markup("She denies [nausea|problem|possible] [today|test].", relations=[("T1", "X", "T2")])
    [note] = pipeline.predict([gold], given=["concepts"])
    assert get_annotations("concepts", [note]) == get_annotations("concepts", [gold])
    assert get_annotations("assertions", [note]) == [["absent", None]]
    assert note.relations == ()
    assert pipeline.predict([gold], given=["concepts", "assertions"])[0].spans[0].assertion == "possible"


def test_with_no_training_the_rules_find_concepts_and_assertions():
    [note] = Pipeline().predict(["No chest pain. Started aspirin."])
    spans = [(span.quote(note.text), span.label, span.assertion) for span in note.spans]
    assert spans == [("chest pain", "problem", "absent"), ("aspirin", "treatment", None)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"concept": {}}, "no task named 'concept'"),
        ({"concepts": {"widow": 3}}, "no setting named 'widow'"),
        ({"concepts": {"window": 9}}, "window"),
        ({"relations": {"method": "crf"}}, "no method named 'crf'"),
        ({"concepts": {"features": ["pos"]}}, "no feature set named 'pos'"),
    ],
)
def test_invalid_settings_are_named_in_the_error(settings, message):
    with pytest.raises(UserError, match=message):
        Pipeline(settings)


def test_fitting_without_gold_raises():
    with pytest.raises(NotEnoughData):
        Pipeline().fit([parse_markup("Has [gout].", done=())])


def test_loading_rejects_a_directory_with_no_model_or_a_later_format(pipeline, tmp_path):
    with pytest.raises(UserError, match="no saved model"):
        Pipeline.load(tmp_path)
    pipeline.save(tmp_path)
    manifest = tmp_path / "pipeline.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="later release"):
        Pipeline.load(tmp_path)
