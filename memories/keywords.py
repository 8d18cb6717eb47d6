"""Keyword ranking: the share of a query's weight that a memory holds, with rare terms weighing more."""

import math
from uuid import UUID

from django.db.models import BooleanField, FloatField, QuerySet
from django.db.models.expressions import RawSQL

from memories import bulk
from memories.models import Memory
from memories.terms import query_terms

# Counting stops here: beyond it a term is simply common, and the count would cost more than it tells.
COUNT_CAP = 500
MIN_COVERAGE = 0.2
# The part of the score that prefers a memory which says little besides the query.
FOCUS = 0.1
# A term that no memory holds counts for less, since it is often just another way to ask.
UNKNOWN_TERM_WEIGHT = 0.5


class Keywords:
    def __init__(self, query: str, workspace: str | None, prefix: bool = False) -> None:
        """With `prefix`, the last word may be unfinished."""
        terms = [f"'{term}'" for term in query_terms(query)]
        if prefix and terms and not query[-1].isspace():
            terms[-1] += ":*"
        counts, size = _frequencies(terms, workspace) if terms else ([], 0)
        weights = [
            math.log(1 + (size + 1) / (max(count, 1) + 0.5)) * (1 if count else UNKNOWN_TERM_WEIGHT)
            for count in counts
        ]
        self.shares = {
            term: weight / sum(weights)
            for term, weight, count in zip(terms, weights, counts, strict=True)
            if count
        }
        self.all_common = all(count >= COUNT_CAP for count in counts if count)

    def score(self) -> RawSQL:
        """From 0 to 1, for a query that is joined to the lookup table."""
        if not self.shares:
            return RawSQL("0::float", [], FloatField())
        held = " + ".join(["(terms @@ %s::tsquery)::int * %s::float"] * len(self.shares))
        size = len(self.shares)
        focus = f"({1 - FOCUS} + {FOCUS}::float * {size} / greatest(length(terms), {size}))"
        return RawSQL(
            f"({held}) * {focus}", [part for pair in self.shares.items() for part in pair], FloatField()
        )

    def best(self, among: QuerySet[Memory], most: int | None) -> list[UUID]:
        """The memories that hold enough of the query, best first."""
        if self.all_common and len(self.shares) > 1 and most:
            found = self._matching(" & ".join(self.shares), among, most)
            if len(found) == most:
                return found
        essential = sorted(self.shares, key=self.shares.__getitem__)
        # A memory that holds only the lightest terms cannot reach the floor, so those need no lookup.
        spare = MIN_COVERAGE
        while essential and self.shares[essential[0]] < spare:
            spare -= self.shares[essential.pop(0)]
        return self._matching(" | ".join(essential), among, most) if essential else []

    def _matching(self, tsquery: str, among: QuerySet[Memory], most: int | None) -> list[UUID]:
        matches = RawSQL("terms @@ %s::tsquery", [tsquery], BooleanField())
        ranked = among.filter(matches, lookup__isnull=False).order_by(self.score().desc(), "-id")
        return list(ranked.values_list("id", flat=True)[:most])


def _frequencies(terms: list[str], workspace: str | None) -> tuple[list[int], int]:
    """How many memories hold each term, and how many there are. Other workspaces leave no trace in scores."""
    scope = "(%(workspace)s::text IS NULL OR workspace = %(workspace)s)"
    rows = bulk.fetch(
        f"""
        SELECT
            (SELECT count(*) FROM (SELECT FROM memories_lookup WHERE terms @@ term AND {scope} LIMIT %(cap)s) t),
            (SELECT count(*) FROM (SELECT FROM memories_memory WHERE {scope} LIMIT %(cap)s * 4) m)
        FROM unnest(%(terms)s::text[]::tsquery[]) term
        """,
        {"terms": terms, "workspace": workspace, "cap": COUNT_CAP},
    )
    return [count for count, _ in rows], rows[0][1]
