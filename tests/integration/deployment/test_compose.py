"""Runs the compose file's commands directly against temporary servers, since there may be no Docker engine."""

import os
import re
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from annotations.pages.demo.markup import read_demo_notes
from tests.support.compose import build_start_command, load_services, resolve_compose_file
from tests.support.installation import Installation
from tests.support.processes import is_listening, run_process, wait_until
from tests.support.proxy import read_documented_blocks
from tests.support.shared import ROOT

RUN_IN_CONTAINER = "docker compose run --rm -T web "


@pytest.fixture(scope="module")
def services():
    return load_services()


def test_there_is_no_default_password():
    result = resolve_compose_file()
    assert result.returncode != 0
    assert "POSTGRES_PASSWORD" in result.stderr


def test_every_setting_in_the_env_file_reaches_the_containers():
    sources = (ROOT / "clinreview/settings.py").read_text() + (ROOT / "docs/deployment.md").read_text()
    compose_variables = {"CLINREVIEW_HOME", "CLINREVIEW_URL", "CLINREVIEW_HOST", "CLINREVIEW_BIND"}
    settings = {name: f"value-of-{name}" for name in set(re.findall(r"CLINREVIEW_\w+", sources)) - compose_variables}
    services = load_services(**settings)
    assert "CLINREVIEW_OIDC_ISSUER" in settings
    assert services["web"]["build"]["args"] == {"ENCODERS": settings["CLINREVIEW_ENCODERS"]}
    for name in ("web", "worker", "encoder-worker"):
        assert {key: services[name]["environment"].get(key) for key in settings} == settings


def test_the_image_copies_only_the_package_and_has_a_writable_working_directory():
    dockerfile = (ROOT / "Dockerfile").read_text()
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    expected_paths = {*wheel["only-include"], "pyproject.toml", "constraints.txt", "README.md"}
    assert {path for line in re.findall(r"(?m)^COPY (.*)", dockerfile) for path in line.split()[:-1]} == expected_paths
    patterns = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in patterns
    assert {pattern[1:] for pattern in patterns if pattern.startswith("!")} == expected_paths
    [user] = re.findall(r"useradd --create-home (\w+)", dockerfile)
    assert f"USER {user}\nWORKDIR /home/{user}\n" in dockerfile


def test_the_documented_recipes_import_back_up_and_restore(postgres, tmp_path):
    """Run each recipe with a new working directory as its container. Redirections use the host's directory."""
    lines = [line for block in read_documented_blocks("sh") for line in block.splitlines() if RUN_IN_CONTAINER in line]
    import_recipe, backup_recipe, restore_recipe = lines
    original, restored = (
        Installation(tmp_path / name, DATABASE_URL=postgres.create_database()) for name in ("old", "new")
    )
    (tmp_path / "notes.jsonl").write_text('{"name": "note", "text": "No fever."}\n')
    for index, (site, recipe) in enumerate(
        [(original, import_recipe), (original, backup_recipe), (restored, restore_recipe)]
    ):
        (container_directory := tmp_path / f"container-{index}").mkdir()
        run_in_container = f'run_in_container() (cd "{container_directory}" && "$@"); '
        variables = site.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        script = run_in_container + recipe.replace(RUN_IN_CONTAINER, "run_in_container ")
        subprocess.run(["sh", "-c", script], cwd=tmp_path, env=variables, check=True)
    assert (tmp_path / "backup.tar.gz").stat().st_mode & 0o077 == 0
    assert [note["text"] for note in restored.export_layer()] == ["No fever."]


def test_the_compose_services_run_the_loop_on_postgresql_and_redis(services, postgres, redis, tmp_path):
    assert {"web", "worker", "postgres", "redis"} <= services.keys()
    assert services["web"]["environment"] == services["worker"]["environment"]
    local_variables = {
        "CLINREVIEW_HOME": str(tmp_path / "home"),
        "DATABASE_URL": postgres.create_database(),
        "CELERY_BROKER_URL": redis.url,
    }
    site = Installation(tmp_path / "home", **services["web"]["environment"] | local_variables)
    with ExitStack() as stack:
        for name in ("web", "worker"):
            stack.enter_context(run_process(build_start_command(services[name], site.port), site.env))
        api = site.load([note.document for note in read_demo_notes() if "discharge" in note.document.name])
        api.headers["X-Forwarded-Proto"] = "https"
        wait_until(lambda: is_listening(site.port))
        for action, body in (("train/", {"task": "concepts"}), ("predict/", {}), ("validate/", {})):
            assert api.wait_for_job(api.post(action, json=body).json())["status"] == "done"
        finding = api.get("findings/").json()["results"][0]
        assert api.post("decisions/", json={"verdict": "accepted", "findings": [finding["id"]]}).json()["batch"]
        assert api.get("notes/", params={"q": "FUROSEMIDE"}).json()["results"]
        http_url = f"http://127.0.0.1:{site.port}"
        assert requests.get(f"{http_url}/health/").json() == {"database": True, "workers": 1}
        assert requests.get(f"{http_url}/sign-in/", allow_redirects=False).headers["Location"].startswith("https:")
    site.run("check", "--deploy", "--fail-level", "WARNING")
