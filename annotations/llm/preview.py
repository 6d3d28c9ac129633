"""Builds the messages that a prompt would send for one note, without sending them."""

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.training_data import get_gold_rows
from annotations.llm.examples import load_examples
from annotations.llm.schemas import PromptPreview
from annotations.training.predictor import build_output_schema
from nlp_engine.document import Document
from nlp_engine.errors import UserError
from nlp_engine.llm.annotator import LlmAnnotator
from nlp_engine.llm.reply_format import ReplyFormat
from nlp_engine.llm.settings import LlmSettings, Prompt

PLACEHOLDER_NOTE = Document(name="", text="(The text of the note.)")


def build_preview(access: Access, prompt: Prompt, note_name: str) -> PromptPreview:
    """Return the first request for the note `note_name`, by default the first note without finished gold."""
    project, notes = access.project, access.get_notes().order_by("pk")
    if not note_name:
        finished_ids = get_gold_rows(project, "").filter(is_done=True).values("note")
        note = notes.exclude(pk__in=finished_ids).first() or notes.first()
    elif not (note := notes.filter(name=note_name).first()):
        raise UserError(f"{project} has no note named {note_name[:100]!r}.")
    document = Document(name=note.name, text=note.text) if note and note.text.strip() else PLACEHOLDER_NOTE
    schema = build_output_schema(project, project)
    annotator = LlmAnnotator(LlmSettings(prompt=prompt, guidelines=project.guidelines), schema=schema)
    annotator.examples = list(load_examples(project, ReplyFormat(schema)).values()) if prompt.example_count else []
    request, example_names, part_count = annotator.build_first_request(document)
    audit.record_views(access, filter(None, (document.name, *example_names)), "prompt preview")
    return PromptPreview(document.name, part_count, example_names, list(request.messages))
