"""Requests every URL with every role. A new route fails here until tests/routes lists its permitted groups."""

import re

from django.urls import get_resolver
from rest_framework.test import APIClient

from annotations.corpus.models import Layer
from annotations.corpus.projects import ensure_layer
from annotations.corpus.store import write_rows
from annotations.review.jobs import validate_layer
from annotations.training.jobs import predict_layer, train_models
from tests.support.populated_project import FLAWED, NOTES, create_populated_project, fill_route, roll_back_afterwards
from tests.support.projects import create_client, get_note_id, make_project
from tests.support.routes import GROUPS, load_route_table

EXPECTED = {route.replace("/P/", "/projects/{project}/"): groups for route, groups in load_route_table().items()}


def iterate_routes(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + re.sub(r"<\w+:(\w+)>", r"{\1}", str(pattern.pattern))
        if hasattr(pattern, "url_patterns"):
            yield from iterate_routes(pattern.url_patterns, route)
        else:
            view = getattr(pattern.callback, "view_class", None)
            method_names = getattr(view, "http_method_names", ["get"])
            yield (
                route,
                [
                    method
                    for method in ("get", "post", "put", "patch", "delete")
                    if method in method_names and (not view or hasattr(view, method))
                ],
            )


def test_every_route_admits_exactly_its_permitted_roles(db):
    project, values = create_populated_project()
    methods_by_route = dict(iterate_routes(get_resolver().url_patterns))
    assert sorted(methods_by_route) == sorted(EXPECTED)
    violations = []
    for role in sorted(GROUPS["anyone"]):
        client = APIClient() if role == "signed out" else create_client(project, role)
        cookies, overrides = client.cookies.output(header="", attrs=[]), {"layer": role} if role == "annotator" else {}
        for route, methods in methods_by_route.items():
            for method in methods:
                group = EXPECTED[route][method != "get"]
                client.cookies.load(cookies)
                with roll_back_afterwards():
                    response = getattr(client, method)(fill_route(route, values | overrides))
                if response.status_code >= 500 or (
                    group != "anyone" and was_refused(response, route, role) == (role in GROUPS[group])
                ):
                    violations.append((role, method, route, response.status_code))
    assert violations == []


def was_refused(response, route, role):
    if response.status_code == 302:
        return "/sign-in/" in response.url or role == "annotator"
    # Outsiders are not told that a project exists, nor annotators that a job does. Others may name a missing row.
    is_hidden = ("{project}" in route and role == "outsider") or route.startswith("/api/jobs/")
    return response.status_code in (401, 403) or (response.status_code == 404 and is_hidden)


def test_nothing_that_an_annotator_can_reach_depends_on_gold_colleagues_predictions_or_findings(db):
    """Compare all responses before and after. Any leak, even of a count or an order, changes a response."""
    with roll_back_afterwards():
        schema = make_project(NOTES).schema
    project = make_project([note.strip_annotations() for note in (*NOTES, FLAWED)], schema=schema)
    annotator, values = create_client(project, "annotator"), {"project": "ward", "note": get_note_id(project, "flawed")}
    queries = [
        "",
        "q=pain",
        "label=problem",
        "status=done",
        "status=new",
        "findings=true",
        "sort=disagreement",
        "layer=bob",
        "against=predicted&sort=disagreement",
    ]

    def fetch_responses():
        urls = [
            fill_route(route, values) for route, (read, _) in EXPECTED.items() if read != "-" and "{project}" in route
        ]
        responses = {f"{url}?{query}": annotator.get(f"{url}?{query}") for url in urls for query in queries}
        return {
            url: (response.status_code, re.sub(rb'(csrf[^>]*)"\w{64}"', rb"\1", response.content))
            for url, response in responses.items()
        }

    before = fetch_responses()
    annotated = {get_note_id(project, note.name): note for note in (*NOTES, FLAWED)}
    create_client(project, "annotator", "bob")
    for layer in ("gold", "bob"):
        write_rows(ensure_layer(project, layer), annotated)
    train_models.run_inline(project, None, task="concepts")
    predict_layer.run_inline(project, None)
    validate_layer.run_inline(project, None, quick=True)
    assert create_client(project).get("/api/projects/ward/findings/summary/").json()["open"]
    assert Layer.objects.count() == 3
    assert [url for url, response in fetch_responses().items() if response != before[url]] == []
    assert sum(status == 200 for status, _ in before.values()) > 50
