import pytest

from cachelab.text.slips import is_slip


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("cli3", "cli-3"),
        ("CLI_3 ", "cli-3"),
        ("claude-opus-4.6", "claude-opus-4-6"),
        ("gtp-5.4", "gpt-5.4"),
        ("hsop", "shop"),
        ("shp", "shop"),
        ("shops", "shop"),
        ("tezts", "tests"),
        ("bücker", "bücher"),
    ],
)
def test_case_punctuation_and_one_wrong_letter_are_slips(typed, name):
    assert is_slip(typed, name)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("cli-4", "cli-3"),
        ("cli", "cli-3"),
        ("2.1.12", "2.11.2"),
        ("io", "oi"),
        ("ap", "app"),
        ("mark", "mary"),
        ("xhigh", "high"),
        ("Explore", "explorer"),
        ("review", "reviewer"),
        ("gti-snyc", "git-sync"),
        ("branch-9fdeac", "branch-9fdeab"),
        ("gpt-5.4", "gpt-5.4-mini"),
        ("", "/"),
    ],
)
def test_other_numbers_short_words_and_two_changes_make_another_name(typed, name):
    assert not is_slip(typed, name)
    assert not is_slip(name, typed)
