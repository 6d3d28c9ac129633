"""Settings for a server or worker process that also runs the jobs in `tests.support.jobs`."""

from clinreview.settings import *  # noqa: F403
from clinreview.settings import INSTALLED_APPS

INSTALLED_APPS += ["tests.support"]
