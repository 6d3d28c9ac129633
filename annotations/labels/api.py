"""The API for triggers, methods, vectors and the cohort. A topic may hold any character, so it is never in a path."""

import tempfile

from django.http import FileResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from msgspec.structs import asdict
from rest_framework.parsers import MultiPartParser

from annotations.corpus import audit
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.labels import jobs, schemas, topics, vectors
from annotations.labels.cohort import Cohort, load_concept_index
from annotations.labels.settings import serialize_setup, update_setup
from annotations.labels.trigger_preview import TriggerWorkbench
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.files import build_csv_response, get_uploaded_files
from nlp_engine.errors import UserError
from nlp_engine.io.tables import write_table
from nlp_engine.labels import METHODS
from nlp_engine.labels.sequences import load_word_classes
from nlp_engine.labels.topics import Label
from nlp_engine.schema import DocumentLabel

UPLOAD_SCHEMA = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}, "required": ["file"]}


class TopicsApi(ProjectApi):
    @endpoint()
    def get(self) -> list[schemas.Topic]:
        """List the topics of the project's document labels, with the source of each topic's triggers."""
        return topics.list_topics(self.access.project)


class DefaultsApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def post(self, body: DocumentLabel) -> schemas.LabelDefaults:
        """Return the settings that the document label in the body would have. Nothing is stored."""
        label = Label.from_definition(body)
        return schemas.LabelDefaults(label.is_status, label.unmentioned_value, label.negated_value, label.ranked_values)


class WordClassesApi(ProjectApi):
    @endpoint()
    def get(self) -> list[schemas.WordClass]:
        """List the word classes that a sequence term may name."""
        return [schemas.WordClass(*entry) for entry in load_word_classes().items()]


class TopicApi(ProjectApi):
    @endpoint()
    def get(self, query: schemas.TopicQuery) -> schemas.TopicState:
        """Return the triggers that training would use for `topic`."""
        return TriggerWorkbench(self.access, query.topic).get_state()

    @endpoint()
    def put(self, body: schemas.TriggerUpdate) -> schemas.TopicState:
        """Save the triggers of `topic`. A stale `version` gives 409."""
        topics.save_triggers(self.access.project, body.topic, body.triggers, body.version)
        return TriggerWorkbench(self.access, body.topic).get_state()

    @endpoint()
    def delete(self, query: schemas.TopicQuery) -> schemas.TopicState:
        """Delete the saved triggers of `topic`, which restores its built-in or automatic ones."""
        topics.delete_triggers(self.access.project, query.topic)
        return TriggerWorkbench(self.access, query.topic).get_state()


class PreviewApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def post(self, body: schemas.TriggerPreviewRequest) -> schemas.TriggerPreview:
        """Compare the rules' predictions with `triggers` and with `before`, by default the current triggers."""
        workbench = TriggerWorkbench(self.access, body.topic)
        before = body.before or workbench.get_current_triggers()
        return workbench.preview_triggers(before, body.triggers, body.show, body.page)


class SuggestionsApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def post(self, body: schemas.TriggerDraft) -> list[schemas.TermSuggestion]:
        """Suggest terms: those that match labelled notes which `triggers` miss, and names from the terminologies."""
        return TriggerWorkbench(self.access, body.topic).suggest_terms(body.triggers)


class SetupApi(ProjectApi):
    @endpoint()
    def get(self) -> schemas.SetupState:
        """Return the training method for document labels, the CNN's settings, and the latest comparisons."""
        return serialize_setup(self.access.project)

    @endpoint()
    def patch(self, body: schemas.SetupChange) -> schemas.SetupState:
        """Set `method` or the CNN's variant. With the method `auto`, the next training chooses again."""
        changes = {name: value for name, value in asdict(body).items() if value is not None}
        if body.method is not None:
            if body.method not in METHODS:
                raise UserError(f"There is no method named {body.method!r}. Choose from {', '.join(METHODS)}.")
            changes["forced"] = body.method != "auto"
        update_setup(self.access.project, **changes)
        return serialize_setup(self.access.project)


class CompareApi(ProjectApi):
    @endpoint(202)
    def post(self) -> JobStatus:
        """Cross-validate every method on three folds."""
        return serialize_job(jobs.compare_label_methods.enqueue(self.access.project, self.user))


class RepeatApi(ProjectApi):
    @endpoint(202)
    def post(self, body: schemas.RepeatRequest) -> JobStatus:
        """Train the CNN with `runs` seeds, and test its scores against those of each other method."""
        return serialize_job(jobs.repeat_cnn_training.enqueue(self.access.project, self.user, runs=body.runs))


class VectorsApi(ProjectApi):
    parser_classes = [MultiPartParser]

    @extend_schema(request={"multipart/form-data": UPLOAD_SCHEMA})
    @endpoint(202)
    def post(self, query: schemas.VectorsQuery) -> JobStatus:
        """Load word or concept vectors: word2vec text or binary, GloVe text or CSV, gzipped or not."""
        project = self.access.project
        upload = get_uploaded_files(self.request, "file", vectors.MAX_FILE_BYTES)[-1]
        key = vectors.save_vector_upload(project, upload)
        name = (upload.name or "vectors")[:255]
        return serialize_job(jobs.load_vectors.enqueue(project, self.user, kind=query.kind, key=key, name=name))

    @endpoint()
    def delete(self, query: schemas.VectorsQuery) -> schemas.SetupState:
        """Delete the vectors of `kind`, so that they are learned from the project's notes again."""
        vectors.remove_vector_file(self.access.project, query.kind)
        return serialize_setup(self.access.project)


class CohortApi(ProjectApi):
    @endpoint()
    def get(self, query: schemas.CohortPageQuery) -> schemas.CohortPage:
        """List a page of notes or patients, with a value for each document label."""
        cohort = Cohort(self.access, query)
        stop = query.page * query.page_size
        rows = list(cohort.build_rows(cohort.selected_indices[stop - query.page_size : stop]))
        row_count = len(cohort.selected_indices)
        paging = query.page, query.page_size, row_count, True, stop < row_count
        label_names = [label.name for label in cohort.labels]
        details = label_names, cohort.count_values(), bool(cohort.patients), cohort.other_layer
        return schemas.CohortPage(rows, *paging, *details, cohort.date_field, cohort.undated_count, cohort.concept)


class CohortConceptsApi(ProjectApi):
    @endpoint()
    def get(self, query: schemas.ConceptQuery) -> list[schemas.ConceptChoice]:
        """Find concepts by code or name, in the terminologies that the spans of `layer` are linked to."""
        return load_concept_index(self.access, query.layer).search_concepts(query.q)


class CohortExportApi(ProjectApi):
    @endpoint()
    def get(self, query: schemas.CohortExportQuery) -> HttpResponseBase:
        """Download the selected rows as a table, without the notes' text. An unknown value is an empty cell."""
        cohort = Cohort(self.access, query)
        suffix = f"-{query.layer}" if query.layer else ""
        file_name = f"{self.access.project.name}-cohort{suffix}.{query.kind}"
        header, rows = cohort.build_table()
        row_count = len(cohort.selected_indices)
        if query.kind == "xlsx" and row_count * len(header) > schemas.MAX_WORKBOOK_CELLS:
            raise UserError(
                f"A workbook may have {schemas.MAX_WORKBOOK_CELLS:,} cells here. Export CSV, or filter the rows."
            )
        detail = f"cohort table of {row_count:,} rows from {cohort.source}, without text"
        audit.record_event(self.access, "exported", detail=detail)
        if query.kind == "csv":
            return build_csv_response(file_name, header, rows)
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
        write_table(file, header, rows, "xlsx")
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=file_name)
