"""Sends valid and invalid requests that schemathesis generates from OpenAPI. Set FUZZ_EXAMPLES for a longer run."""

import json
import os
import re
from copy import deepcopy

import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.populated_project import create_populated_project, fill_route, roll_back_afterwards
from tests.support.projects import create_client

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))
MIN_READ_SUCCESS_RATIO, MIN_WRITE_SUCCESS_RATIO = 0.75, 0.35
RAW_VALIDATION_MESSAGE = re.compile(rb"Expected `|at `\$|Invalid enum|Object missing|JSON is malformed")


def test_requests_succeed_or_are_rejected_without_a_server_error(db):
    project, values = create_populated_project()
    client, errors, succeeded = create_client(project), {}, set()
    description = client.get("/api/schema/", headers={"Accept": "application/json"}).json()
    operations = [result.ok() for result in schemathesis.openapi.from_dict(description).get_all_operations()]
    session_cookies = deepcopy(client.cookies)

    def send_request(case):
        body = {} if isinstance(case.body, schemathesis.core.NotSet) else {"data": json.dumps(case.body, default=str)}
        query = {key: str(value).encode(errors="replace") for key, value in (case.query or {}).items()}
        client.cookies = deepcopy(session_cookies)  # a password change replaces the session, and is rolled back
        try:
            with roll_back_afterwards():
                response = client.generic(
                    case.method,
                    fill_route(case.path, values),
                    query_params=query,
                    content_type="application/json",
                    **body,
                )
                assert response.status_code < 500
                content = response.getvalue()
                assert response.status_code != 400 or not RAW_VALIDATION_MESSAGE.search(content), content
                if response.status_code < 300:
                    succeeded.add(case.operation.label)
        except Exception as error:  # noqa: BLE001
            errors[case.operation.label] = (repr(error), query, body)

    for operation in operations:
        modes = (
            list(schemathesis.GenerationMode)
            if operation.body or operation.query
            else [schemathesis.GenerationMode.POSITIVE]
        )
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])
        settings(max_examples=EXAMPLES if len(modes) > 1 else 1, phases=[Phase.generate])(given(cases)(send_request))()
    assert len(operations) > 100
    assert errors == {}
    # Rejected requests exercise only validation, so most operations must also have run to completion.
    reads = {operation.label for operation in operations if operation.method.upper() == "GET"}
    writes = {operation.label for operation in operations} - reads
    assert len(reads & succeeded) / len(reads) >= MIN_READ_SUCCESS_RATIO, sorted(reads - succeeded)
    assert len(writes & succeeded) / len(writes) >= MIN_WRITE_SUCCESS_RATIO, sorted(writes - succeeded)
