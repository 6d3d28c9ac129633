from collections import Counter

from nlp_engine import formats
from tests.support.files import count_losses
from tests.support.format_samples import read_note
from tests.support.shared import require_shared_path


def test_ctakes_corpus_gives_its_published_counts():
    corpus = formats.read(require_shared_path("corpora/ctakes/anafora.zip"))
    notes = corpus.documents()
    spans = [span for note in notes for span in note.spans]
    cue_counts = Counter(relation.label for note in notes for relation in note.relations)
    assert (len(notes), len(spans), sum(bool(span.fragments) for span in spans), count_losses(corpus.report)) == (
        15,
        1165,
        31,
        {},
    )
    assert [cue_counts[name] for name in ("negation_indicator", "uncertainty_indicator", "historyOf")] == [227, 19, 55]
    assert sum(span.assertion == "conditional" for span in spans) == 22


def test_relation_runs_from_source_to_target_and_an_unfinished_file_is_not_done(tmp_path):
    entities = "".join(
        f"<entity><id>{index}@e@n@kim</id><span>{index},{index + 1}</span><type>x</type></entity>" for index in (0, 1)
    )
    properties = "<Target>0@e@n@kim</Target><Type>BEFORE</Type><Source>1@e@n@kim</Source>"
    relation = f"<relation><id>1@r@n@kim</id><type>TLINK</type><properties>{properties}</properties></relation>"
    note = read_note(
        tmp_path,
        {"n/n": "ab", "n/n.Time.kim.inprogress.xml": f"<data><annotations>{entities}{relation}</annotations></data>"},
    )
    assert ([(item.head, item.label, item.tail) for item in note.relations], note.done) == (
        [("T2", "BEFORE", "T1")],
        (),
    )
