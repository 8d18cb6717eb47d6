"""Column types. These are read and written in SQL, so they need no NumPy or search machinery at start-up."""

from typing import Any

from django.db import models


class Digest(models.BinaryField):
    """A 16-byte hash."""


class TermsField(models.TextField):
    def db_type(self, connection: Any) -> str:
        return "tsvector"


class VectorField(models.TextField):
    """A pgvector column without a fixed dimension, since the embedding model can be changed."""

    def db_type(self, connection: Any) -> str:
        return "vector"
