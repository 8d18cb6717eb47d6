import pytest

from memories.rules.identity import identity_of
from memories.rules.values import same_value
from memories.rules.words.numbers import in_digits


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("64", "sixty-four"),
        ("Twenty-five percent", "25%"),
        ("Paris", "paris"),
        ("the `main` branch", "Main branch"),
        ('"New York"', "**new york**"),
        ("100 MB", "100MB"),
        ("1,500", "1500"),
    ],
)
def test_two_spellings_are_one_value(a, b):
    assert same_value(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("`,`", "`;`"),
        ("`*.log`", "`!*.log`"),
        ("*.log", ".log"),
        ("0 3 * * *", "0 * 3 * *"),
        ("`cd ..`", "`cd .`"),
        ("userId", "userID"),
        ("`Config`", "`config`"),
        ("100 Mb", "100 MB"),
        ("5 Mm", "5 mm"),
        ("US", "us"),
        ("A-", "A"),
        ("(500)", "500"),
        ("10²", "102"),
    ],
)
def test_a_symbol_or_the_case_of_code_or_a_unit_makes_another_value(a, b):
    assert not same_value(a, b)


@pytest.mark.parametrize(
    ("spelt", "digits"),
    [
        ("between one hundred and two hundred", "between 100 and 200"),
        ("between 2 million and three million", "between 2000000 and 3000000"),
        ("between five hundred thousand and two million", "between 500000 and 2000000"),
        ("between one hundred and fifty and two hundred", "between 150 and 200"),
        ("two hundred and five", "205"),
        ("two hundred and fifty thousand", "250000"),
        ("one million and two hundred thousand", "1200000"),
        ("one hundred and one thousand two hundred", "101200"),
    ],
)
def test_and_joins_the_parts_of_a_number_but_not_the_ends_of_a_range(spelt, digits):
    assert in_digits(spelt) == digits


def test_two_ranges_with_the_same_sum_are_two_values():
    assert not same_value("between one million and four million", "between two million and three million")


def test_a_password_is_read_letter_by_letter():
    assert not same_value("Sunflower", "sunflower", "the wifi password is")
    assert not same_value("sunflower!", "sunflower", "the wifi password is")
    assert same_value("Sunflower", "sunflower", "her favourite flower is")


@pytest.mark.parametrize(
    ("a", "b", "is_same"),
    [
        ("The kiln  is\n   hot.", "The kiln is hot.", True),
        ("if a:\r\n    b()  \r\n", "if a:\n    b()", True),
        ("a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2", False),
        ("a:\n  b: 1", "a:\nb: 1", False),
        ("for x in y:\n    f(x)\n    g()", "for x in y:\n    f(x)\ng()", False),
        ("- fruit\n  - pear", "- fruit\n- pear", False),
        ("```\nls\n-a\n```", "```\nls -a\n```", False),
        ("Indent with `  `.", "Indent with `    `.", False),
    ],
)
def test_white_space_folds_in_prose_and_counts_in_code(a, b, is_same):
    assert (identity_of(a) == identity_of(b)) == is_same
