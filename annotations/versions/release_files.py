"""Locates the archives of exported versions."""

from pathlib import Path

from annotations.corpus.models import Project


def get_release_path(project: Project, job_id: int) -> Path:
    """Return the path of the archive that export job `job_id` writes in `project`."""
    return project.directory / "releases" / f"{job_id}.zip"


def count_releases(project: Project) -> int:
    return len(list(project.directory.glob("releases/*.zip")))
