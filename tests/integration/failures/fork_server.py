"""Runs clinreview commands in processes forked from one that has finished its imports, so that restarts are fast."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

import psutil

from tests.support.processes import run_process, wait_until

SLOW_IMPORTS = (
    "celery.apps.worker",
    "celery.worker.consumer",
    "clinreview.jobs.worker",
    "clinreview.server",
    "clinreview.wsgi",
    "kombu.matcher",
    "nlp_engine.llm.client",
    "nlp_engine.validation.steps",
    "sklearn.linear_model",
    "sklearn.svm",
    "sqlalchemy.dialects.mysql",
    "sqlalchemy.dialects.sqlite",
)


@contextmanager
def run_fork_server(env):
    """Run the fork server with `env`, and yield a function that starts a command and returns its process."""
    with run_process([sys.executable, "-m", __name__], env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:

        def start_command(*arguments):
            os.write(parent.stdin.fileno(), json.dumps(list(map(str, arguments))).encode() + b"\n")
            return psutil.Process(int(parent.stdout.readline()))

        yield start_command


def kill_processes(*processes):
    for process in processes:
        process.kill()
    wait_until(lambda: not any(process.is_running() for process in processes))


def _fork_on_request():
    import django

    from clinreview.cli import main
    from nlp_engine.lexical import Lexicon

    django.setup()
    for name in SLOW_IMPORTS:
        import_module(name)
    Lexicon.builtin()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if not (pid := os.fork()):
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            sys.argv[1:] = json.loads(line)
            sys.exit(main())
        print(pid, flush=True)


if __name__ == "__main__":
    _fork_on_request()
