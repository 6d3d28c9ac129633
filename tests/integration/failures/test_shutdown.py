"""Checks that SIGINT and SIGTERM end `serve` and `worker` promptly, and that the running job resumes later."""

import signal
import subprocess

import psutil

from tests.integration.failures.instrumented_installation import (
    SECOND_CHUNK,
    build_notes,
    count_notes,
    get_job,
    get_started_job,
    start_import,
    wait_for_result,
)
from tests.support.processes import build_cli_command, is_listening, run_process, wait_until

IMPORT = "transfer.import_upload"


def test_shutdown_is_clean_and_does_not_count_as_a_job_failure(copy_installation, tmp_path):
    installation, api = copy_installation(tmp_path / "home")
    with installation.run_server(workers=0):
        job = get_started_job(start_import(api, build_notes(600, "new")))
    for command in (["worker"], ["serve", "--port", installation.port, "--workers", 1]):
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            installation.breakpoint.set_condition(IMPORT, *SECOND_CHUNK)
            with run_process(
                build_cli_command(*command), installation.env, stderr=subprocess.PIPE, text=True
            ) as process:
                worker = installation.breakpoint.wait_until_hit(should_abort=lambda: process.poll() is not None)
                process.send_signal(signal_number)
                assert (process.communicate(timeout=120)[1], process.returncode) == ("", 0)
                assert not worker.is_running()
                assert not is_listening(installation.port)
                assert not list(installation.home.glob(".scratch/*/"))
    installation.breakpoint.set_condition(IMPORT, *SECOND_CHUNK)
    with installation.run_server(workers=1) as server:
        installation.breakpoint.wait_until_hit().kill()  # its first crash, after which the server starts another worker
        assert wait_for_result(api, job)["counts"]["notes"] == 600
        assert (count_notes(api), get_job(api, job)["status"]) == (640, "done")
        [worker] = psutil.Process(server.pid).children()
        server.kill()
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
