"""The web application: pages, admin and HTTP API."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memweb.settings")
application = get_wsgi_application()
