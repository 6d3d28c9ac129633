"""The API for a project's prompts, trials and runs. No request can name a server."""

from django.db.models import Q

from annotations.corpus.note_sets import get_notes_in_set
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.llm import jobs, prompts, trials
from annotations.llm.models import CachedResult, Run
from annotations.llm.preview import build_preview
from annotations.llm.run_reports import serialize_run
from annotations.llm.schemas import (
    ActivePrompt,
    LlmStatus,
    PreviewRequest,
    PromptEntry,
    PromptPreview,
    RunRequest,
    TrialComparison,
    TrialQuery,
    TrialRequest,
)
from annotations.training.predictions import build_prediction_parameters
from clinreview.jobs.models import Job, Status
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from nlp_engine.errors import UserError
from nlp_engine.llm.server import LLM_METHOD, get_server, require_server
from nlp_engine.llm.settings import Prompt


class StatusApi(ProjectApi):
    @endpoint()
    def get(self) -> LlmStatus:
        """Get the host that notes would be sent to, the project's prompts, and the model's layers."""
        project, server, error = self.access.project, None, ""
        try:
            server = get_server()
        except UserError as invalid_setting:
            error = str(invalid_setting)
        versions = [
            PromptEntry(version.number, version.user.username if version.user else None, version.created)
            for version in prompts.get_versions(project)
        ]
        runs = Run.objects.filter(layer__in=self.access.get_layers()).select_related("layer").order_by("-created")
        is_llm_job = Q(kind__startswith="llm.") | Q(function__startswith="llm.")
        job = Job.objects.filter(is_llm_job, project=project, parent=None).order_by("pk").last()
        return LlmStatus(
            host=server.host if server else None,
            model=server.model if server else "",
            error=error,
            active_prompt=prompts.get_active_number(project),
            prompts=[*versions, PromptEntry(prompts.BUILTIN_PROMPT_NUMBER, None, None)],
            runs=list(map(serialize_run, runs)),
            job=serialize_job(job) if job and job.status != Status.DONE else None,
            cached_results=CachedResult.objects.filter(project=project).count(),
        )


class PromptsApi(ProjectApi):
    @endpoint(201)
    def post(self, body: Prompt) -> ActivePrompt:
        """Save a new version of the prompt, and make it the active one."""
        return ActivePrompt(prompts.save_prompt(self.access, body))


class PromptApi(ProjectApi):
    @endpoint()
    def get(self, number: int) -> Prompt:
        """Get a prompt, under the current label names. 0 is the built-in one."""
        return prompts.load_prompt(self.access.project, number)


class ActivePromptApi(ProjectApi):
    @endpoint()
    def put(self, body: ActivePrompt) -> ActivePrompt:
        """Choose the prompt that annotates the project's notes."""
        prompts.activate_prompt(self.access, body.number)
        return body


class PreviewApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def post(self, body: PreviewRequest) -> PromptPreview:
        """Get the messages that `prompt` would send for the note named `note`. Nothing is sent or stored."""
        return build_preview(self.access, body.prompt, body.note)


class TrialsApi(ProjectApi):
    @endpoint()
    def get(self, query: TrialQuery) -> TrialComparison:
        """Get the scores and errors of the latest trial of `prompt`, beside those of `other`."""
        numbers = [query.prompt] if query.other is None else [query.prompt, query.other]
        return trials.compare_trials(self.access, numbers)

    @endpoint(202)
    def post(self, body: TrialRequest) -> JobStatus:
        """Send ten gold notes to the language model with each of `prompts`."""
        project, numbers = self.access.project, list(dict.fromkeys(body.prompts))
        host = require_server().host
        for number in numbers:
            prompts.load_prompt(project, number)
        trials.select_trial_notes(self.access)
        return serialize_job(jobs.try_prompts.enqueue(project, self.user, prompts=numbers, host=host))


class RunsApi(ProjectApi):
    @endpoint(202)
    def post(self, body: RunRequest) -> JobStatus:
        """Send all notes, or those of `note_set`, to the language model, and write its annotations to `layer`."""
        project = self.access.project
        build_prediction_parameters(project, given=body.given, layer=body.layer, method=LLM_METHOD)
        get_notes_in_set(self.access, body.note_set)
        parameters = {"layer": body.layer, "given": body.given, "note_set": body.note_set}
        return serialize_job(jobs.start_run.enqueue(project, self.user, host=require_server().host, **parameters))


class CacheApi(ProjectApi):
    @endpoint()
    def delete(self) -> None:
        """Delete the stored results of requests, so that the next run sends every note again."""
        CachedResult.objects.filter(project=self.access.project).delete()
