"""Runs background jobs. Job state is stored in the database, and a Celery message holds only the job ID."""
