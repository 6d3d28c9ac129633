from nlp_engine.schema import RelationType, Schema
from tests.support.markup import parse_markup


def test_extending_with_known_pairs_keeps_their_order():
    note = parse_markup("[Aspirin|drug] for [pain|symptom].", relations=[("T1", "treats", "T2")])
    relation_type = RelationType("treats", (("symptom", "symptom"), ("drug", "symptom")))
    assert Schema(relations=(relation_type,)).extend_with([note]).relations == (relation_type,)
