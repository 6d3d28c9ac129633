from random import Random

import pytest
from msgspec.structs import replace

from nlp_engine.document import Span
from nlp_engine.editing.edits import apply_edits
from nlp_engine.labels.terms import Triggers
from nlp_engine.schema import Schema, get_preset
from nlp_engine.validation import error_injection
from nlp_engine.validation.steps import FOLDS, combine, first_pass, fold, validate
from nlp_engine.validation.study import ReviewedRange, Study
from tests.support.markup import parse_markup

PROBLEMS = ["fever", "chest pain", "nausea", "gout", "a dry cough", "anemia", "back pain", "edema"]
DRUGS = ["heparin", "aspirin", "metformin", "insulin", "warfarin", "morphine"]


def build_clean_notes(count=60):
    random, notes = Random(0), []
    for index in range(count):
        (has, denies, caused), (given, harmful) = random.sample(PROBLEMS, 3), random.sample(DRUGS, 2)
        diabetic = index % 2
        source = (
            f"Visit {index}. Started [{given}|treatment] for [{has}|problem|present]. "
            f"She denies [{denies}|problem|absent]. Sadly [{harmful}|treatment] caused [{caused}|problem|present]. "
            + ("Has [diabetes|problem|present]." if diabetic else "Otherwise well.")
        )
        relations = [("T1", "TrAP", "T2"), ("T4", "TrCP", "T5")]
        notes.append(parse_markup(source, f"n{index}", relations=relations, labels={"Diabetes": "NY"[diabetic]}))
    return notes


def build_suspect_note(source, **fields):
    return parse_markup(source, "suspect", **{"done": ("concepts",)} | fields)


def find_errors_with(*notes, quick=True, layers=None):
    return validate(Study([*build_clean_notes(), *notes], get_preset("i2b2-2010"), layers or {}), quick=quick)


def list_span_texts(note):
    return sorted((span.quote(note.text), span.label) for span in note.spans)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("Started heparin for [chest pain].", "missing"),
        ("[Started] [heparin|treatment] for [chest pain].", "spurious"),
        ("Started [heparin|treatment] for chest [pain].", "boundary"),
        ("Started [heparin|treatment] for [chest pain.]", "punctuation"),
        ("Started [(heparin)|treatment] for [chest pain].", "punctuation"),
        ("Started [heparin|treatment] for [chest] [pain].", "boundary"),
        ("Started [heparin|problem] for [chest pain].", "label"),
    ],
)
def test_span_error_ranks_first_and_its_edits_correct_it(source, kind):
    note = build_suspect_note(source)
    top = find_errors_with(note)[0]
    assert (top.note, top.kind) == ("suspect", kind)
    assert list_span_texts(apply_edits(note, top.edits)) == [("chest pain", "problem"), ("heparin", "treatment")]


def test_a_missed_problem_comes_with_its_assertion():
    note = build_suspect_note("She denies fever.", done=("concepts", "assertions"))
    assert [span.assertion for span in apply_edits(note, find_errors_with(note)[0].edits).spans] == ["absent"]


def test_two_items_drawn_as_one_are_split():
    lists = [parse_markup(f"Has [{problem}] and [gout].", problem) for problem in PROBLEMS]
    note = build_suspect_note("Has [fever and nausea].")
    [finding] = [item for item in find_errors_with(*lists, note) if item.note == "suspect"]
    assert list_span_texts(apply_edits(note, finding.edits)) == [("fever", "problem"), ("nausea", "problem")]


def test_reason_counts_and_lists_the_other_occurrences():
    notes = {note.name: note for note in build_clean_notes()}
    count = sum(note.text.count("heparin") for note in notes.values())
    top = find_errors_with(build_suspect_note("Started heparin for [gout]."))[0]
    assert top.reason.startswith(f"Labelled treatment in {count} of {count} other places.")
    assert {notes[place.note].text[place.start : place.end] for place in top.places} == {"heparin"}


def test_repeated_error_is_listed_at_each_occurrence_with_one_pattern():
    findings = find_errors_with(build_suspect_note("Started heparin for [gout]. " * 5), quick=False)[:5]
    assert len({finding.start for finding in findings}) == len({finding.key for finding in findings}) == 5
    assert {(finding.pattern, finding.phrase) for finding in findings} == {(findings[0].pattern, "heparin")}


def test_an_acronym_follows_the_long_form_that_its_note_defines():
    findings = find_errors_with(
        build_suspect_note("Started [aspirin|treatment] for [back pain] (BKP). She denies BKP.")
    )
    assert (findings[0].phrase, findings[0].label) == ("BKP", "problem") and "“back pain”" in findings[0].reason


def test_a_term_known_only_to_the_lexicon_is_proposed():
    top = find_errors_with(build_suspect_note("Started lisinopril for [gout]."))[0]
    assert (top.phrase, top.label) == ("lisinopril", "treatment") and "dictionary" in top.reason


def test_fragment_of_a_longer_name_is_reported():
    top = find_errors_with(build_suspect_note("Sadly [insulin|treatment] resistance."))[0]
    assert (top.kind, top.phrase) == ("spurious", "insulin") and "insulin resistance" in top.reason


def test_consistent_gold_gives_no_likely_finding_even_where_a_tagger_cannot_express_it():
    nested = parse_markup("Started [aspirin|treatment] for [chest pain]. She denies [chest and back pain].", "suspect")
    _, outer, gapped = nested.spans
    inner = replace(outer, id="T9", start=outer.end - 4)
    gapped = replace(gapped, fragments=((gapped.start, gapped.start + 5), (gapped.end - 4, gapped.end)))
    findings = find_errors_with(replace(nested, spans=(nested.spans[0], outer, inner, gapped)), quick=False)
    assert [finding for finding in findings if finding.score > 0.2] == []


def test_layer_raises_supported_corrections_and_a_copy_of_the_gold_has_no_effect():
    note = build_suspect_note("Started [aspirin|treatment] for [gout]. Uses zork today.")
    layer = {item.name: item.annotations for item in [*build_clean_notes(), note]}
    erroneous_note = build_suspect_note("Started heparin for [gout].")
    copy = layer | {"suspect": erroneous_note.annotations}
    assert find_errors_with(erroneous_note, layers={"copy": copy})[0].score == find_errors_with(erroneous_note)[0].score
    layer["suspect"] = build_suspect_note(
        "Started [aspirin|treatment] for [gout]. Uses [zork|treatment] today."
    ).annotations
    assert "zork" not in [finding.phrase for finding in find_errors_with(note)]
    [supported] = [finding for finding in find_errors_with(note, layers={"second": layer}) if finding.phrase == "zork"]
    assert "Layer second agrees." in supported.reason


def test_runner_up_fixes_differ_from_the_best_and_are_ordered_by_score():
    note = build_suspect_note("Started [heparin|treatment] for [chest|treatment] pain.")
    [finding] = [finding for finding in find_errors_with(note) if finding.note == "suspect"]
    outcomes = [tuple(list_span_texts(apply_edits(note, fix.edits))) for fix in (finding, *finding.alternatives)]
    scores = [fix.score for fix in finding.alternatives]
    assert len(set(outcomes)) == len(outcomes) > 1
    assert (("chest pain", "problem"), ("heparin", "treatment")) in outcomes
    assert scores == sorted(scores, reverse=True) and sum(scores) < finding.score


@pytest.mark.parametrize(("source", "expected"), [("[chest pain.]", True), ("chest [pain].", False)])
def test_only_a_fix_that_changes_no_word_is_cosmetic(source, expected):
    assert find_errors_with(build_suspect_note(f"Started [heparin|treatment] for {source}"))[0].cosmetic is expected


def test_a_reviewed_range_is_not_listed_again(tmp_path):
    notes = [*build_clean_notes(), build_suspect_note("Started heparin for gout.")]
    Study(notes, Schema(), reviewed=[ReviewedRange("suspect", 8, 15, accepted=False)]).save(tmp_path / "study")
    findings = validate(Study.load(tmp_path / "study"), quick=True)
    assert [finding.phrase for finding in findings if finding.note == "suspect"] == ["gout"]


def test_a_label_without_a_known_term_scores_lower_if_the_note_has_related_wording():
    texts = {"related": "Stable cardiac enlargement.", "unrelated": "Lungs are clear."}
    notes = [parse_markup(text, name, labels={"Cardiomegaly": "Y"}) for name, text in texts.items()]
    for index in range(60):
        text, value = ("There is cardiomegaly.", "Y") if index % 3 == 0 else ("Lungs are clear.", "N")
        notes.append(parse_markup(f"Film {index}. {text}", f"n{index}", labels={"Cardiomegaly": value}))
    triggers = {"Cardiomegaly": Triggers(("cardiomegaly", "enlarged heart"))}
    findings = {finding.note: finding for finding in validate(Study(notes, Schema(), triggers=triggers), quick=True)}
    related, unrelated = findings["related"], findings["unrelated"]
    assert related.score < 0.2 < unrelated.score
    assert (related.topic, related.sought_terms) == ("Cardiomegaly", ("cardiomegaly", "enlarged heart"))
    assert (related.candidate_terms[0], unrelated.candidate_terms) == ("cardiac enlargement", ())
    assert "none of “cardiomegaly”, “enlarged heart”" in unrelated.reason


def test_a_wrong_assertion_relation_and_label_each_come_first_in_their_task():
    source = "Started [aspirin|treatment] for [gout|problem|present]. She denies [fever|problem|present]."
    note = parse_markup(source, "suspect", relations=[("T1", "TrCP", "T2")], labels={"Diabetes": "Y"})
    findings = find_errors_with(note, quick=False)
    for task in ("assertions", "relations", "labels"):
        top = next(finding for finding in findings if finding.task == task)
        assert top.note == "suspect"
        note = apply_edits(note, top.edits)
    assert (note.spans[2].assertion, note.relations[0].label, note.labels) == ("absent", "TrAP", {"Diabetes": "N"})


def test_an_overlooked_relation_is_proposed():
    note = build_suspect_note("Started [aspirin|treatment] for [gout|problem|present].", done=("concepts", "relations"))
    top = find_errors_with(note)[0]
    assert [(r.head, r.label, r.tail) for r in apply_edits(note, top.edits).relations] == [("T1", "TrAP", "T2")]


def test_a_label_that_every_mention_denies_is_a_contradiction():
    [finding] = [
        finding
        for finding in find_errors_with(
            parse_markup("Has [diabetes|problem|absent].", "suspect", labels={"Diabetes": "Y"})
        )
        if finding.task == "labels"
    ]
    assert (finding.kind, finding.reason) == ("contradiction", "Diabetes is Y, but every mention is marked absent.")


def test_separate_steps_give_the_same_findings(tmp_path):
    study = Study(
        error_injection.inject_errors(build_clean_notes(), get_preset("i2b2-2010"))[0], get_preset("i2b2-2010")
    )
    study.save(path := tmp_path / "study")
    folds = [fold(Study.load(path), index) for index in reversed(range(FOLDS))][::-1]
    assert combine(Study.load(path), first_pass(Study.load(path)), folds) == validate(study) != []


@pytest.mark.parametrize(
    "notes",
    [
        [],
        [parse_markup("")],
        [parse_markup("[ ] ")],
        [parse_markup("[Gout]")],
        [parse_markup("", "blank"), parse_markup("[Gout|problem|absent]", labels={"Gout": "Y"})],
        [parse_markup("[Aspirin|treatment] for [gout].", relations=[("T1", "TrAP", "T2")])],
        [parse_markup("Unfinished [gout].", done=())],
    ],
)
def test_too_little_gold_is_no_error(notes):
    assert all(0 < finding.score <= 1 for finding in validate(Study(notes, Schema())))


def test_injected_errors_are_found_and_the_gold_is_unchanged():
    notes, schema = build_clean_notes(), get_preset("i2b2-2010").extend_with(build_clean_notes())
    copy, errors = error_injection.inject_errors(notes, schema, rate=0.05)
    findings = validate(Study(copy, schema), quick=True)
    assert notes == build_clean_notes() and {erroneous_note.task for erroneous_note in errors} == {
        "concepts",
        "assertions",
        "relations",
        "labels",
    }
    assert error_injection.score_findings(findings, errors).average_precision > 0.8
    assert (
        error_injection.score_findings(validate(Study(notes, schema), quick=True), errors).found_early < len(errors) / 4
    )
    by_name = {note.name: note for note in copy}
    assert all(apply_edits(by_name[finding.note], finding.edits) != by_name[finding.note] for finding in findings)


def test_a_large_corpus_is_checked_in_shards(monkeypatch):
    monkeypatch.setattr("nlp_engine.validation.steps.CHARACTERS_PER_SHARD", 4000)
    errors = [parse_markup(f"Started heparin for [{problem}].", problem) for problem in ("gout", "fever")]
    assert {finding.note for finding in find_errors_with(*errors, quick=False)[:2]} == {"gout", "fever"}


def test_encoder_spans_reveal_a_missed_mention_that_only_the_encoder_can_recognize():
    random, notes = Random(0), []
    for index in range(40):  # the context and spelling do not tell which of the two invented words is labelled
        words = ["".join(random.choices("bdklmraeiou", k=7)) for _ in range(2)]
        words[index % 2] = f"[{words[index % 2]}]"
        notes.append(parse_markup(f"Has {words[0]}. Has {words[1]}.", f"n{index}"))
    encoder_spans = {note.name: (replace(note.spans[0], score=0.98), Span("", 0, 3, "other")) for note in notes}
    notes[0] = replace(notes[0], spans=())

    def find_top_error(**fields):
        top = validate(Study(notes, Schema(), **fields), quick=True)[0]
        return top.note, top.kind, top.start

    assert find_top_error(encoder_spans=encoder_spans) == ("n0", "missing", 4) != find_top_error()


def test_relations_without_a_candidate_pair_yield_no_relation_finding():
    source = "Took [aspirin|treatment].\n\n" + "All is well. " * 20 + "\n\nHas [pain|problem|present]."
    notes = [parse_markup(source, f"n{index}", relations=[("T1", "TrAP", "T2")]) for index in range(3)]
    findings = validate(Study(notes, get_preset("i2b2-2010")))
    assert [finding for finding in findings if finding.task == "relations"] == []
