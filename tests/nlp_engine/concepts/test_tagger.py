import numpy as np
import pytest

from nlp_engine.concepts import FEATURE_SETS, ConceptSettings, ConceptTagger
from nlp_engine.document import Document, Span
from nlp_engine.errors import NotEnoughData, NotTrained, UserError
from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from tests.support.markup import parse_markup

PROBLEMS = ["gout", "chest pain", "asthma", "migraine", "renal failure", "anemia"]
DRUGS = ["aspirin", "heparin", "insulin", "metformin", "warfarin", "codeine"]
GOLD = [
    parse_markup(f"She has [{problem}]. We gave [{drug}|treatment] today. Nothing else is new.", f"{problem} {drug}")
    for problem in PROBLEMS
    for drug in DRUGS[:3]
]


def predict_spans(tagger, text):
    [note] = tagger.predict([Document(name="new", text=text)])
    return [(span.quote(text), span.label) for span in note.spans]


def fit_tagger(documents=GOLD, lexicon=None, **settings):
    return ConceptTagger(ConceptSettings(**settings), lexicon=lexicon).fit(documents)


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_it_finds_words_that_the_gold_lacks(scheme):
    assert predict_spans(fit_tagger(scheme=scheme), "🙂\r\nShe has heart failure. We gave warfarin today.") == [
        ("heart failure", "problem"),
        ("warfarin", "treatment"),
    ]


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_span_score_is_the_total_probability_of_the_taggings_that_contain_it(scheme):
    tagger = fit_tagger(scheme=scheme, features=("words",))
    [group] = tagger.probabilities([parse_markup("has renal pain")]).groups
    names = group.scheme.names
    taggings = np.indices([len(names)] * 3).reshape(3, -1).T
    probabilities = np.exp([group.lattice.compute_log_probabilities(tags)[0] for tags in taggings])
    last = names.index("E-problem" if scheme == "BIOES" else "I-problem")
    contains_span = (taggings[:, 1] == names.index("B-problem")) & (taggings[:, 2] == last)
    spans = group.find_probable_spans(0.001)
    assert spans.scores[(spans.token_starts == 1) & (spans.token_ends == 3) & (spans.labels == 0)] == pytest.approx(
        [probabilities[contains_span].sum()], abs=1e-4
    )


def test_too_many_span_labels_are_refused_before_training():
    notes = [parse_markup(f"Has [gout|label{index}].", f"note{index}") for index in range(300)]
    with pytest.raises(UserError, match=r"300 span labels.* at most 128"):
        ConceptTagger().fit(notes)


def test_an_unfamiliar_note_is_more_uncertain():
    familiar, strange, empty = (
        fit_tagger().probabilities([GOLD[0], parse_markup("Zorblax of qwerty"), parse_markup("")]).uncertainties()
    )
    assert 0 == empty < familiar < strange <= 1


def build_nested_note(name):
    spans = (Span("T1", 4, 18, "Problem"), Span("T2", 4, 13, "Anatomy"))
    return Document(name=name, text="Has left knee pain today.", spans=spans, done=("concepts",))


def test_labels_that_nest_get_a_tagger_each():
    tagger = fit_tagger([build_nested_note(str(number)) for number in range(4)])
    assert tagger.summary()["groups"] == [["Anatomy"], ["Problem"]]
    assert sorted(predict_spans(tagger, "Has left knee pain today.")) == [
        ("left knee", "Anatomy"),
        ("left knee pain", "Problem"),
    ]


def test_flattening_keeps_the_longest_and_reports_the_rest():
    spans = (
        Span("T1", 0, 18, "problem", ((0, 4), (14, 18))),
        Span("T2", 9, 18, "problem"),
        Span("T3", 14, 18, "problem"),
        Span("T4", 23, 29, "problem"),
    )
    note = Document(name="n", text="neck and back pain; nonsmoker", spans=spans, done=("concepts",))
    tagger = fit_tagger([note])
    gold = tagger.probabilities([note]).groups[0].gold
    assert [span.id for span in gold.sources] == ["T2", "T4"]
    assert {loss.span.id: loss.cause for loss in gold.losses} == {"T1": "overlap", "T3": "overlap", "T4": "inside_word"}
    assert tagger.summary()["messages"] == [
        "Spans left out of training because they overlap another span of the same tagger: 2.",
        "Spans widened to whole words: 1.",
    ]


def test_suspect_sentence_is_excluded_and_not_used_as_a_negative_example():
    slips = [parse_markup("She has gout. We gave [aspirin|treatment] today.", f"slip {number}") for number in range(30)]
    assert predict_spans(fit_tagger(GOLD + slips), "She has gout.") == []
    tagger = ConceptTagger().fit(GOLD + slips, doubted={note.name: [(8, 12)] for note in slips})
    assert predict_spans(tagger, "She has gout.") == [("gout", "problem")]
    assert tagger.summary()["messages"] == ["Sentences left out for their doubted annotations: 30."]


def test_unfinished_notes_are_not_training_examples():
    unfinished = [parse_markup("She has gout.", str(number), done=()) for number in range(30)]
    assert predict_spans(fit_tagger(GOLD + unfinished), "She has gout.") == [("gout", "problem")]


@pytest.mark.parametrize(
    "documents", [[], [parse_markup(" \n"), parse_markup("")], [parse_markup("Has [gout].", done=())]]
)
def test_empty_training_data_raises_an_error(documents):
    with pytest.raises(NotEnoughData, match="No note that is marked done has a span"):
        fit_tagger(documents, method="crf")


def test_an_untrained_tagger_neither_predicts_nor_saves(tmp_path):
    with pytest.raises(NotTrained):
        ConceptTagger().predict(GOLD)
    with pytest.raises(NotTrained):
        ConceptTagger().save(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("settings", [{"window": 9}, {"features": ("wrods",)}, {"method": "lstm"}])
def test_bad_settings_are_named(settings):
    with pytest.raises(UserError, match=r"9|wrods|lstm"):
        fit_tagger(**settings)


@pytest.mark.parametrize("name", sorted(FEATURE_SETS.keys() - {"consistency", "recognizers"}))
def test_each_feature_set_works_alone_and_adds_weights(name):
    gold = [*GOLD, parse_markup("PLAN:\nFor [HTN] take [aspirin|treatment] 81 mg daily.")]
    assert fit_tagger(gold, features=(name,)).summary()["weights"] > fit_tagger(gold, features=()).summary()["weights"]


@pytest.mark.parametrize(("window", "sees_it"), [(3, False), (5, False), (6, True), (7, True)])
def test_window_size_limits_the_context(window, sees_it):
    gold = [parse_markup("yes a b [c] d"), parse_markup("not a b c d")] * 10
    [group] = fit_tagger(gold, features=("words",), window=window).probabilities(gold[:2]).groups
    assert np.array_equal(group.lattice.emissions[3], group.lattice.emissions[8]) != sees_it


def test_an_approved_correction_reaches_the_tagger(tmp_path):
    gold = [parse_markup("Note [gout] here."), parse_markup("Note soup here."), parse_markup("Note rain here.")] * 8
    lexicon = Lexicon.builtin().with_records([Entry("misspelling", "gowt", "gout")], tmp_path)
    assert predict_spans(fit_tagger(gold), "Note gowt here.") == []
    assert predict_spans(fit_tagger(gold, lexicon), "Note gowt here.") == [("gowt", "problem")]


def test_an_acronym_follows_the_long_form_that_its_note_defines():
    text = "She has renal failure (RNF). Nothing RNF is new."
    assert predict_spans(fit_tagger(), text) == [("renal failure", "problem"), ("RNF", "problem"), ("RNF", "problem")]
    assert predict_spans(fit_tagger(features=tuple(FEATURE_SETS.keys() - {"consistency"})), text) == [
        ("renal failure", "problem")
    ]


def test_predictions_do_not_depend_on_the_other_notes_in_a_batch():
    notes = [
        parse_markup(text) for text in ("She has zorb", "", "pain. Nothing zorb is new.", "We gave heparin today.")
    ]
    tagger = fit_tagger()
    assert tagger.predict(notes) == [tagger.predict([note])[0] for note in notes]


def test_prediction_removes_relations_and_keeps_document_labels():
    note = parse_markup("[Gout] and [rash].", relations=[("T1", "PIP", "T2")], labels={"Gout": "Y"})
    [tagged] = fit_tagger().predict([note])
    assert (tagged.relations, tagged.labels, tagged.done) == ((), {"Gout": "Y"}, ("concepts", "labels"))


def test_feature_cache_does_not_change_the_result():
    notes = [parse_markup("", "empty"), *GOLD, parse_markup("PLAN:\nFor [HTN] take [aspirin|treatment] 81 mg daily.")]
    pool = FeatureCache(notes)
    for window in (3, 7):
        pooled, alone = ConceptTagger(ConceptSettings(window=window)), fit_tagger(notes[::-2], window=window)
        pooled.pool = pool
        assert pooled.fit(notes[::-2]).predict(notes) == alone.predict(notes)


def test_cached_word_scores_follow_the_lexicon_and_a_new_fit(tmp_path):
    gold = [parse_markup("Note [gout] here."), parse_markup("Note soup here."), parse_markup("Note rain here.")] * 8
    tagger = fit_tagger(gold)
    assert predict_spans(tagger, "Note gowt here.") == []
    tagger.lexicon = Lexicon.builtin().with_records([Entry("misspelling", "gowt", "gout")], tmp_path)
    assert predict_spans(tagger, "Note gowt here.") == [("gowt", "problem")]
    tagger.fit([parse_markup("Note gout here."), parse_markup("Note [soup] here.")] * 8)
    assert predict_spans(tagger, "Note gowt here.") == []
