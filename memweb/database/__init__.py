"""A Django backend that starts the embedded PostgreSQL when it is needed, and the schema check."""
