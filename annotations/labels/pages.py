"""The trigger and cohort pages."""

from typing import Any

from annotations.corpus.metadata import sample_metadata_fields
from annotations.corpus.views import ProjectPage


class TriggersPage(ProjectPage):
    title = "Triggers"
    script = "js/labels/triggers-page.js"
    stylesheet = "css/labels.css"


class CohortPage(ProjectPage):
    title = "Cohort"
    script = "js/labels/cohort-page.js"
    stylesheet = "css/labels.css"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"metadata": sample_metadata_fields(self.access)}
