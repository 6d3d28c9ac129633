import pytest

from nlp_engine import formats
from tests.support.files import count_losses, read_files, write_zip
from tests.support.format_samples import get_quotes_by_layer, list_spans, read_note

LAYERS = """#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Entity|assertion|label|ROLE_webanno.custom.Entity:links_webanno.custom.Link|webanno.custom.Entity
#T_CH=webanno.custom.CorefLink|referenceRelation|referenceType
#T_RL=webanno.custom.Relation|label|BT_webanno.custom.Entity

"""
SENTENCES = r"""
#Text=🙂 No knee pain
1-1→0-2→🙂→_→_→_→_→_→_→_→_
1-2→3-5→No→_→_→_→_→_→_→_→_
1-3→6-10→knee→absent[1]|*[2]→problem[1]|body\_site[2]→where[1]|*[2]→1-3[2]|*→*->1-1→thing[3]→treats→2-1.1[0_1]
1-4→11-15→pain→absent[1]→problem[1]→where[1]→1-3[2]→_→_→_→_

#Text=ASA81
#Text=helps it
2-1→17-22→ASA81→_→_→_→_→_→_→_→_
2-1.1→17-20→ASA→*→drug→*→*→_→_→_→_
2-2→23-28→helps→_→_→_→_→_→_→_→_
2-3→29-31→it→_→_→_→_→*->1-2→thing[4]→_→_
""".replace("→", "\t")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_stacked_spans_subtokens_slots_chains_and_relations_are_read(tmp_path, line_end):
    note = read_note(tmp_path, {"n.tsv": (LAYERS + SENTENCES).replace("\n", line_end)})
    assert note.text == "🙂 No knee pain \nASA81\nhelps it"
    assert list_spans(note) == [
        ("knee pain", "problem"),
        ("knee", "body_site"),
        ("ASA", "drug"),
        ("knee", "thing"),
        ("it", "thing"),
    ]
    assert note.spans[0].assertion == "absent"
    relations = [(relation.head, relation.label, relation.tail) for relation in note.relations]
    assert relations == [("T1", "where", "T2"), ("T4", "coreference", "T5"), ("T3", "treats", "T1")]


def test_project_archive_gives_a_layer_for_each_annotator(tmp_path):
    header = "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Span|label\n\n#Text=a b\n"
    files = {
        "annotation/n.txt/kim.tsv": f"{header}1-1\t0-1\ta\tx\n1-2\t2-3\tb\t_\n",
        "curation/n.txt/CURATION_USER.tsv": f"{header}1-1\t0-1\ta\t_\n1-2\t2-3\tb\tx\n",
        "source/n.txt": "a b",
        "exportedproject123.json": "{}",
    }
    corpus = formats.read(write_zip(tmp_path / "p.zip", files))
    assert (get_quotes_by_layer(corpus), count_losses(corpus.report)) == ({"kim": ["a"], "gold": ["b"]}, {})


def test_token_that_is_not_at_its_offsets_is_reported(tmp_path):
    content = "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Span|label\n#Text=Has gout\n1-1\t0-3\tHas\t_\n1-2\t3-7\tgout\tx\n"
    assert "n.tsv line 5: 3-7" in str(read_files(tmp_path, {"n.tsv": content}).report)
