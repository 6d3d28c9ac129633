import pytest
from msgspec.structs import replace

from nlp_engine import formats
from nlp_engine.editing.edits import RemoveSpan, SetAttribute, apply_edits
from tests.support.files import count_losses, list_quotes, read_files
from tests.support.markup import parse_markup

EVENTS = (
    "T1\tDose 0 4\tTook\nT2\tDrug 5 12\taspirin\nE1\tDose:T1 Drug:T2\nE2\tDose:T1\nA1\tNegated E2\n"
    "R1\tAfter Arg1:E2 Arg2:T2\t\nN1\tReference E1 X:1:2\tName\n#1\tCheck T2\tWhich?\n"
)


def read_pair(directory, text, ann):
    corpus = read_files(directory / "in", {"n.txt": text, "n.ann": ann})
    return corpus.documents()[0], corpus.report


def export_ann(document, directory):
    formats.write([document], directory / "out", "brat")
    return (directory / "out" / f"{document.name}.ann").read_bytes().decode()


def test_windows_line_ends_count_and_are_exported(tmp_path):
    note, _ = read_pair(tmp_path, "Seen today.\r\nHas gout.", "T1\tproblem 17 21\tgout\r\n")
    assert list_quotes(note) == ["gout"]
    assert export_ann(note, tmp_path) == "T1\tproblem 17 21\tgout\n"
    assert (tmp_path / "out/n.txt").read_bytes() == b"Seen today.\r\nHas gout."


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("a\r\nb\r\ngout", "4 8"),
        ("a\nb\ngout", "6 10"),
        ("\ufeffa gout", "2 6"),
        ("a gout", "3 7"),
        ("\ufeffa\r\ngout", "2 6"),
    ],
)
def test_offsets_are_converted_after_a_line_end_change_with_a_remark(tmp_path, text, offsets):
    note, report = read_pair(tmp_path, text, f"T1\tproblem {offsets}\tgout\n")
    assert (note.text, list_quotes(note), count_losses(report)) == (text, ["gout"], {})
    assert "Notes whose offsets were recounted" in report.remarks


def test_a_wrong_quote_is_refused_with_its_file_line_and_both_texts(tmp_path):
    note, report = read_pair(
        tmp_path, "Has asthma.", "T2\tverb 0 3\tHas\nT1\tproblem 4 9\tasthma\nR1\tx Arg1:T2 Arg2:T1\n"
    )
    assert (list_quotes(note), note.relations, note.done) == (["Has"], (), ())
    assert 'n.ann line 2: 4-9 is "asthm", but the file says "asthma"; the end looks inclusive' in str(report)
    assert "n.ann line 3: it refers to T1" in str(report)


@pytest.mark.parametrize(("offsets", "cause"), [("3 8", "UTF-16 units"), ("5 10", "UTF-8 bytes"), ("7 12", "at 2-7")])
def test_offset_mismatch_is_diagnosed_but_not_corrected(tmp_path, offsets, cause):
    note, report = read_pair(tmp_path, "🙂 fever. Seen today", f"T0\tx 0 1\t🙂\nT1\tproblem {offsets}\tfever\n")
    assert list_quotes(note) == ["🙂"]
    assert cause in str(report)


def test_nested_and_discontinuous_spans_round_trip(tmp_path):
    ann = "T1\tProblem 0 4;14 18\tneck pain\nT2\tAnatomy 0 4\tneck\n"
    note, _ = read_pair(tmp_path, "neck and back pain", ann)
    assert note.spans[0].fragments == ((0, 4), (14, 18))
    assert export_ann(note, tmp_path) == ann


def test_multiline_span_is_written_as_fragments_and_round_trips(tmp_path):
    note = parse_markup("[chest\n  pain]")
    assert export_ann(note, tmp_path) == "T1\tproblem 0 5;8 12\tchest pain\n"
    assert formats.read(tmp_path / "out").documents() == [note]


def test_edited_export_is_read_from_its_ann_file_with_its_original_labels(tmp_path):
    ann = export_ann(parse_markup("[knee|Body site] pain", done=(), meta={"ward": "B"}), tmp_path)
    (tmp_path / "out/note.ann").write_text(f"{ann}T2\tproblem 5 9\tpain\n")
    (imported,) = formats.read(tmp_path / "out").documents()
    assert ([span.label for span in imported.spans], imported.meta, imported.done) == (
        ["Body site", "problem"],
        {"ward": "B"},
        (),
    )


def test_a_note_with_an_ann_file_is_complete_for_the_tasks_of_its_import(tmp_path):
    files = {
        "a.txt": "x",
        "a.ann": "",
        "b.txt": "x",
        "c.txt": "x",
        "c.ann": "T1\tproblem 0 1\tx\nA1\tassertion T1 absent",
    }
    done = [note.done for note in read_files(tmp_path, files).documents()]
    assert done == [("concepts", "assertions"), (), ("concepts", "assertions")]


def test_event_attributes_and_relations_move_to_the_trigger_and_back(tmp_path):
    note, _ = read_pair(tmp_path, "Took aspirin", EVENTS)
    assert (note.spans[0].attributes, note.relations[0].head) == ({"Negated": True}, "T1")
    assert sorted(export_ann(note, tmp_path).splitlines()) == sorted(EVENTS.splitlines())


@pytest.mark.parametrize(
    ("edit", "removed", "expected"),
    [
        (SetAttribute(id="T1", name="Negated", value=None), ["Negated"], "E2\t"),
        (SetAttribute(id="T1", name="Negated", value="maybe"), ["Negated T1"], "Negated E2 maybe"),
        (RemoveSpan(id="T1"), ["E1", "E2", "Negated", "After"], "Check T2"),
    ],
)
def test_edits_propagate_to_events_and_notes(tmp_path, edit, removed, expected):
    ann = export_ann(apply_edits(read_pair(tmp_path, "Took aspirin", EVENTS)[0], [edit]), tmp_path)
    assert expected in ann
    assert not any(part in ann for part in removed)


def test_annotation_conf_gives_the_schema_and_gains_new_labels(tmp_path):
    conf = "[entities]\n!Head\n\tA\n\tB\n[relations]\n<M>=A|B\nnear Arg1:A, Arg2:<M>\n[events]\n[attributes]\n"
    corpus = read_files(tmp_path / "in", {"n.txt": "x", "n.ann": "T1\tC 0 1\tx", "annotation.conf": conf})
    assert corpus.schema.span_labels == ["A", "B", "C"]
    assert corpus.schema.relations[0].pairs == (("A", "A"), ("A", "B"))
    formats.write(corpus.documents(), tmp_path / "out", "brat", schema=corpus.schema)
    assert (tmp_path / "out/annotation.conf").read_text() == conf.replace("[entities]\n", "[entities]\nC\n")


def test_note_names_and_directories_cannot_escape_the_export(tmp_path):
    notes = [parse_markup("x", "../../a"), replace(parse_markup("x", "b"), meta={"folder": "../../up"})]
    formats.write(notes, tmp_path / "deep/out", "brat")
    assert all(tmp_path / "deep/out" in path.parents for path in tmp_path.rglob("*.txt"))
    assert sorted(note.name for note in formats.read(tmp_path / "deep/out").documents()) == ["../../a", "b"]
