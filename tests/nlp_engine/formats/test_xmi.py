import re

import pytest

from nlp_engine import formats
from tests.support.files import count_losses, write_zip
from tests.support.format_samples import get_quotes_by_layer, list_spans, read_note
from tests.support.markup import parse_markup
from tests.support.shared import require_shared_path


def test_inception_annotators_become_layers_and_curation_becomes_gold(tmp_path):
    metadata = "de.tudarmstadt.ukp.dkpro.core.api.metadata.type"
    described = (
        f"<typeDescription><name>{metadata}.DocumentMetaData</name><supertypeName>uima.tcas.Annotation</supertypeName>"
        "<features><featureDescription><name>documentTitle</name><rangeTypeName>uima.cas.String</rangeTypeName>"
        "</featureDescription></features></typeDescription></types>"
    )
    namespace = f"http:///{metadata.replace('.', '/')}.ecore"
    title = f'<m:DocumentMetaData xmlns:m="{namespace}" xmi:id="99" sofa="1" begin="0" end="2" documentTitle="n.txt"/>'
    archives = {}
    for path, source in {"annotation/n.txt/kim": "[a]b", "curation/n.txt/CURATION_USER": "a[b]"}.items():
        out, annotator = tmp_path / path, path.rpartition("/")[2]
        formats.write([parse_markup(source)], out, "xmi")
        xmi = (
            (out / "note.xmi")
            .read_text()
            .replace("<cas:Sofa", f"{title}<cas:Sofa")
            .replace('members="', 'members="99 ')
        )
        types = (out / "TypeSystem.xml").read_text().replace("</types>", described)
        archives[f"{path}.zip"] = write_zip(
            out / "z.zip", {f"{annotator}.xmi": xmi, "TypeSystem.xml": types}
        ).read_bytes()
    project_files = {"exportedproject.json": "{}", "source/n.txt": "ab", "log/event.log": '{"begin": 1}'}
    corpus = formats.read(write_zip(tmp_path / "project.zip", archives | project_files))
    assert count_losses(corpus.report) == {}
    assert (get_quotes_by_layer(corpus), {item.document.name for item in corpus}) == (
        {"kim": ["a"], "gold": ["b"]},
        {"n"},
    )


def test_export_uses_the_basic_templates_types_and_needs_no_type_system(tmp_path):
    note = parse_markup("🙂 [ASA|treatment] for [pain|problem|absent]", relations=[("T1", "treats", "T2")])
    formats.write([note], tmp_path / "out", "xmi")
    assert re.findall(r"<name>(custom[^<]*)</name>", (tmp_path / "out/TypeSystem.xml").read_text()) == [
        "custom.Relation",
        "custom.Span",
    ]
    assert read_note(tmp_path / "in", {"note.xmi": (tmp_path / "out/note.xmi").read_bytes()}) == note


@pytest.mark.parametrize("sample", ["smileys", "slots"])
def test_inferred_type_system_gives_the_same_annotations(tmp_path, sample):
    directory = require_shared_path(f"formats/xmi/{sample}")
    (path,) = directory.glob("*.xmi")
    (expected,) = formats.read(directory).documents()
    note = read_note(tmp_path, {path.name: path.read_bytes()})
    assert (list_spans(note), note.relations) == (list_spans(expected), expected.relations)


def test_attribute_that_first_occurs_in_a_later_note_is_written(tmp_path):
    notes = [parse_markup("[pain]", "a"), parse_markup("[pain|problem|absent]", "b")]
    formats.write(notes, tmp_path / "out", "xmi")
    assert formats.read(tmp_path / "out").documents() == notes
