"""Each invented file in tests/cases/files imports with no option and no loss."""

from pathlib import Path

import pytest

from nlp_engine import formats
from tests.support.files import count_losses
from tests.support.format_samples import list_spans

CASES = Path(__file__).parents[2] / "cases/files"
LONG, SHORT = "Has gout and takes colchicine.", "Has gout."
GOUT = [("gout", "problem")]
MENIERE = "Ménière’s disease; 37.5°C, 50 µg – stable"
UNTYPED = [("Has acute gout and asthma .", [("acute gout", "entity"), ("asthma", "entity")], {})]


def repeat_notes(file_names, notes):
    return dict.fromkeys(file_names, notes)


# The text, spans and labels of each note.
EXPECTED_NOTES = {
    **repeat_notes(
        ["anafora", "anafora_txt", "brat_a1", "hf_tokens_text.jsonl", "ls_prediction_ids.json", "webanno.tsv"],
        [(SHORT, GOUT, {})],
    ),
    **repeat_notes(
        [
            "doccano_entities_triples.jsonl",
            "jsonl_annotations.jsonl",
            "jsonl_entities.jsonl",
            "jsonl_text_spans.jsonl",
            "pubannotation.json",
            "spacy_ner_annotator.json",
            "spacy_train.json",
        ],
        [(LONG, GOUT, {})],
    ),
    **repeat_notes(["conll_tagfirst.bio", "hf_tokens.jsonl"], [("Has gout .", GOUT, {})]),
    **repeat_notes(["conll_untyped.conll", "conll_untyped.tsv", "conll_untyped.txt"], UNTYPED),
    **repeat_notes(["excel_cp1252.csv", "utf16.csv"], [(MENIERE, [], {"Gout": "N"}), (SHORT, [], {"Gout": "Y"})]),
    **repeat_notes(["utf16_nobom.txt", "utf16_note.txt"], [("Has gout.\r\n", [], {})]),
    "bioc_bytes.json": [("Raised TGF-β in gout.", [("gout", "Gene")], {})],
    "bioc_bytes3.json": [
        (
            "Gout; raised TGF-β, IL-1β and 5 µg in asthma.",
            [(quote, "problem") for quote in ("Gout", "IL-1β", "asthma")],
            {},
        )
    ],
    "bioc_normalised.json": [("Raised TGF-β in gout.", [("TGF-β", "Gene")], {})],
    "chexpert_style.csv": [
        ("Mild edema.", [], {"Edema": "Y", "Fracture": "N"}),
        ("Possible pneumonia.", [], {"Edema": "N", "Pneumonia": "Q"}),
        ("Rib fracture.", [], {"Pneumonia": "N", "Fracture": "Y"}),
        ("Lobar pneumonia.", [], {"Edema": "Q", "Pneumonia": "Y", "Fracture": "N"}),
    ],
    "conll_ls.conll": [("Has gout\nTakes colchicine", [("gout", "Medical Problem"), ("colchicine", "Drug")], {})],
    "conll_spacy_pipes.iob": [("Has gout .\nTakes colchicine", [*GOUT, ("colchicine", "drug")], {})],
    "deid_style.xml": [(SHORT, [("gout", "PROBLEM")], {})],
    "doccano_old.jsonl": [(LONG, [("gout", "3")], {})],
    "excel_tab_delimited.txt": [("No joint pain.", [], {"Gout": "N"}), (SHORT, [], {"Gout": "Y"})],
    "excel_unicode_text.txt": [("Ménière’s disease", [], {"Gout": "N"}), (SHORT, [], {"Gout": "Y"})],
    "jsonl_label_string.jsonl": [(LONG, [], {"label": "positive"}), ("Well.", [], {"label": "negative"})],
    "jsonl_note_id.jsonl": [(LONG, [], {})],
    "jsonl_text_only.jsonl": [(LONG, [], {}), ("Well.", [], {})],
    "lab_pn.csv": [
        (f"Note number {index} here.", [], {"Gout": "absent" if index % 2 else "present"}) for index in range(4)
    ],
    "ls_choice_long_id.json": [(SHORT, [], {"gout": "Y"})],
    "ls_export.csv": [(LONG, GOUT, {}), ("No asthma.", [("asthma", "problem")], {})],
    "mentions.csv": [("Has gout and asthma.", [*GOUT, ("asthma", "problem")], {})],
    "pubtator_fbk.txt": [("Gout in adults\nColchicine helps.", [("Gout", "Disease"), ("Colchicine", "Chemical")], {})],
    "reports_header.csv": [
        ("Mild edema at both bases.", [], {"Edema": "Y"}),
        ("The lungs are clear.", [], {"Edema": "N"}),
    ],
    "spacy_cats.jsonl": [(LONG, [], {"GOUT": "Y", "ASTHMA": "N"})],
    "txt_cp1252": [("Temp 37.5°C, patient’s fine.", [], {}), (SHORT, [], {})],
    "txt_mixed": [("Temp 37.5°C.", [], {}), ("Temp 38.5°C.", [], {})],
}


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if not path.name.startswith("abbr_")))
def test_file_gives_its_expected_notes(name):
    corpus = formats.read(CASES / name)
    notes = corpus.documents()
    assert [(note.text, list_spans(note), note.labels) for note in notes] == EXPECTED_NOTES[name]
    assert all(("concepts" in note.done) == bool(note.spans) for note in notes)
    assert count_losses(corpus.report) == {}
