"""Defines the signals that ask apps to clean up. A receiver may run at any time, and in several processes at once."""

from django.dispatch import Signal

# Roll back the partial work of a killed process. Sent every second and before each command, so it must be cheap.
recovery_requested = Signal()

# Delete expired and orphaned data. Sent by each worker at startup, and then every ten minutes.
cleanup_requested = Signal()
