"""Pauses a real process at an exact point: just after a given SQL statement, inside a given function."""

import json
import os
import time
import traceback
from contextlib import suppress

import psutil

from tests.support.processes import wait_until


class SqlBreakpoint:
    """The test's side of a breakpoint. It triggers once, and pauses its process until that is killed or released."""

    def __init__(self, directory):
        self.condition_path = directory / "breakpoint-condition"
        self.staging_path = directory / "breakpoint-staging"
        self.paused_pid_path = directory / "breakpoint-paused-pid"

    def set_condition(self, function, sql, hit_number=1):
        """Pause the process that runs a statement containing `sql` inside `function` for the `hit_number`th time."""
        self.release()
        self.staging_path.write_text(json.dumps([function, sql, hit_number]))
        self.staging_path.replace(self.condition_path)

    def wait_until_hit(self, should_abort=lambda: False):
        """Wait until a process is paused, and return it. Fail if `should_abort` returns true first."""
        wait_until(lambda: self._read_paused_pid() or should_abort())
        assert self._read_paused_pid(), f"No process reached the breakpoint {self.condition_path.read_text()}"
        return psutil.Process(int(self._read_paused_pid()))

    def release(self):
        for path in (self.condition_path, self.paused_pid_path):
            path.unlink(missing_ok=True)

    def _read_paused_pid(self):
        return self.paused_pid_path.exists() and self.paused_pid_path.read_text()


class BreakpointHook(SqlBreakpoint):
    """The tested process's side of a breakpoint: a wrapper around its SQL statements."""

    match_count = 0

    def __call__(self, execute, sql, *arguments):
        result = execute(sql, *arguments)
        with suppress(FileNotFoundError):
            function, sql_fragment, hit_number = json.loads(self.condition_path.read_text())
            if sql_fragment in sql.replace('"', "") and function in _list_callers():
                self.match_count += 1
                if self.match_count >= hit_number:
                    self.match_count = 0
                    self._pause_process()
        return result

    def _pause_process(self):
        self.condition_path.replace(self.staging_path)
        self.paused_pid_path.write_text(str(os.getpid()))
        while self._read_paused_pid() == str(os.getpid()):
            time.sleep(0.02)


def _list_callers():
    """Return the dotted path of each function on the stack, and the job name of those that are jobs."""
    from clinreview.jobs.registry import list_job_definitions  # the settings import this module

    frames = [frame for frame, _ in traceback.walk_stack(None)]
    paths = {f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" for frame in frames}
    codes = {frame.f_code for frame in frames}
    return paths | {job.name for job in list_job_definitions() if job.function.__code__ in codes}
