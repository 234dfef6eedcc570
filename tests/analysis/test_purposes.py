"""Which turn a subagent works for."""

from tests.analysis.test_pieces import Talk
from tests.logs import PRICES, of_logs


def subagent(name, parent, **own):
    """Begin half a second after the parent's latest entry."""
    talk = Talk(name)
    talk.log.subagent, talk.log.parent_session, talk.time = True, parent.log.session_id, parent.time + 500
    talk.respond(len(name) * 100, **own)
    return talk


def purposes(*talks):
    found = of_logs([talk.log for talk in talks], PRICES).requests.filter(role="subagent")
    return {name: tuple(rest) for name, *rest in found["session_id", "activity", "git_branch"].rows()}


def test_subagents_and_theirs_keep_the_turn_that_started_them():
    main = Talk()
    main.respond(1000, activity="/plan", git_branch="old")
    main.add("user")
    main.respond(2000, activity="/review", git_branch="main")
    child = subagent("child", main, activity="pdf", git_branch="worktree")
    main.add("user")
    main.respond(3000, git_branch="next")
    child.time = main.time
    child.respond(4000)
    grandchild = subagent("grandchild", child)
    assert purposes(main, child, grandchild) == dict.fromkeys(("child", "grandchild"), ("/review", "main"))


def test_a_subagent_that_a_message_starts_is_not_of_the_turn_before():
    main = Talk()
    main.respond(1000, activity="/plan", git_branch="old")
    main.add("user")
    child = subagent("child", main, git_branch="own")
    assert purposes(main, child) == {"child": (None, "own")}
    main.time += 5000
    main.respond(2000, activity="/review", git_branch="main")
    assert purposes(main, child) == {"child": ("/review", "main")}


def test_a_fork_inherits_nothing():
    main = Talk()
    main.respond(1000, activity="/plan")
    fork, child = subagent("fork", main), subagent("child", main)
    fork.log.subagent = False
    history = of_logs([main.log, fork.log, child.log], PRICES)
    assert dict(history.requests["session_id", "activity"].rows()) == {"s": "/plan", "fork": None, "child": "/plan"}


def test_sessions_that_name_each_other_as_parents_keep_their_own():
    one = subagent("one", Talk("other"), activity="a")
    other = subagent("other", one, activity="b")
    assert purposes(one, other) == {"one": ("a", None), "other": ("b", None)}
