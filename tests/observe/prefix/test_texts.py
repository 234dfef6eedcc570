import pytest

from cachelab.observe.prefix.texts import contrast


def between(old, new):
    return contrast(("old", "new"), f"Some rules. {old} More rules.", f"Some rules. {new} More rules.")


@pytest.mark.parametrize(
    ("old", "new", "varying"),
    [
        ("09:00", "09:01", "time"),
        ("9:59 AM", "10:00 AM", "time"),
        ("2026-03-01T09:00:00.123456+00:00", "2026-03-01T09:00:00.123999+00:00", "time"),
        ("2026-03-01T23:59:59Z", "2026-03-02T00:00:01Z", "time"),
        ("2026-03-01 09:00:00", "2026-03-01 09:00:01", "time"),
        ("Sun Mar  1 09:00:00 2026", "Sun Mar  1 09:00:07 2026", "time"),
        ("1772355600.25", "1772355600.251", "time"),
        ("ts=1772355600123456789", "ts=1772355600123456790", "time"),
        ("2026-03-01", "2026-03-02", "date"),
        ("3/9/2026", "3/10/2026", "date"),
        ("01.03.2026", "02.03.2026", "date"),
        ("Sunday, March 1, 2026", "Monday, March 2, 2026", "date"),
        ("31 May 2026", "1 June 2026", "date"),
        ("March 2026", "April 2026", "date"),
        ("0b9e1c52-7f3a-4d1e-9a55-3c1f0e2d4b6a", "fd1e1c52-7f3a-4d1e-9a55-3c1f0e2d4b6a", "id"),
        ("0b9e1c527f3a4d1e9a553c1f0e2d4b6a", "fd1e1c527f3a4d1e9a553c1f0e2d4b6a", "id"),
        ("req_011CTx9aB7kLmN3pQr5sTu7v", "req_011CTy2aB7kLmN3pQr5sTu7v", "id"),
        ("user_id: 1234", "user_id: 1299", "id"),
        ("Take 5 steps.", "Take 6 steps.", None),
        ("version 1.2.3", "version 1.2.4", None),
        ("A ratio of 3:1", "A ratio of 3:2", None),
        ("You may 3", "You may 4", None),
        ("a valid 1", "a valid 2", None),
        ("At 9:00 we open.", "At 9:00, we open.", None),
        ("At 9:00 we open.", "At 9:00 we close.", None),
        ("At 9:00", "At noon", None),
    ],
)
def test_a_difference_in_a_time_date_or_id_says_so(old, new, varying):
    assert between(old, new).varying == varying


@pytest.mark.parametrize(
    ("old", "new", "offset"), [("", "a", 0), ("ab", "abc", 2), ("abc", "ab", 2), ("aXc", "aYc", 1)]
)
def test_the_offset_is_the_first_character_that_differs(old, new, offset):
    assert contrast(("old", "new"), old, new).offset == offset


def test_only_the_same_json_is_reordered():
    found = [contrast(("old", "new"), '{"a":1,"b":2}', new).reordered for new in ('{"b":2,"a":1}', '{"b":1,"a":2}')]
    assert found == [True, False]
