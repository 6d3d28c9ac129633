"""Resolves the compose file with Docker Compose, which needs no Docker engine for that."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support.programs import find_compose_command
from tests.support.shared import ROOT


def resolve_compose_file(**dotenv):
    """Run `config` with a .env file that holds the variables in `dotenv`."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("CLINREVIEW_", "POSTGRES_"))}
    with tempfile.NamedTemporaryFile("w") as env_file:
        env_file.writelines(f"{name}={value}\n" for name, value in dotenv.items())
        env_file.flush()
        command = [*find_compose_command(), "--env-file", env_file.name, "config"]
        return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def load_services(**dotenv):
    result = resolve_compose_file(POSTGRES_PASSWORD="for0tests", **dotenv)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


def build_start_command(service, port):
    """Return the command of `service`, bound to `port` on loopback."""
    program, *arguments = (
        service["command"] if isinstance(service["command"], list) else shlex.split(service["command"])
    )
    arguments = [argument.replace("0.0.0.0:8000", f"127.0.0.1:{port}") for argument in arguments]
    return [Path(sys.executable).parent / program, *arguments]
