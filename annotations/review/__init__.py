"""The findings inbox, bulk fixes, the consistency table and error estimates."""
