import pytest

from nlp_engine import formats
from tests.support.files import count_losses, list_quotes, read_files
from tests.support.format_samples import list_spans, read_note


def test_iob1_bilou_document_markers_and_hash_tokens_are_read(tmp_path):
    lines = "-DOCSTART- -X- O\n\n# O\na I-x\nb I-x\nc B-x-y\n\n-DOCSTART- -X- O\nd U-x\ne B-x\nf L-x\ng I-x\n"
    first, second = read_files(tmp_path, {"c.conll": lines}).documents()
    assert (first.text, list_quotes(first), first.spans[1].label) == ("# a b c", ["a b", "c"], "x-y")
    assert list_quotes(second) == ["d", "e f", "g"]


def test_longer_of_two_overlapping_spans_is_written(tmp_path):
    ann = "T1\tAnatomy 0 9\tleft knee\nT2\tProblem 0 14\tleft knee pain\n"
    notes = read_files(tmp_path / "in", {"n.txt": "left knee pain", "n.ann": ann}).documents()
    assert count_losses(formats.write(notes, tmp_path / "c.conll", "conll-bioes")) == {
        "Left out: spans that overlap a longer one": 1
    }
    assert (tmp_path / "c.conll").read_text() == "# doc_id = n\nleft\tB-Problem\nknee\tI-Problem\npain\tE-Problem\n\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.csv", "Sentence #,Word,POS,Tag\r\n1,Has,VB,O\r\n,gout,NN,B-problem\r\n2,Well,JJ,O\r\n"),
        ("n.tsv", "TOKEN\tLABEL\nHas\tO\ngout\tB-problem\n\nWell\tO\n"),
        ("n.tsv", 'Tagged notes\n\n"word"\t"tag"\n"Has"\t"O"\n"gout"\t"B-problem"\n\n"Well"\t"O"\n'),
        ("n.txt", "Has O\ngout problem\n\nWell O\n"),
        ("n.txt", "1 Has O\r2 gout b-problem\r\r1 Well O"),
        ("n.txt", "Has O VB\ngout problem-B NN\n\nWell O JJ\n"),
        ("n.conll", "Has VB B-VP O\ngout NN B-NP B-problem\n\nWell JJ O O\n"),
    ],
)
def test_token_and_tag_columns_are_found_in_any_layout(tmp_path, name, content):
    note = read_note(tmp_path, {name: content})
    assert (note.text, list_spans(note)) == ("Has gout\nWell", [("gout", "problem")])


def test_second_column_of_entity_tags_is_a_loss(tmp_path):
    corpus = read_files(tmp_path, {"n.conll": "knee B-site B-problem\npain O I-problem\n"})
    assert count_losses(corpus.report) == {"Annotations in an unknown layout": 1}
