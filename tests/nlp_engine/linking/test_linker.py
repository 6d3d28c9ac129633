import random
import re

import pytest
from msgspec.structs import replace

from nlp_engine.document import Document, Link, Span
from nlp_engine.errors import UserError
from nlp_engine.lexical import Entry
from nlp_engine.linking import CodingDecision, ConceptLinker, LinkSettings
from tests.support.terminologies import import_terminologies

TABLE = """code,term,synonyms
H2,Ocular hypertension,
H1,Hypertension,
H3,Pulmonary hypertension,
K1,"Neoplasms, Kidney",
L1,Hodgkin lymphoma,
L2,Lymphoma,
A1,Typhoid arthritis,
A2,Septic arthritis,
D1,Diabetes mellitus,
D2,Diabetes mellitus type 2,
D3,Diabetes mellitus with retinopathy,
M1,Mitral stenosis,
M2,Multiple sclerosis,
Z1,Zorbic quuxosis,ZQ
Z2,Zeta quiver,ZQ
Z3,Acute lymphoblastic leukemia,ALL
R1,Hydroxyzine,
I1,Myocardial infarction,
"""


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    return import_terminologies({"toy.csv": TABLE}, tmp_path_factory.mktemp("parts"))


def build_note(markup, done=("concepts", "links")):
    """Each `{text|code}` or `{text}` in `markup` is a span."""
    text, spans = "", []
    for index, segment in enumerate(re.split(r"[{}]", markup)):
        phrase, _, code = segment.partition("|")
        if index % 2:
            links = (Link("TOY", code),) if code else ()
            spans.append(Span(f"T{index}", len(text), len(text) + len(phrase), "problem", links=links))
        text += phrase
    return Document(name="note", text=text, spans=tuple(spans), done=done)


def predict_codes(linker, markup):
    return [span.links[0].id if span.links else None for span in linker.predict([build_note(markup)])[0].spans]


@pytest.mark.parametrize(
    ("phrase", "expected_code"),
    [
        ("hypertension", "H1"),
        ("hypertensive", "H1"),
        ("severe worsening hypertension", "H1"),
        ("hypertension, pulmonary", "H3"),
        ("HTN", "H1"),
        ("hypertenson", "H1"),
        ("renal tumours", "K1"),
        ("neoplasm of the left kidney", "K1"),
        ("type II diabetes mellitus", "D2"),
        ("type 1 diabetes mellitus", "D1"),
        ("diabetes mellitus without retinopathy", "D1"),
        ("non-Hodgkin lymphoma", "L2"),
        ("heart attack", "I1"),
        ("ALL", "Z3"),
        ("all", None),
        ("arthritis", None),
        ("hydralazine", None),
        ("hypotension", None),
        ("acute", None),
        ("", None),
        ("\ud800 ?!", None),
        ("hypertension " * 5000, None),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_links_phrase_without_gold(lexicon, phrase, expected_code):
    (ranking,) = ConceptLinker(lexicon=lexicon).rank_phrases([phrase], "problem")
    assert (ranking.link and ranking.link.id) == expected_code


def test_ranking_lists_candidates_with_reasons(lexicon):
    linked, unlinked = ConceptLinker(lexicon=lexicon).rank_phrases(["severe hypertension", "arthritis"], "problem", 3)
    assert linked.link == Link("toy", "H1", "Hypertension")
    assert linked.reason == "Matches “Hypertension”, ignoring “severe”"
    assert {candidate.link.id for candidate in linked.candidates} == {"H1", "H2", "H3"}
    assert {candidate.link.id for candidate in unlinked.candidates} == {"A1", "A2"}
    assert "the text lacks" in unlinked.candidates[0].reason


def test_answer_does_not_depend_on_limit_or_batch(lexicon):
    generator, words = random.Random(0), re.findall(r"\w+", TABLE + "MS non without of")
    phrases = [" ".join(generator.choices(words, k=generator.randint(1, 4))) for _ in range(150)]
    linker = ConceptLinker(lexicon=lexicon)
    for phrase, ranking in zip(phrases, linker.rank_phrases(phrases, "problem", 5), strict=True):
        assert linker.rank_phrases([phrase], "problem", 1)[0].link == ranking.link
        scores = [candidate.score for candidate in ranking.candidates]
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score <= 1 for score in scores)


def test_note_decides_what_an_abbreviation_means(lexicon):
    linker = ConceptLinker(lexicon=lexicon)
    assert predict_codes(linker, "She has mitral stenosis (MS). Her {MS} is stable.") == ["M1"]
    assert predict_codes(linker, "She has multiple sclerosis (MS). Her {MS} is stable.") == ["M2"]
    assert predict_codes(linker, "{Zeta quiver} began in May. {ZQ} persists.") == ["Z2", "Z2"]
    assert predict_codes(linker, "{Zorbic quuxosis} began in May. {ZQ} persists.") == ["Z1", "Z1"]


def test_uses_approved_corrections(lexicon, tmp_path):
    assert predict_codes(ConceptLinker(lexicon=lexicon), "{limfoama}") == [None]
    corrected = lexicon.with_records([Entry("misspelling", "limfoama", "lymphoma")], tmp_path)
    assert predict_codes(ConceptLinker(lexicon=corrected), "{limfoama}") == ["L2"]


def test_learns_from_completed_gold_and_survives_saving(lexicon, tmp_path):
    gold = build_note("{sugar sickness|D1}, {hypertension|H3} and {lymphoma}.")
    incomplete = build_note("{mitral stenosis|H1}", done=("concepts",))
    ConceptLinker(lexicon=lexicon).fit([gold, incomplete]).save(tmp_path)
    linker = ConceptLinker.load(tmp_path, lexicon=lexicon)
    markup = "{severe sugar sickness}; {hypertension}; {lymphoma}; {mitral stenosis}"
    assert predict_codes(linker, markup) == ["D1", "H3", None, "M1"]
    span = linker.predict([build_note("{mitral stenosis}")])[0].spans[0]
    assert span.links == (Link("TOY", "M1", "Mitral stenosis"),)
    assert span.evidence["links"].reason == "Matches “Mitral stenosis”"


def test_gold_without_its_terminology_predicts_only_gold_codes():
    linker = ConceptLinker().fit([build_note("{sugar sickness|X-1}")])
    assert predict_codes(linker, "{sugar sickness} and {hypertension}") == ["X-1", None]
    assert "in no terminology" in linker.summary()["messages"][0]


def test_decisions_override_gold_and_names(lexicon):
    linker = ConceptLinker(lexicon=lexicon).fit([build_note("{hypertension|H3}")])
    linker.set_decisions([
        CodingDecision("Hypertension", "toy", "H2"),
        CodingDecision("lymphoma", "toy"),
        CodingDecision("mitral stenosis", "another terminology", "H1"),
    ])  # fmt: skip
    assert predict_codes(linker, "{hypertension}, {HTN}, {Lymphoma}, {mitral stenosis}") == ["H2", "H2", None, "M1"]
    (ranking,) = linker.rank_phrases(["lymphoma"], "problem")
    assert (ranking.is_decided, ranking.link, ranking.candidates[0].link.id) == (True, None, "L2")


def test_terminology_precedence(lexicon, tmp_path):
    newer = import_terminologies({"newer.csv": "code,term\nN1,Hypertension\n"}, tmp_path, lexicon)
    gold = [build_note("{hypertension|H1}")]
    assert ConceptLinker().get_terminology("problem").title == "ICD-10-CM"
    assert ConceptLinker().get_terminology("dose") is None
    assert ConceptLinker(lexicon=newer).get_terminology("problem").title == "newer"
    assert ConceptLinker(lexicon=newer).fit(gold).get_terminology("problem").title == "toy"
    for title, expected_code in (("newer", "N1"), ("ICD-10-CM", "I10"), ("none", None)):
        linker = ConceptLinker(LinkSettings(terminologies={"problem": title}), lexicon=newer).fit(gold)
        assert predict_codes(linker, "{hypertension}") == [expected_code]
    with pytest.raises(UserError, match="'gone' is not in the lexicon"):
        ConceptLinker(LinkSettings(terminologies={"problem": "gone"})).get_terminology("problem")


def test_predict_removes_links_of_a_label_without_terminology():
    note = build_note("{5 mg|H1}")
    note = replace(note, spans=(replace(note.spans[0], label="dose"),))
    assert ConceptLinker().predict([note])[0].spans[0].links == ()
