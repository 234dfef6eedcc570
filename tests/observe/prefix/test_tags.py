import pytest

from cachelab.observe.prefix.tags import tagged_blocks

OPEN, CLOSE = "<project_instructions>", "</project_instructions>"


@pytest.mark.parametrize("attributes", ["", " ", ' path="a/b"', "\ta", "\na", "\ra"])
def test_one_well_formed_block_is_found(attributes):
    block, skills = f"<project_instructions{attributes}>a > b{CLOSE}", "<available_skills></available_skills>"
    assert tagged_blocks(f"x{block}y{skills}z") == {"project_instructions": block, "available_skills": skills}


@pytest.mark.parametrize(
    "text",
    [
        OPEN,
        CLOSE,
        CLOSE + OPEN,
        CLOSE + OPEN + CLOSE,
        OPEN + CLOSE + CLOSE,
        OPEN + CLOSE + OPEN,
        OPEN + OPEN + CLOSE + CLOSE,
        OPEN + CLOSE + OPEN + CLOSE,
        OPEN + CLOSE[:-1],
        OPEN + "</project_instructions >",
        f"<project_instructions a{CLOSE}",
        f"<project_instructions a <b>{CLOSE}",
        f"<project_instructions />{CLOSE}",
        *(f"<project_instructions{suffix}>{CLOSE}" for suffix in (".a", ":a", "é", "s", "-a", "\f", "\u00a0")),
        "<available_skills a></available_skills>",
        pytest.param("<project_instructions " * 100_000 + CLOSE, id="many opens"),
    ],
)
def test_anything_else_stays_unidentified(text):
    assert tagged_blocks(text) == {}
