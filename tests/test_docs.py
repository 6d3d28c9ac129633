"""Checks the links in the documentation, and runs its Python examples."""

import re
import subprocess
import sys
from types import ModuleType
from zipfile import ZipFile

import pytest
from django.urls import include, path

from clinreview.jobs import registry as job_registry
from clinreview.jobs.models import Job
from nlp_engine import formats, methods
from nlp_engine.pipeline import Pipeline
from tests.nlp_engine.test_methods import GOLD
from tests.support.projects import create_client, finish_jobs, make_project
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The examples on this page are server code. All other examples must run without Django.
SERVER_PAGE = ROOT / "docs/extending.md"


def read_code(page, language):
    """Return the code blocks of `page` that are marked with `language`, concatenated."""
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def read_prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def find_anchors(page):
    headings = re.findall(r"^#+ (.+)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_refers_to_an_existing_file_and_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", read_prose(page))]
    broken_links = []
    for page, link in links:
        file_name, _, anchor = link.partition("#")
        target = page.parent / file_name if file_name else page
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            broken_links.append((page.name, link))
    assert len(links) > 30
    assert broken_links == []


def test_every_source_path_exists():
    pattern = r"`((?:annotations|benchmarks|clinreview|nlp_engine|static|tests)/[\w/.*-]+)`"
    paths = {match for page in PAGES for match in re.findall(pattern, read_prose(page))}
    paths |= {
        module.replace(".", "/") + "*"
        for page in PAGES
        for module in re.findall(r"\bbenchmarks\.(?!md\b)[\w.]*\w", page.read_text("utf-8"))
    }
    assert len(paths) > 30
    assert [source_path for source_path in sorted(paths) if not any(ROOT.glob(source_path))] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != SERVER_PAGE and read_code(page, "python")], ids=lambda page: page.name
)
def test_examples_run_without_django_and_print_the_documented_output(page, tmp_path):
    """A page's `python` blocks form one program, and its `text` blocks, if it has any, are that program's output."""
    formats.write(GOLD, tmp_path / "gold.jsonl", "jsonl")
    with ZipFile(tmp_path / "corpus.zip", "w") as archive:
        archive.write(tmp_path / "gold.jsonl", "gold.jsonl")
    setup_code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); sys.modules['django'] = None\n"

    command = [sys.executable, "-c", setup_code + read_code(page, "python")]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    assert (process.returncode, process.stderr) == (0, "")
    if expected_output := read_code(page, "text"):
        assert process.stdout == expected_output


@pytest.fixture
def examples(monkeypatch):
    """Run the examples of `SERVER_PAGE` as one module, which is importable under the module names that they use."""
    job_registry.list_job_definitions()  # the apps' own jobs must stay registered after the test
    monkeypatch.setattr(job_registry, "_definitions", dict(job_registry._definitions))
    module = ModuleType("documented_examples")
    for name in (module.__name__, "nlp_engine.concepts.vitals", "nlp_engine.formats.pairs"):
        monkeypatch.setitem(sys.modules, name, module)
    exec(read_code(SERVER_PAGE, "python"), vars(module))
    return module


def test_the_example_model_predicts_in_a_pipeline(examples, monkeypatch):
    monkeypatch.setattr(methods, "METHODS", [*methods.METHODS, examples.VITALS_METHOD])
    [note] = Pipeline({"concepts": {"method": "vitals"}}).predict(["BP 120/80, no fever."], tasks=["concepts"])
    assert [(span.quote(note.text), span.label) for span in note.spans] == [("BP 120/80", "test")]


def test_the_example_format_round_trips_notes_and_reports_a_bad_line(examples, monkeypatch, tmp_path):
    for table in (formats.FORMATS, formats.READABLE, formats.WRITABLE):
        monkeypatch.setitem(table, "pairs", examples.PAIRS_FORMAT)
    file_path = tmp_path / "notes.pairs"
    formats.write(GOLD, file_path, "pairs")
    file_path.write_bytes(b"not JSON\n" + file_path.read_bytes())

    corpus = formats.read(file_path, "pairs")

    assert [(note.name, note.text) for note in corpus.documents()] == [(note.name, note.text) for note in GOLD]
    assert "notes.pairs:1" in str(corpus.report)


@pytest.mark.django_db
def test_the_example_endpoint_starts_the_example_job_for_a_manager(examples, settings):
    examples.urlpatterns = [path("api/", include(examples.api_urlpatterns))]
    settings.ROOT_URLCONF = examples.__name__
    project = make_project(GOLD)
    url = f"/api/projects/{project.name}/span-counts/"

    assert create_client(project, "reviewer").post(url, {}).status_code == 403
    response = create_client(project, "manager").post(url, {})
    assert response.status_code == 202
    finish_jobs()

    assert Job.objects.get(pk=response.json()["id"]).result == {"spans": sum(len(note.spans) for note in GOLD)}
