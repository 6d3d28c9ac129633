"""Installs from a wheel and from a git URL and runs the demo outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import requests

from tests.support.processes import find_free_port, run_process
from tests.support.shared import ROOT
from tests.support.sign_in import submit_sign_in_link

UV = [sys.executable, "-m", "uv", "-q"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Return a new git repository with the working tree as its only commit."""
    directory = tmp_path_factory.mktemp("repository")
    file_list = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in file_list.splitlines():
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    for step in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.org commit -qm test"):
        subprocess.run(["git", *step.split()], cwd=directory, check=True)
    return directory


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("wheel")
    subprocess.run([*UV, "build", "--wheel", "-o", output_directory, repository], check=True)
    [path] = output_directory.glob("*.whl")
    return path


def test_a_git_url_installs_the_same_files_as_the_wheel(repository, wheel, tmp_path):
    options = ["-p", sys.executable, "--no-deps", "--target", tmp_path]
    subprocess.run([*UV, "pip", "install", *options, f"git+file://{repository}"], check=True)
    with zipfile.ZipFile(wheel) as archive:
        expected_files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/RECORD")}
    assert {name: (tmp_path / name).read_bytes() for name in expected_files} == expected_files


def test_an_installed_wheel_runs_the_demo(wheel, tmp_path):
    subprocess.run([*UV, "venv", "-p", sys.executable, tmp_path / "env"], check=True)
    subprocess.run([*UV, "pip", "install", "-p", tmp_path / "env", "-c", ROOT / "constraints.txt", wheel], check=True)
    assert not list(tmp_path.glob("env/lib/*/site-packages/torch"))

    env = {name: os.environ[name] for name in ("PATH", "HOME")} | {"CLINREVIEW_HOME": str(tmp_path / "home")}
    command, browser = [tmp_path / "env/bin/clinreview", "demo", "--port", str(find_free_port())], requests.Session()
    with run_process(command, env, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        link = next(line for line in demo.stdout if line.startswith("http")).strip()
        site, inbox = link.partition("/sign-in/")[0], submit_sign_in_link(browser, link)
        assert (inbox.status_code, inbox.url) == (200, f"{site}/projects/demo/inbox/")
        assert all(browser.get(site + asset).ok for asset in re.findall(r'"(/static/[^"]+)"', inbox.text))
        assert browser.get(f"{site}/api/projects/demo/findings/summary/").json()["open"] > 24
        assert requests.get(link).status_code == 403
    shutil.rmtree(tmp_path / "env")
