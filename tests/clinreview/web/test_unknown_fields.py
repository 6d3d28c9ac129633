import pytest

from annotations.corpus.schemas import EditRequest
from clinreview.jobs.models import Job
from clinreview.web.unknown_fields import reject_unknown_fields
from nlp_engine.errors import UserError
from tests.support.markup import parse_markup
from tests.support.projects import create_client, make_project

REMOVAL = {"op": "remove_span", "id": "T1"}
ADDITION = {"op": "add_span", "start": 0, "end": 4, "label": "x", "attributes": {"any name": "any value"}}


def test_predict_with_a_text_is_refused_and_starts_no_job(db):
    client = create_client(make_project([parse_markup("No [rash].")]))
    response = client.post("/api/projects/ward/predict/", {"text": "Has gout."})
    assert (response.status_code, Job.objects.count()) == (400, 0)
    assert response.json()["detail"].startswith(
        'The request cannot be used: it has an unknown field "text"; its fields are model'
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (REMOVAL | {"label": "x"}, r'"edits\[2\]" has an unknown field "label"'),
        (REMOVAL | {"expect": {"start": 0, "end": 1, "label": "x", "id": "T1"}}, r'"edits\[2\].expect" .* "id"'),
        (ADDITION | {"links": [{"source": "a", "id": "b", "score": 1}]}, r'"edits\[2\].links\[0\]" .* "score"'),
    ],
)
def test_a_nested_field_is_checked_against_the_type_that_its_tag_selects(edit, message):
    with pytest.raises(UserError, match=message):
        reject_unknown_fields({"version": 1, "edits": [REMOVAL, ADDITION, edit]}, EditRequest)
