"""Creates the WSGI application for gunicorn or waitress."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver

from clinreview.database_setup import apply_pending_migrations

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinreview.settings")
application = get_wsgi_application()
apply_pending_migrations()
connections.close_all()
get_resolver().check()  # import the views now, not during the first request
gc.freeze()  # exclude the imported objects from garbage collection, which would delay requests
