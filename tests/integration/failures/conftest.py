import shutil

import pytest

from tests.integration.failures.instrumented_installation import InstrumentedInstallation, build_notes
from tests.support.installation import Client


@pytest.fixture(scope="session")
def copy_installation(tmp_path_factory):
    """Return a function that copies an SQLite installation with 40 notes and a manager, which is faster than setup."""
    template = InstrumentedInstallation(tmp_path_factory.mktemp("first") / "home")
    token = template.load(build_notes(40)).token

    def copy_to(home):
        shutil.copytree(template.home, home, dirs_exist_ok=True)
        installation = InstrumentedInstallation(home)
        return installation, Client(installation.port, token, "ward")

    return copy_to
