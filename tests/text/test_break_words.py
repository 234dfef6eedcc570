"""The words for breaks."""

from itertools import product
from typing import get_args

import pytest

from cachelab.model.vocabulary import Change, Level, Varying
from cachelab.text.break_list import Found, grouped, headline, paragraph
from cachelab.text.breaks import cure, happened


def test_every_break_has_one_sentence_of_each_kind():
    for level, change, varying in product(get_args(Level), get_args(Change), (None, *get_args(Varying))):
        for sentence in (say(f"{level}[0]", change, varying=varying) for say in (happened, cure)):
            assert (sentence[-1], sentence.count(".")) == (".", 1)


def lost(tokens, cost, estimated=False, site="app.py:1", part="system[0]"):
    return Found(site, part, "text_changed", tokens=tokens, cost=cost, estimated=estimated)


@pytest.mark.parametrize(
    ("breaks", "end"),
    [
        ([lost(None, None), lost(None, None)], "."),
        ([lost(5, None), lost(5, None)], " lost 10 tokens."),
        ([lost(5, 1.0), lost(5, None)], " lost 10 tokens and at least $1.00."),
        ([lost(5, 1.0), lost(5, 1.0, estimated=True)], " lost about 10 tokens and $2.00."),
        ([lost(5, 1.0), lost(None, None)], " lost 5 tokens and $1.00, not counting 1 whose loss is unknown."),
    ],
)
def test_a_partial_sum_never_poses_as_a_total(breaks, end):
    assert headline(breaks, 3) == f"2 breaks in 3 calls{end}"


def test_groups_go_by_line_and_kind_with_the_costliest_first():
    cheap = [lost(5, 1.0, part=f"messages[{index}]") for index in (1, 3)]
    others = [lost(50, 9.0), lost(None, None, site=None)]
    groups = grouped([*cheap, *others])
    assert groups == [others[:1], cheap, others[1:]]
    assert "2 breaks like this, in messages[1] and messages[3], lost 10 tokens" in paragraph(cheap, alone=False)
