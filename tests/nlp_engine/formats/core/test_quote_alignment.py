import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine import formats
from nlp_engine.formats.core.quote_alignment import align_quotes
from nlp_engine.formats.core.raw_annotations import RawRelation, RawSpan
from tests.support.files import encode_json_lines, write_files

TEXT = "Aspirin 81 mg daily and metoprolol 25 mg daily. Weigh daily. Stop aspirin if bleeding; chest pain or pain."


def import_quotes(directory, quotes, relations=()):
    """Import `quotes`, whose IDs are their indices. Return the span starts, the relations' starts and the losses."""
    spans = [{"id": index, "label": "x"} | (q if type(q) is dict else {"text": q}) for index, q in enumerate(quotes)]
    record = {"text": TEXT, "spans": spans, "relations": [{"head": h, "tail": t, "label": "r"} for h, t in relations]}
    path = write_files(directory, {"out.jsonl": encode_json_lines(record)})
    corpus = formats.read(path, options=formats.Options("llm"))
    [note] = corpus.documents()
    assert {"concepts", "relations"} <= set(note.done)
    starts = {span.id: span.start for span in note.spans}
    losses = {kind: group.count for kind, group in corpus.report.losses.items()}
    return sorted(starts.values()), [(starts[item.head], starts[item.tail]) for item in note.relations], losses


@pytest.mark.parametrize(
    ("quotes", "relations", "expected"),
    [
        (["metoprolol", "daily"], [(0, 1)], [(24, 41)]),
        (["ASPIRIN", "bleeding"], [(0, 1)], [(66, 77)]),
        (["ASPIRIN", "daily"], [(0, 1)], [(0, 14)]),
        (["81", "25", "daily"], [(0, 2), (1, 2)], [(8, 14), (35, 41)]),
        (["81", "daily", "25", "daily"], [(0, 1), (2, 3)], [(8, 14), (35, 41)]),
        (["81", "mg", "25", "mg"], [("81", "mg"), ("25", "MG")], [(8, 11), (35, 38)]),
        ([{"start": 24, "end": 34}, "daily"], [(0, 1)], [(24, 41)]),
    ],
)
def test_repeated_quote_keeps_its_relations(tmp_path, quotes, relations, expected):
    starts = sorted(start for pair in expected for start in pair)
    assert import_quotes(tmp_path, quotes, relations) == (starts, expected, {})


def test_relation_of_a_duplicate_moves_and_that_of_an_invented_quote_is_counted(tmp_path):
    result = import_quotes(tmp_path, ["metoprolol", "25", "metoprolol", "oral"], [(2, 1), (0, 3)])
    assert result == ([24, 35], [(24, 35)], {"Unfound quotes": 2, "Relations of unfound quotes": 1})


@pytest.mark.parametrize(
    ("quotes", "starts"),
    [
        (["pain", "chest pain"], [87, 101]),
        ([{"text": "daily", "context": "Weigh"}], [54]),
        ([{"text": "mg", "context": "81 mg"}, "mg"], [11, 38]),
    ],
)
def test_other_spans_and_adjacent_context_select_an_occurrence(tmp_path, quotes, starts):
    assert import_quotes(tmp_path, quotes) == (starts, [], {})


words = st.sampled_from(["a", "b", "c", "a b"])


@given(st.lists(words | st.just(".")), st.lists(words, min_size=1), st.data(), st.booleans())
def test_relation_between_found_quotes_is_never_lost(tokens, quotes, data, mark_all_occurrences):
    text, indices = " ".join(tokens), st.integers(0, len(quotes) - 1)
    pairs = data.draw(st.lists(st.tuples(indices, indices)))
    spans = [RawSpan(id=index, text=quote, label="x") for index, quote in enumerate(quotes)]
    relations = [RawRelation(head=head, tail=tail) for head, tail in pairs]
    alignment = align_quotes(text, spans, relations, mark_all_occurrences=mark_all_occurrences)
    aligned_quotes = {span.id: text[span.start : span.end] for span in alignment.spans}
    assert len(aligned_quotes) == len(alignment.spans)
    for relation, (head, tail) in zip(relations, pairs, strict=True):
        if quotes[head] in text and quotes[tail] in text:
            assert (aligned_quotes[relation.head], aligned_quotes[relation.tail]) == (quotes[head], quotes[tail])
        else:
            assert relation in alignment.unaligned_relations
