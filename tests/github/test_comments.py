import pytest

from compas_ci.github.api import ApiError
from compas_ci.github.comments import put_comment
from compas_ci.report.text import code_block
from tests.github.hub import BOT, Fault
from tests.github.project import live_text

MARKER = "<!-- compas-ci: compas -->"
PERSON = {"login": "someone", "type": "User"}


def put(api, text="verdict", name="compas", **how):
    return put_comment(api, 1, name, text + "\n", "https://example.com/run", **how)


def test_a_second_verdict_replaces_the_first(api, hub):
    assert [put(api, "first"), put(api, "second")] == ["created", "updated"]
    (comment,) = hub.comments
    assert "second" in comment["body"] and "first" not in comment["body"]


def test_ours_is_found_behind_250_others(api, hub):
    for number in range(250):
        hub.comment(f"remark {number}", PERSON)
    hub.comment(f"{MARKER}\nold", BOT)
    assert put(api, "new") == "updated"
    assert len(hub.comments) == 251 and "new" in hub.comments[-1]["body"]
    assert hub.sent("GET") == 3


def test_a_marker_alone_or_an_author_alone_is_not_ours(api, hub):
    hub.comment(f"{MARKER}\nforged", PERSON)
    hub.comment(f"{MARKER}\nof a deleted account", None)
    hub.comment(f"Another action, quoting {MARKER}", BOT)
    assert [put(api), put(api, name="other"), put(api)] == ["created", "created", "updated"]
    assert hub.comments[0]["body"].endswith("forged")


@pytest.mark.parametrize("author", [{"login": "maintainer", "type": "User"}, {"login": "app[bot]", "type": "Bot"}])
def test_another_token_finds_its_own_comment(api, hub, monkeypatch, author):
    monkeypatch.setenv("COMPAS_OWN_TOKEN", "true")
    hub.author = author
    hub.comment(f"{MARKER}\nforged", PERSON)
    assert [put(api), put(api)] == ["created", "updated"]
    assert hub.comments[0]["body"].endswith("forged")


def test_none_is_created_unless_asked_but_an_old_one_is_updated(api, hub):
    assert [put(api, create=False), put(api), put(api, create=False)] == ["not needed", "created", "updated"]


def test_a_long_comment_is_cut_outside_its_quoting(api, hub):
    put(api, "\n\n".join([code_block("@octocat é𝄞\n```\n<img src=x>\n" * 300)] * 20))
    body = hub.comments[0]["body"]
    assert 50_000 < len(body.encode()) <= 65_536 and hub.sent("POST") == 1
    assert "did not fit" in live_text(body) and "@octocat" not in live_text(body)


def test_a_422_gets_a_short_comment(api, hub):
    hub.comment_limit = 3000
    assert put(api, "headline\n" + "row\n" * 2000) == "created"
    assert "headline" in hub.comments[0]["body"]


@pytest.mark.parametrize("status", [502, 0])
@pytest.mark.parametrize("arrived", [True, False])
def test_a_post_without_a_good_answer_makes_one_comment(api, hub, status, arrived):
    hub.faults.append(Fault("POST", status, takes_effect=arrived))
    put(api)
    assert len(hub.comments) == 1 and hub.sent("POST") == (1 if arrived else 2)


def test_reading_and_updating_are_retried(api, hub):
    put(api)
    hub.faults += [Fault("GET", 503, times=2), Fault("PATCH", 502)]
    assert put(api, "new") == "updated" and "new" in hub.comments[0]["body"]


def test_a_comment_deleted_meanwhile_is_written_again(api, hub):
    put(api)
    hub.faults.append(Fault("PATCH", 404))
    assert put(api) == "created"


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        (Fault("POST", 403, {"retry-after": "7", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1030"}), 7),
        (Fault("GET", 403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1030"}), 31),
        (Fault("POST", 403, message="You have exceeded a secondary rate limit."), 60),
        (Fault("GET", 429), 60),
    ],
)
def test_rate_limits_are_obeyed(api, hub, waits, monkeypatch, fault, wait):
    monkeypatch.setattr("compas_ci.github.api.time", lambda: 1000)
    hub.faults.append(fault)
    assert put(api) == "created" and waits == [wait]


@pytest.mark.parametrize("after", ["3600", "0"])
def test_a_lasting_rate_limit_is_given_up_on(api, hub, waits, after):
    hub.faults.append(Fault("GET", 429, {"retry-after": after}, times=100))
    with pytest.raises(ApiError, match="rate limit"):
        put(api)
    assert sum(waits) == 0


def test_a_plain_403_is_not_retried(api, hub, waits):
    hub.faults.append(Fault("POST", 403, {"x-ratelimit-remaining": "900", "x-ratelimit-reset": "1"}))
    with pytest.raises(ApiError, match="403"):
        put(api)
    assert not waits
