"""Saves and loads the versions of a project's prompt. Definitions follow later renames of their labels."""

import msgspec
from django.db.models import Max
from msgspec.structs import replace

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Project
from annotations.corpus.schema_store import get_label_mapping, refresh_schema
from annotations.llm.models import PromptVersion
from annotations.training.predictor import build_output_schema
from nlp_engine.editing.label_mapping import KINDS
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.llm.definitions import BUILTIN_DEFINITIONS
from nlp_engine.llm.settings import Definitions, LlmSettings, Prompt

BUILTIN_PROMPT_NUMBER = 0


def get_versions(project: Project) -> list[PromptVersion]:
    return list(PromptVersion.objects.filter(project=project).select_related("user").order_by("-number"))


def get_active_number(project: Project) -> int:
    version = PromptVersion.objects.filter(project=project, is_active=True).first()
    return version.number if version else BUILTIN_PROMPT_NUMBER


def load_prompt(project: Project, number: int) -> Prompt:
    """Return the prompt `number` of `project`, with a definition, which may be empty, for each current label."""
    if number == BUILTIN_PROMPT_NUMBER:
        prompt, schema_revision = Prompt(definitions=msgspec.convert(BUILTIN_DEFINITIONS, Definitions)), 0
    elif version := PromptVersion.objects.filter(project=project, number=number).first():
        prompt, schema_revision = version.prompt, version.schema_revision
    else:
        raise UserError(f"{project} has no prompt {number}.")
    schema = build_output_schema(project, project)
    stored = prompt.definitions.map_labels(get_label_mapping(project, schema_revision))
    definitions = {
        str(kind): {entry.name: stored.get_definition(kind, entry.name) for entry in getattr(schema, kind)}
        for kind in KINDS
    }
    return replace(prompt, definitions=Definitions(**definitions))


def load_settings(project: Project, number: int) -> LlmSettings:
    return LlmSettings(prompt=load_prompt(project, number), guidelines=project.guidelines)


def save_prompt(access: Access, prompt: Prompt) -> int:
    """Store `prompt` as a new version, make it the active one, and return its number."""
    project = access.project
    with project_transaction(project.pk):
        refresh_schema(project)
        schema = build_output_schema(project, project)
        for kind in KINDS:
            for name in getattr(prompt.definitions, kind).keys() - {entry.name for entry in getattr(schema, kind)}:
                raise StaleEdit(f"{name[:100]!r} is not in the schema. If it has been renamed, reload the page.")
        number = PromptVersion.objects.filter(project=project).aggregate(last=Max("number", default=0))["last"] + 1
        PromptVersion.objects.create(
            project=project,
            number=number,
            content=msgspec.to_builtins(prompt),
            schema_revision=project.schema_revision,
            user=access.user,
        )
        activate_prompt(access, number)
    return number


def activate_prompt(access: Access, number: int) -> None:
    """Make the prompt `number` the one that annotates the project's notes."""
    project = access.project
    with project_transaction(project.pk):
        load_prompt(project, number)
        versions = PromptVersion.objects.filter(project=project)
        versions.update(is_active=False)
        versions.filter(number=number).update(is_active=True)
        audit.record_event(access, "changed prompt", detail=f"now {describe_prompt(number)}")


def describe_prompt(number: int) -> str:
    return "the built-in prompt" if number == BUILTIN_PROMPT_NUMBER else f"prompt {number}"
