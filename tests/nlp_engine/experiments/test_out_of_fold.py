from nlp_engine.experiments.out_of_fold import predict_out_of_fold
from tests.support.markup import parse_markup
from tests.support.toy_models import add_toy_methods


def test_no_note_is_predicted_from_its_own_gold_or_that_of_its_patient(monkeypatch):
    add_toy_methods(monkeypatch)
    gold = [
        parse_markup(f"{visit}: [gout] and [{word}].", f"{word} {visit}", meta={"patient_id": word})
        for word in ("zorbex", "quillamab", "dravenol", "fentrix")
        for visit in ("First visit", "Seen again today")
    ]
    unlabelled = parse_markup("Has gout.", "unlabelled", done=())
    predicted = predict_out_of_fold([unlabelled, *gold], {"concepts": {"method": "memory"}}, fold_count=3)
    assert [note.name for note in predicted] == [note.name for note in gold]
    assert [[span.quote(note.text) for span in note.spans] for note in predicted] == [["gout"]] * 8
