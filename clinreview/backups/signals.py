"""Signals for the apps that keep caches outside the database."""

from django.dispatch import Signal

# A backup has been restored and migrated. The data directory may still hold caches of an earlier database.
backup_restored = Signal()
