"""The real settings with a temporary data directory. The test database is a file, so subprocesses can share it."""

import atexit
import os
import shutil
import tempfile

os.environ["CLINREVIEW_HOME"] = tempfile.mkdtemp(prefix="clinreview-test-")
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in the tests' thread
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["CELERY_BROKER_URL"] = ""
os.environ["CLINREVIEW_LOG_DETAILS"] = "1"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin on other tests' cores
os.environ.pop("CLINREVIEW_URL", None)
atexit.register(shutil.rmtree, os.environ["CLINREVIEW_HOME"], ignore_errors=True)

from clinreview.settings import *  # noqa: E402, F403
