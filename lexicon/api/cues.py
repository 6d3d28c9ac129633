"""API views for the cue page."""

from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from clinreview.web.api import endpoint
from lexicon.access import get_project_lexicon, get_read_only_reason, get_writable_lexicon
from lexicon.cues.lists import get_cues, get_inherited_cues
from lexicon.cues.services import CuePreview, change_cue, preview_cues, reset_cues
from lexicon.models import Change
from lexicon.schemas import CueChange, CueList, CuePreviewRequest
from lexicon.snapshots import get_project_snapshot
from nlp_engine.lexical.cues import REACHES


class CuesApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self) -> CueList:
        """List the cues in force in this project's lexicon."""
        return self._build_cue_list()

    @endpoint()
    def post(self, body: CueChange) -> CueList:
        """Add, change or remove a cue."""
        return self._build_cue_list(change_cue(get_writable_lexicon(self.access), self.access, body.old, body.new))

    @endpoint()
    def delete(self) -> CueList:
        """Restore the starter cues."""
        return self._build_cue_list(reset_cues(get_writable_lexicon(self.access), self.access))

    def _build_cue_list(self, change: Change | None = None) -> CueList:
        lexicon = get_project_lexicon(self.access.project)
        reason = get_read_only_reason(self.access, lexicon)
        cues = get_cues(lexicon)
        is_starter = cues == get_inherited_cues(lexicon)
        return CueList(lexicon.name, cues, is_starter, reason, REACHES, change.pk if change else None)


class CuePreviewApi(ProjectApi):
    write_permission = Permission.MEMBER

    @endpoint()
    def post(self, body: CuePreviewRequest) -> CuePreview:
        """Run the rules on a text, with its problems in [brackets]. The text is not stored."""
        return preview_cues(get_project_snapshot(self.access.project), body.text)
