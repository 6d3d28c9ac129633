"""Builds invented notes with document labels."""

import random

from nlp_engine.document import Document

FILLER_SENTENCES = (
    "Seen in clinic today.", "Sleeping well.", "Walks daily.", "Appetite is good.", "Lives with her sister.",
    "Weight is steady.", "Review in three months.", "Blood tests were sent.", "Works as a teacher.",
)  # fmt: skip


def build_labelled_note(text, name="note", meta=None, **labels):
    """Return a document with `text` and `labels`. The keyword `Gout_textual` sets the label `Gout.textual`."""
    values = {label.replace("_", "."): value for label, value in labels.items()}
    return Document(name=name, text=text, meta=meta or {}, labels=values, done=("labels",) if values else ())


def build_labelled_corpus(label, value_by_sentence, each=12, seed=0):
    """Return `each` distinct notes for each sentence in `value_by_sentence`, with its value for `label`."""
    generator, notes = random.Random(seed), []
    for sentence, value in list(value_by_sentence.items()) * each:
        text = " ".join(
            [
                f"Visit {seed}{len(notes)}.",
                *generator.sample(FILLER_SENTENCES, 2),
                sentence,
                generator.choice(FILLER_SENTENCES),
            ]
        )
        notes.append(build_labelled_note(text, f"n{seed}-{len(notes)}", **{label: value}))
    return notes
