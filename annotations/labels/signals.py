"""Notifications for the apps above this one."""

from django.dispatch import Signal

# A user of the vector file `key` of `project` no longer needs it. The file stays on disk while an experiment does.
vector_file_released = Signal()
