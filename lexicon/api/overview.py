"""API views for a lexicon as a whole: its contents, its projects, and which lexicon a project uses."""

from django.db.models import Count, QuerySet

from annotations.corpus.access import Access
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from clinreview.web.api import endpoint
from lexicon import project_lexicons
from lexicon.access import (
    find_site_lexicon,
    get_lexicon_projects,
    get_project_lexicon,
    get_read_only_reason,
    get_readable_terminologies,
    get_selectable_lexicons,
    list_user_project_names,
)
from lexicon.models import Lexicon, Terminology
from lexicon.schemas import (
    LexiconOverview,
    LexiconSelection,
    NewLexicon,
    SelectableLexicon,
    SiteContent,
    TerminologyEntry,
)
from nlp_engine.lexical.entries import GAZETTEERS


def _build_overview(access: Access) -> LexiconOverview:
    lexicon = get_project_lexicon(access.project)
    stored_gazetteers = lexicon.entries.filter(kind="gazetteer").values_list("value", flat=True).distinct()
    project_names = list_user_project_names(access, lexicon)
    terminologies = get_readable_terminologies(lexicon, access.project)
    return LexiconOverview(
        id=lexicon.pk,
        name=lexicon.name,
        read_only=get_read_only_reason(access, lexicon),
        counts=dict(lexicon.entries.values_list("kind").annotate(Count("pk"))),
        gazetteers=[*GAZETTEERS, *sorted(set(stored_gazetteers) - set(GAZETTEERS))],
        terminologies=_describe_terminologies(terminologies.filter(undone_by=None)),
        undone_terminologies=_describe_terminologies(terminologies.exclude(undone_by=None)),
        site=_describe_site(lexicon),
        your_projects=project_names,
        other_projects=get_lexicon_projects(lexicon).count() - len(project_names),
        offers=[SelectableLexicon(selectable.pk, selectable.name) for selectable in get_selectable_lexicons(access)]
        if access.can_manage
        else [],
    )


def _describe_site(lexicon: Lexicon) -> SiteContent:
    if not (site := find_site_lexicon()):
        return SiteContent(0, [])
    terminologies = site.terminologies.filter(undone_by=None, change__gt=lexicon.site_cutoff)
    return SiteContent(
        site.entries.filter(change__gt=lexicon.site_cutoff).count(), _describe_terminologies(terminologies)
    )


def _describe_terminologies(terminologies: QuerySet[Terminology]) -> list[TerminologyEntry]:
    fields = *TerminologyEntry.__struct_fields__[:-2], "change__user", "change__created"
    return [TerminologyEntry(*row) for row in terminologies.order_by("-pk").values_list(*fields)]


class LexiconApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint()
    def get(self) -> LexiconOverview:
        """Describe the lexicon that this project uses."""
        return _build_overview(self.access)

    @endpoint()
    def put(self, body: LexiconSelection) -> LexiconOverview:
        """Use another lexicon from `offers`. You must manage every project that uses it."""
        project_lexicons.select_lexicon(self.access, body.lexicon)
        return _build_overview(self.access)

    @endpoint(201)
    def post(self, body: NewLexicon) -> LexiconOverview:
        """Give the project a lexicon of its own: a copy of the present one, or an empty one."""
        project_lexicons.create_lexicon(self.access, body.name, copy=body.copy)
        return _build_overview(self.access)


class TerminologyApi(ProjectApi):
    @endpoint()
    def delete(self, terminology: int) -> None:
        """Remove a terminology. This cannot be undone."""
        project_lexicons.remove_terminology(self.access, terminology)
