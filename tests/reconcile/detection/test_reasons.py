import pytest

from reconcile.detection.reasons import explain
from reconcile.detection.statements import Statement


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("[secret 1]", "[secret 2]", "They give different secrets."),
        ("Tr0ub4dor77", "Corr3ctHorse", "They give different secrets."),
        ("[secret 1]", "lost", "One says “secret” where the other says “lost”."),
        ("Tr0ub4dor77", "lost", "One says “secret” where the other says “lost”."),
        ("[secret 1] until May", "[secret 1] until June", "One says “May” where the other says “June”."),
    ],
)
def test_a_reason_quotes_neither_a_secret_nor_the_number_of_its_mask(first, second, reason):
    sentences = (Statement(f"The admin password is {value}.").sentence(0) for value in (first, second))
    assert explain(*sentences) == reason
