"""Findings on what requests were for: dear models, idle requests, and the command behind some misses."""

import pytest

from cachelab.providers.tiers import CHEAPER
from tests.work import HAIKU, OPUS, SONNET, Work, beside, bill, found, load, subagent

REVIEW, EVERY, ACTIVITY = "model:review:subagent_type", "model:subagents", "model:/ship:activity"


@pytest.mark.parametrize(("dear", "cheaper"), CHEAPER.items())
def test_each_cheaper_model_has_lower_prices(dear, cheaper):
    history = load(Work(model=dear).use(times=2))
    assert history.requests["base_model"][0] == dear
    assert history.reprice(cheaper)["difference"].item() < 0


def test_a_types_saving_is_the_difference_of_two_whole_bills():
    history = load(subagent("review", agent="pi"))
    finding = found(history, REVIEW)
    assert finding.recoverable == pytest.approx(bill(subagent("review")) - bill(subagent("review", model=SONNET)))
    assert f"30 requests of subagents of the type review to {OPUS} cost" in finding.sentence
    assert (finding.setting, finding.listed, finding.effect) == (None, True, "changes_work")
    assert "neither the quality" in finding.assumes


def test_a_setting_that_moves_every_subagent_is_priced_on_every_one():
    history = load(subagent("review"), subagent("Explore", "b", 5, model=HAIKU, day=-1))
    after = bill(subagent("review", model=SONNET), subagent("Explore", "b", 5, model=SONNET))
    finding = found(history, EVERY)
    assert finding.recoverable == pytest.approx(history.requests["cost"].sum() - after)
    assert f'"CLAUDE_CODE_SUBAGENT_MODEL": "{SONNET}"' in finding.setting
    assert "The costliest type was review" in finding.sentence
    assert "all 35 that the setting reaches" in finding.sentence
    assert history.findings.filter(listed=True)["id"].to_list() == [finding.id]


@pytest.mark.parametrize(("cheap", "advised"), [(17, True), (22, False)])
def test_that_setting_must_keep_three_quarters_of_the_saving(cheap, advised):
    history = load(subagent("review"), subagent("Explore", "b", cheap, model=HAIKU, day=-1))
    assert (history.plan.height, found(history, REVIEW).listed) == (advised, not advised)


@pytest.mark.parametrize(
    ("options", "kind", "setting"),
    [
        ({"agent": "opencode", "version": "2.2.5"}, "general", '"agents": {"general": {"model": "anthropic/%s"}}'),
        ({"agent": "opencode", "version": "1.19.5"}, "explore", '"agent": {"explore": {"model": "anthropic/%s"}}'),
        ({"agent": "opencode", "version": "2.2.5"}, "own", None),
        ({"agent": "codex", "model": "gpt-5.5"}, "review", None),
        ({"model": "us.anthropic.claude-opus-5"}, "review", None),
    ],
)
def test_a_model_is_set_only_where_the_setting_is_sure_to_hold(options, kind, setting):
    findings = load(subagent(kind, **options)).findings.filter(topic="model", listed=True)
    assert findings["setting"].to_list() == [setting and setting % SONNET]


def test_a_subagent_that_forks_loses_its_parents_cache_on_another_model():
    def fork(model, cached):
        work = subagent("worker", times=0, agent="codex", model=model)
        work.cached = {model: cached}
        return work.use(times=30)

    before = fork("gpt-5.5", 19_000)
    finding = found(load(before), EVERY)
    assert finding.recoverable == pytest.approx(bill(before) - bill(fork("gpt-5.6-terra", 0)), rel=0.06)
    assert finding.recoverable < bill(before) - bill(fork("gpt-5.6-terra", 19_000))
    assert "1 request that would have lost the cache" in finding.evidence


@pytest.mark.parametrize(("share", "times", "reported"), [(0.0501, 20, True), (0.0499, 20, False), (0.5, 19, False)])
def test_a_type_must_be_a_twentieth_of_the_bill_over_twenty_requests(share, times, reported):
    work = subagent("review", times=times)
    assert bool(found(beside([work], bill(work), share), REVIEW)) == reported


@pytest.mark.parametrize(("day", "advised"), [(-1, True), (1, False)])
def test_a_type_that_has_moved_is_left_alone(day, advised):
    assert bool(found(load(subagent("review"), subagent("review", "b", model=SONNET, day=day)), REVIEW)) == advised


@pytest.mark.parametrize(("first", "advised"), [(190_000, True), (199_000, False)])
def test_a_model_without_room_for_a_prompt_is_not_advised(first, advised):
    assert bool(found(load(subagent("review", model="claude-opus-4-5", first=first)), REVIEW)) == advised


def shipping(times, model=OPUS, runs=1):
    work = Work().use(times=3)
    for _ in range(runs):
        work.use(times=times, activity="/ship", model=model).use(times=3)
    return work


def test_an_activity_pays_for_the_switch_to_its_model_and_back():
    history = load(shipping(80))
    finding = found(history, ACTIVITY)
    assert finding.recoverable == pytest.approx(bill(shipping(80)) - bill(shipping(80, SONNET)))
    assert "2 requests that would have lost the cache" in finding.evidence
    assert found(history.filter(activity="/ship"), ACTIVITY).recoverable == pytest.approx(finding.recoverable)


def test_a_short_activity_is_not_worth_its_switches():
    finding = found(load(shipping(4, runs=6)), ACTIVITY)
    assert bill(shipping(4, SONNET, runs=6)) > bill(shipping(4, runs=6))
    assert (finding.recoverable, finding.listed) == (0, False)


def test_moving_an_activity_to_its_conversations_model_ends_its_misses():
    def work(model):
        return Work(model=SONNET).use(times=20).use(times=20, activity="/ship", model=model).use(times=20)

    assert found(load(work(OPUS)), ACTIVITY).recoverable == pytest.approx(
        bill(work(OPUS)) - bill(work(SONNET)), rel=0.02
    )


def test_an_activity_whose_subagents_are_advised_on_asks_for_nothing_more():
    history = load(subagent("review", times=0).use(times=30, activity="/ship"))
    assert (found(history, EVERY).listed, found(history, ACTIVITY).listed) == (True, False)


def notified(times=20, starter="teammate", pause=0, answers=True):
    work = Work().use(times=3).respond()
    for _ in range(times):
        work.send("injected", "idle_notice", 100)
        if answers:
            work.respond(started_by=starter, pause=pause)
    return work.send("user", None, 100).respond(pause=0 if answers else times * pause)


@pytest.mark.parametrize("starter", ["teammate", "notification"])
def test_only_a_turn_without_a_call_is_a_mere_answer(starter):
    work = notified(starter=starter).send("injected", "task", 100).use(started_by=starter).respond(started_by=starter)
    finding = found(load(work), f"idle:{starter}")
    assert "20 requests that only answered" in finding.sentence
    assert (finding.listed, finding.effect) == (True, "changes_work")


@pytest.mark.parametrize("pause", [0, 1])
def test_answers_save_their_cost_less_the_miss_that_they_held_off(pause):
    before, after = notified(pause=pause), notified(pause=pause, answers=False)
    assert found(load(before), "idle:teammate").recoverable == pytest.approx(bill(before) - bill(after), rel=0.05)


@pytest.mark.parametrize(("breaks", "saves"), [(0, False), (5, True)])
def test_answers_that_only_keep_the_cache_warm_are_worth_ending_once_an_hour_is_advised(breaks, saves):
    work = Work().respond()
    for _ in range(10):
        work.respond(started_by="teammate", pause=3).respond(started_by="teammate", pause=3).respond()
    for _ in range(breaks):
        work.send("user", None, 100).respond(pause=20)
    history = load(work)
    finding = found(history, "idle:teammate")
    assert (history.plan.height, finding.listed, "kept the cache warm" in finding.action) == (saves, saves, not saves)


@pytest.mark.parametrize(("share", "times", "reported"), [(0.0501, 20, True), (0.0499, 20, False), (0.2, 19, False)])
def test_answers_must_be_a_twentieth_of_the_bill_over_twenty_requests(share, times, reported):
    work = notified(times)
    dollars = load(work).filter(started_by="teammate").requests["cost"].sum()
    assert bool(found(beside([work], dollars, share), "idle:teammate")) == reported


@pytest.mark.parametrize(("times", "reported"), [(20, True), (19, False)])
def test_a_poll_calls_nothing_else_and_the_first_of_a_row_is_needed(times, reported):
    work = Work().use(times=2).use("TaskOutput", times=times).respond("TaskOutput", "Read").respond()
    finding = found(load(work), "idle:polls")
    assert bool(finding) == reported
    if reported:
        once = Work().use(times=2).use("TaskOutput").respond("TaskOutput", "Read").respond()
        assert "20 requests that only called TaskOutput" in finding.sentence
        assert finding.recoverable == pytest.approx(bill(work) - bill(once), rel=0.05)


def committing(commits, by_hand=0, between=10):
    work = Work().use(times=between)
    for number in range(commits + by_hand):
        work.use(model=HAIKU, activity="/commit" if number < commits else None).use(times=between)
    return work


def test_the_command_behind_model_switches_is_named():
    history = load(committing(3))
    finding = found(history, "cause:model_changed")
    assert "6 misses followed a switch" in finding.sentence
    assert "6 came in or straight after /commit." in finding.sentence
    assert finding.action.startswith("If /commit names a model")
    assert "3 came in or straight after /commit" in found(history.filter(model=OPUS), "cause:model_changed").sentence


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"commits": 1}, False),
        ({"commits": 2}, True),
        ({"commits": 3, "by_hand": 2}, True),
        ({"commits": 3, "by_hand": 3}, False),
        ({"commits": 9, "between": 3}, True),
        ({"commits": 9, "between": 2}, False),
    ],
)
def test_a_command_must_have_most_of_the_misses_and_twice_its_share(options, named):
    assert ("/commit" in found(load(committing(**options)), "cause:model_changed").sentence) == named


def test_the_subagent_type_behind_some_misses_is_named():
    slow = subagent("tester", times=1).use(times=3, pause=10)
    finding = found(load(slow, Work().use(times=20)), "cause:expired")
    assert "3 came in subagents of the type tester." in finding.sentence


def test_an_anonymous_page_has_the_same_findings_without_their_names(tmp_path):
    main = committing(3).send("skill", "acme-deploy", 90_000).use("mcp__acme__query", 40_000, times=3)
    main.use(times=60, activity="/acme-ship")
    history = load(main, subagent("acme-review", times=60))
    real = history.findings
    assert {"acme-deploy", "mcp__acme__query", "/acme-ship", "acme-review"} <= set(real["subject"])
    hidden = history._of(history._selection.anonymous()).findings
    figures = ["topic", "dollars", "recoverable", "setting", "listed"]
    assert hidden.select(figures).rows() == [pytest.approx(row) for row in real.select(figures).rows()]
    assert "acme" not in history.save(tmp_path / "page.html", anonymous=True).read_text(encoding="utf-8")


def test_a_later_session_with_only_a_type_that_never_was_dear_shows_no_move():
    history = load(subagent("review"), subagent("Explore", "b", 5, model=HAIKU, day=1))
    assert "CLAUDE_CODE_SUBAGENT_MODEL" in found(history, EVERY).setting
