"""Announces changes to credentials. `annotations.corpus` records them in the audit trail."""

from django.dispatch import Signal

# A password or an API token has changed. Sent with `account`, `actor` (None for a command), `action` and `detail`.
credentials_changed = Signal()
