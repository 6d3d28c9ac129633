"""The API that annotates new text, downloads the pipeline, and chooses the next note."""

from django.http import FileResponse

from annotations.corpus import audit
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.inference.annotation import annotate_texts
from annotations.inference.next_note import choose_next_note
from annotations.inference.schemas import AnnotationRequest, AnnotationResults, NextNote, NextNoteQuery
from annotations.training.archive import build_pipeline_archive
from clinreview.web.api import endpoint


class AnnotateApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def post(self, body: AnnotationRequest) -> AnnotationResults:
        """Annotate `texts` with the project's models and rules. Nothing is stored or logged."""
        return AnnotationResults(annotate_texts(self.access.project, body.texts))


class PipelineApi(ProjectApi):
    read_permission = Permission.REVIEW

    @endpoint()
    def get(self) -> FileResponse:
        """Download the project's models, rules, schema and lexicon as a zip. It can contain words from the notes."""
        project = self.access.project
        audit.record_event(self.access, "exported", detail="the pipeline")
        return FileResponse(
            build_pipeline_archive(project), as_attachment=True, filename=f"{project.name}-pipeline.zip"
        )


class NextNoteApi(ProjectApi):
    read_permission = Permission.REVIEW

    @endpoint()
    def get(self, query: NextNoteQuery) -> NextNote:
        """Get the unfinished note from which the model would learn the most."""
        return choose_next_note(self.access, query.after)
