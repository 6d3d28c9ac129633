"""Defines the events that higher apps receive. Each is sent with `project`, and a `user` that is None for a command."""

from django.dispatch import Signal

# An import has finished. Also sends `layers`, the names of the layers that it wrote, and `in_command`.
notes_imported = Signal()

# Notes are about to be deleted. Also sends `notes`, a queryset. Receivers delete the files that may quote them.
deleting_notes = Signal()

# A user is asked to confirm a deletion. Also sends `notes`, a queryset. Each receiver returns a list of sentences that
# describe what else would be deleted, and what would still contain the notes' text.
previewing_deletion = Signal()

# A user has marked a note done. Also sends `note_id` and `layer`.
note_finished = Signal()

# The schema has changed in any way. Sent in the transaction, after the layers and `project.schema` are up to date, and
# with no `user`. Also sends `mapping`, the `LabelMapping` of this change (empty if no name changed), its `steps`, and
# `previous`, the schema before it. The project is locked, so receivers must be fast.
schema_changed = Signal()
