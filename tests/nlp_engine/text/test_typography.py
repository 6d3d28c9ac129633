import textwrap

from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import get_preset
from nlp_engine.text.tokens import tokenize
from nlp_engine.text.typography import fold_text, fold_word

SENTENCES = [
    "She doesn't have asthma or atrial fibrillation.",
    "He has Crohn's disease and iron-deficiency anemia.",
    "Denies abd. pain, nausea or reflux.",
    "An effusion can't be excluded on the chest x-ray.",
    'She said "no fever" but has a productive cough.',
    "Her father's mother had influenza and hepatitis B.",
    "Take ibuprofen 200-400 mg every 4-6 hours for back pain.",
    "The rash is very likely to be shingles.",
    "Saturation was 98% on RA and the PT/INR was normal.",
    "He is pain-free and the left-sided weakness has resolved.",
    "Negative for hepatitis C.",
    "Call if fever or difficulty breathing develops.",
]
VARIANTS = {"'": "'’‘`´ʼ", '"': '"“”', "-": "-‐‑–—−", " ": " \u00a0\u202f\u2009", "fi": ["fi", "ﬁ"], "fl": ["fl", "ﬂ"]}
PIPELINE = Pipeline(schema=get_preset("i2b2-2010"))


def summarize_results(text):
    """Return the sentences and the predicted spans, in token indices, which do not depend on typography."""
    tokens, (note,) = tokenize(text), PIPELINE.predict([text])
    spans = [(tokens.find_token_range(span.start, span.end), span.label, span.assertion) for span in note.spans]
    return tokens.lowered, tokens.sentences.tolist(), spans


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=5),
    st.fixed_dictionaries({plain: st.sampled_from(variants) for plain, variants in VARIANTS.items()}),
    st.sampled_from(["\n", "\r\n", "\r", "\u2028"]),
    st.integers(40, 120),
)
def test_typography_and_wrapping_change_no_result(sentences, replacements, line_end, width):
    plain_text = " ".join(sentences)
    text = line_end.join(textwrap.wrap(plain_text, width, break_on_hyphens=False))
    for plain, variant in replacements.items():
        text = text.replace(plain, variant)
    assert summarize_results(text) == summarize_results(plain_text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.sampled_from("a \r\n’—ﬁ\u00ad\u00a0Ａ…") | st.characters()))
def test_folding_keeps_offsets_and_is_idempotent(text):
    folded = fold_text(text)
    assert len(folded) == len(text)
    assert fold_text(folded) == folded
    assert all(map(fold_word, tokenize(text).words))
