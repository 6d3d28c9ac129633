"""The real settings, with a breakpoint hook on every database connection."""

from django.db.backends.signals import connection_created
from django.dispatch import receiver

from clinreview.settings import *  # noqa: F403
from clinreview.settings import HOME
from tests.integration.failures.breakpoints import BreakpointHook


@receiver(connection_created)
def install_breakpoint_hook(connection, **signal):
    connection.execute_wrappers[:] = [BreakpointHook(HOME.parent)]
