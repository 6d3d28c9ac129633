import pytest

from nlp_engine.document import Document
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.relations import FEATURE_SETS, RelationClassifier, RelationSettings
from nlp_engine.schema import get_preset
from tests.support.markup import parse_markup

SCHEMA = get_preset("i2b2-2010")
TEMPLATES = [
    ("[{}|treatment] was given for [{}].", [("T1", "TrAP", "T2")]),
    ("[{1}] was caused by [{0}|treatment].", [("T2", "TrCP", "T1")]),
    ("[{1}] due to [old age].", [("T2", "PIP", "T1")]),
    ("She takes [{}|treatment] and walks despite [{}].", []),
]
GOLD = [
    parse_markup(template.format(drug, problem), f"{drug}{n}", relations=relations, done=("concepts", "relations"))
    for drug, problem in [("aspirin", "pain"), ("insulin", "diabetes"), ("codeine", "cough"), ("iron", "anemia")]
    for n, (template, relations) in enumerate(TEMPLATES)
]


@pytest.fixture(scope="module")
def model():
    return RelationClassifier(schema=SCHEMA).fit(GOLD)


def predict_relations(model, source):
    return [
        (relation.head, relation.label, relation.tail)
        for relation in model.predict([parse_markup(source)])[0].relations
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[Lasix|treatment] was given for [edema].", [("T1", "TrAP", "T2")]),
        ("[Rash] was caused by [heparin|treatment].", [("T2", "TrCP", "T1")]),
        ("[Falls] due to [vertigo].", [("T1", "PIP", "T2")]),
        ("[Tea|treatment] or [salt|treatment] was given for [edema].", [("T1", "TrAP", "T3"), ("T2", "TrAP", "T3")]),
        ("She takes [Lasix|treatment] and walks despite [edema].", []),
        ("[Lasix|treatment] was given. For [edema].", []),
        ("[An X-ray|test] was given for [edema].", []),
    ],
)
def test_predicts_the_relations_that_the_schema_allows_within_a_sentence(model, source, expected):
    assert predict_relations(model, source) == expected


def test_loaded_model_gives_the_same_predictions_and_evidence(model, tmp_path):
    model.save(tmp_path)
    note = parse_markup("[Lasix|treatment] was given for [edema].")
    (predicted,) = RelationClassifier.load(tmp_path).predict([note])
    assert [predicted] == model.predict([note])
    (relation,) = predicted.relations
    assert (relation.id, "relations" in predicted.done) == ("R3", True)
    assert note.text[slice(*relation.evidence.places[0])] == " was given for "
    labels = model.probabilities([note])[0]["T1", "T2"]
    assert (labels["TrAP"], sum(labels.values())) == pytest.approx((relation.score, 1), abs=1e-3)


@pytest.mark.parametrize("name", sorted(FEATURE_SETS.keys() - {"nearest"}))
def test_each_feature_set_adds_features_of_its_own(name):
    def extract_features(feature_sets):
        note = parse_markup("No [fever|problem|absent] so [aspirin|treatment] 81 mg daily helped [pain] at last.")
        _, rows = RelationClassifier(RelationSettings(features=feature_sets), schema=SCHEMA).extract_examples([note])
        return {feature for row in rows for feature in row}

    assert extract_features(tuple(FEATURE_SETS)) - extract_features(
        tuple(other for other in FEATURE_SETS if other != name)
    )


def test_custom_relations_are_learned_and_cross_sentence_ones_are_counted():
    cross_sentence = parse_markup("[Rest|treatment]. [Pain].", relations=[("T1", "TrAP", "T2")])
    model = RelationClassifier(RelationSettings("logistic")).fit([*GOLD, cross_sentence])
    assert predict_relations(model, "[Lasix|treatment] was given for [edema].") == [("T1", "TrAP", "T2")]
    assert model.summary()["messages"][0].startswith("1 of 13 gold relations")
    assert model.predict([Document(name="blank", text="")])[0].relations == ()


def test_raises_without_gold_or_before_fitting():
    with pytest.raises(NotEnoughData, match="nothing to learn"):
        RelationClassifier().fit(GOLD[3:4])
    with pytest.raises(NotTrained):
        RelationClassifier().predict(GOLD)
