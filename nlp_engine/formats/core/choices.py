"""Converts between document labels and tools that store a list of chosen options."""

from collections.abc import Iterable

from nlp_engine.document import Document
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.read_context import ReadContext


def encode_choices(document: Document) -> list[str]:
    """Return the labels of `document` as options of the form `name=value`."""
    return [f"{name}={value}" for name, value in document.labels.items()]


def add_encoded_choices(
    context: ReadContext, note: NoteBuilder, question: str, selected: Iterable[str], offered: Iterable[str] = ()
) -> None:
    """Set labels from the `name=value` options in `selected`, and pass the other options to `add_choices`."""
    plain_options = []
    for option in selected:
        name, _, value = option.partition("=")
        if name and value:
            note.set_label(name, value)
        else:
            plain_options.append(option)
    plain_offered = [option for option in offered if "=" not in option]
    if plain_options or plain_offered:
        add_choices(context, note, question, plain_options, plain_offered)


def add_choices(
    context: ReadContext, note: NoteBuilder, question: str, selected: list[str], offered: Iterable[str] = ()
) -> None:
    """Set labels from the `selected` options of `question`.

    A single-choice question is one label. A multiple-choice question is a Y/N label for each option.
    """
    context.choices.record_answer(question, selected, offered)
    if label_names := context.multiple_choices.get(question):
        for option, label_name in label_names.items():
            note.set_label(label_name, "Y" if option in selected else "N")
    elif selected:
        note.set_label(question, selected[0])
