"""The long-lived processes: web server, Celery worker and beat, and the supervisor that keeps them up."""
