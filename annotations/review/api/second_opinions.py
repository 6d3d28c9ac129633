"""The API view that asks the language model for a second opinion on findings."""

from annotations.corpus.locking import project_transaction
from annotations.corpus.views import ProjectApi
from annotations.review.decisions import load_finding_rows
from annotations.review.job_history import find_last_job
from annotations.review.jobs import ask_second_opinion
from annotations.review.schemas import SecondOpinionRequest, SecondOpinionState
from clinreview.jobs.models import ACTIVE_STATUSES
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from nlp_engine.errors import StaleEdit
from nlp_engine.llm.server import get_server, require_server


class SecondOpinionsApi(ProjectApi):
    @endpoint()
    def get(self) -> SecondOpinionState:
        """Return the `host` that would receive the passages. Each finding has its own `opinion`."""
        server = get_server()
        return SecondOpinionState(server.host if server else None)

    @endpoint(202)
    def post(self, body: SecondOpinionRequest) -> JobStatus:
        """Send the passage of each of `findings` to the language model, unless it has answered about it before.

        409 while an earlier request is running.
        """
        require_server(body.host)
        with project_transaction(self.access.project.pk):
            load_finding_rows(self.access, body.findings)
            last_job = find_last_job(self.access, ask_second_opinion)
            if last_job and last_job.status in ACTIVE_STATUSES:
                raise StaleEdit("The language model is still answering an earlier request. Ask again when it ends.")
            parameters = {"findings": body.findings, "host": body.host}
            return serialize_job(ask_second_opinion.enqueue(self.access.project, self.user, **parameters))
