"""API views that list a project's terminologies and search their concepts."""

from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from clinreview.web.api import endpoint
from lexicon.coding import resolve_terminologies
from lexicon.schemas import ConceptQuery, TerminologyChoices
from lexicon.snapshots import get_project_snapshot
from nlp_engine.lexical.search import ConceptHit
from nlp_engine.linking import TerminologyCatalog
from nlp_engine.linking.search import search_terminologies


class ConceptsApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, query: ConceptQuery) -> list[ConceptHit]:
        """List ten concepts for the partly typed code or name `q`, in the terminology of `label` or in all."""
        project = self.access.project
        title = resolve_terminologies(project, [query.label]).get(query.label, "") if query.label else ""
        return search_terminologies(get_project_snapshot(project), query.q, title)


class TerminologiesApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self) -> TerminologyChoices:
        """List the terminologies that a span label can use, and the one that each label uses."""
        project = self.access.project
        return TerminologyChoices(
            TerminologyCatalog(get_project_snapshot(project)).titles, resolve_terminologies(project)
        )
