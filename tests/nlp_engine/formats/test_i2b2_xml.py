from tests.support.files import list_quotes
from tests.support.format_samples import list_spans, read_note


def test_risk_factors_are_labels_with_their_evidence_as_spans(tmp_path):
    evidence = '<CAD id="C{}" start="1" end="4" text="CAD" time="before DCT" indicator="mention"/>'
    tags = f"""<CAD id="D0" time="before DCT" indicator="mention">{evidence.format(0)}{evidence.format(1)}</CAD>
        <SMOKER id="D1" status="unknown"><SMOKER id="S0" start="-1" end="-1" status="unknown"/></SMOKER>"""
    note = read_note(tmp_path, {"n.xml": f"<root><TEXT><![CDATA[\nCAD & MI]]></TEXT><TAGS>{tags}</TAGS></root>"})
    assert (note.text, list_spans(note)) == ("\nCAD & MI", [("CAD", "CAD")])
    assert note.labels == {"CAD.mention.before DCT": "Y", "SMOKER": "unknown"}


def test_polarity_and_modality_give_the_assertion(tmp_path):
    tags = '<EVENT spans="0~1,2~3" text="a ... &" polarity="NEG"/>'
    tags += '<EVENT start="1" end="2" polarity="POS" modality="POSSIBLE"/>'
    note = read_note(tmp_path, {"n.xml": f"<root><TEXT>ab&amp;</TEXT><TAGS>{tags}</TAGS></root>"})
    assert (list_quotes(note), [span.assertion for span in note.spans]) == (["a &", "b"], ["absent", "possible"])
