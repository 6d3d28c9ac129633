"""Lexicon imports and commands for tests."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from tests.support.projects import finish_jobs

UMLS = {
    "MRCONSO.RRF": "C9000001|ENG|P|L1|PF|S1|Y|A1||||TOY|PT|X1|Zorb syndrome|0|N||\n",
    "MRSTY.RRF": "C9000001|T047|B2|Disease or Syndrome|AT1||\n",
}


def run_lexicon_command(*arguments):
    call_command("lexicon", *map(str, arguments), stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue()


def upload_files(client, files, project_name="ward"):
    """Import `files`, a mapping of names to texts, through the API. Return the job's result."""
    uploads = [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]
    job = client.post(f"/api/projects/{project_name}/lexicon/import/", {"file": uploads}, format="multipart").json()
    finish_jobs()
    return client.get(f"/api/jobs/{job['id']}/").json()["result"]
