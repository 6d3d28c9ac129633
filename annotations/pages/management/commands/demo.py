"""The `demo` command, which serves the demo project."""

from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from annotations.pages.demo.loading import load_demo, load_medication_study
from clinreview.accounts.credentials import ensure_user, issue_sign_in_link
from clinreview.jobs.management.commands import serve


class Command(serve.Command):
    help = "Serve two sample projects of invented notes, and print a one-time sign-in link."

    def handle(self, **options: Any) -> None:
        self.user, _ = ensure_user("demo")
        self.stderr.write("Preparing the sample projects.", style_func=str)
        self.study = load_medication_study(self.user)  # first, so that its short job is not queued behind training
        self.project = load_demo(self.user)
        super().handle(**options)

    def print_url(self, address: str) -> None:
        inbox = urlencode({"next": reverse("inbox", args=[self.project.name]), "auto": 1}, safe="/")
        self.stdout.write(f"Sign in with this one-time link:\n{issue_sign_in_link(self.user, address)}?{inbox}")
        self.stdout.flush()
        self.stderr.write(
            f"For a medication study, open the project {self.study} and its Mention table.", style_func=str
        )
