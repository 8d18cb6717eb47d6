"""Which sentences under two subjects' headings are one form, filled in twice."""

import pytest

from reconcile.detection.places import may_clash
from reconcile.detection.statements import Statement


@pytest.mark.parametrize(
    ("other", "is_compared"),
    [
        ("The nightly backup job keeps old snapshots for 90 days", False),
        ("Old snapshots from each nightly backup job expire after 90 hours", True),
    ],
)
def test_long_sentences_are_one_form_only_with_their_words_in_the_same_places(other, is_compared):
    a = Statement("The nightly backup job keeps old snapshots for 30 days", ("Staging",)).sentence(0)
    assert may_clash(a, Statement(other, ("Production",)).sentence(0)) == is_compared
