"""Fills the disk under a running server and worker, and then frees it."""

import errno
import os
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.integration.failures.instrumented_installation import (
    SECOND_CHUNK,
    build_notes,
    count_notes,
    encode_documents,
    get_remarks,
    get_started_job,
    list_note_ids,
    post_remark,
    start_import,
    wait_for_result,
    wait_until_idle,
)
from tests.support.processes import build_cli_command, run_process, wait_until


@contextmanager
def mount_small_disk(directory):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", directory], check=True, capture_output=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


def can_mount():
    try:
        with tempfile.TemporaryDirectory() as directory, mount_small_disk(directory):
            return True
    except OSError, subprocess.CalledProcessError:
        return False


@contextmanager
def fill_disk(home, processes):
    assert os.path.ismount(home)  # never the machine's own disk
    with (home / "filler").open("wb", buffering=0) as filler, pytest.raises(OSError, check=is_disk_full_error):
        filler.writelines(bytes(4096) for _ in range(2**14))
    yield
    (home / "filler").unlink()


def is_disk_full_error(error):
    return error.errno == errno.ENOSPC


@contextmanager
def limit_file_size(home, processes):
    """Make every file write of `processes` fail, which needs no privilege."""
    limits = psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
    for process in processes:
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    yield
    for process in processes:
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("block_writes", [limit_file_size, fill_disk] if can_mount() else [limit_file_size])
def test_a_full_disk_is_reported_loses_no_data_and_needs_no_restart(block_writes, copy_installation, tmp_path):
    (home := tmp_path / "home").mkdir()
    with ExitStack() as stack:
        if block_writes is fill_disk:
            stack.enter_context(mount_small_disk(home))
        installation, api = copy_installation(home)
        worker = stack.enter_context(
            run_process(build_cli_command("worker"), installation.env, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(worker.kill)  # its pipe cannot be closed while it is being read
        log = []
        threading.Thread(target=lambda: [log.append(line) for line in worker.stderr], daemon=True).start()
        server = stack.enter_context(installation.run_server(workers=0))
        note_id = list_note_ids(api)[0]
        assert post_remark(api, note_id, saved := "before").ok
        installation.breakpoint.set_condition("transfer.import_upload", *SECOND_CHUNK)
        job = get_started_job(start_import(api, build_notes(3000, "new")))
        installation.breakpoint.wait_until_hit()

        with block_writes(home, (worker, server)):
            installation.breakpoint.release()
            wait_until(lambda: any(f"Job {job['id']} failed" in line for line in log))
            for attempt in range(200):  # the write-ahead log may still have preallocated space
                if not (response := post_remark(api, note_id, text := f"{attempt} " + "x" * 900)).ok:
                    break
                saved = text
            upload = api.post("imports/", files={"files": ("more.jsonl", encode_documents(build_notes(40, "more")))})
            for refused in (response, upload):
                assert (refused.status_code, "disk is full" in refused.json()["detail"]) == (503, True)
            assert api.get("").json()["name"] == "ward"

        assert get_remarks(api, note_id) == [saved]
        assert post_remark(api, note_id, "after").ok
        if error := api.wait_for_job(job)["error"]:
            assert "disk" in error
            api.post(f"/jobs/{job['id']}/retry/").raise_for_status()
        assert wait_for_result(api, job)["counts"]["notes"] == 3000
        wait_until_idle(api)
        assert count_notes(api) == 3040
        wait_until(lambda: not installation.list_temp_files())
        assert worker.poll() is server.poll() is None
