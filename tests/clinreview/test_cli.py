"""Tests the `clinreview` command."""

from tests.support.installation import Installation


def test_the_usage_lists_clinreview_commands_but_not_django_commands(tmp_path):
    output = Installation(tmp_path / "home").run()
    command_names = {line.split()[0] for line in output.splitlines() if line.startswith("  ")}
    assert {"demo", "import", "lexicon", "restore", "serve", "user", "validate"} <= command_names
    assert not command_names & {"createsuperuser", "flush", "runserver"}
