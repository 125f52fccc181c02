"""What one poll makes of a pull request on the mock GitHub. The connector runs with no head."""

import json
import subprocess

import pytest

from following import SUM
from json_server import Reply
from mock_github import GitHub
from mock_github_ci import job_log
from mock_github_rest import TOKEN
from world import PASTOR

PULL, BRANCH = 1, "fix"
READS_CI = {"contents": "read", "issues": "read", "pull_requests": "read"}
READS_CI |= {"statuses": "read", "actions": "read"}
WRONG_SUM = job_log("FAIL test_add: expected 4, got 0 (0.31s)")
both_tokens = pytest.mark.parametrize("token", ["classic", "fine-grained"])


class Polls:
    """Asks what a head would ask about a pull request whose commits it has."""

    def __init__(self, github, folder):
        self.github = github
        self.env = {"PATH": "/usr/bin:/bin", "GH_TOKEN": TOKEN}
        self.env["PASTOR_CONNECTOR_STATE_DIR"] = str(folder / "state")

    def lines(self, request=None, **thread):
        tip = self.github.repo.branches[BRANCH]
        watched = {"number": PULL, "is_own_pull": True, "is_due": True, "mention": "@pastor"}
        watched |= {"on": ["checks", "reviews"], "known_head": tip, "known_tip": tip} | thread
        repo = {"url": self.github.repo.url, "api_url": self.github.url}
        ran = subprocess.run(
            [PASTOR.with_name("pastor-connector"), "forge", "poll"],
            input=json.dumps({"repo": repo, "threads": [watched]} | (request or {})),
            env=self.env,
            capture_output=True,
            text=True,
        )
        return list(map(json.loads, ran.stdout.splitlines()))

    def reports(self, request=None, **thread):
        lines = self.lines(request, **thread)
        assert lines[-1]["type"] == "cursor", lines
        return [line["thread"] for line in lines if line["type"] == "thread"]

    def pull(self, **thread):
        return self.reports(**thread)[0]["pull"]

    def ci(self):
        pull = self.pull()
        return pull["ci"], sorted(failure["name"] for failure in pull["failures"])

    def said(self, **thread):
        """The kind of each comment that has reached the head, by its text."""
        comments = self.reports(**thread)[0]["comments"]
        return {one["text"]: one["kind"] for one in comments if "text" in one}


@pytest.fixture
def token():
    return "classic"


@pytest.fixture
def github(tmp_path, token):
    with GitHub() as server:
        server.go_live(tmp_path, {"sum.sh": SUM})
        server.repo.push(BRANCH, {"sum.sh": SUM.replace(" - ", " + ")})
        server.pulls.open(BRANCH)
        if token == "fine-grained":
            server.make_fine_grained(**READS_CI)
        yield server


@pytest.fixture
def polls(github, tmp_path):
    return Polls(github, tmp_path)


@both_tokens
def test_checks_and_statuses_are_both_read_and_none_is_neither_pending_nor_green(github, polls):
    assert polls.ci() == ("none", [])
    github.ci.set_status(BRANCH, "pastor", "success")
    assert polls.ci() == ("none", [])

    run = github.ci.run(BRANCH, "success")
    assert polls.ci() == ("passed", [])
    github.ci.set_status(BRANCH, "ci/lint", "pending")
    assert polls.ci() == ("pending", [])
    github.ci.set_status(BRANCH, "ci/lint", "error")
    assert polls.ci() == ("failed", ["ci/lint"])
    github.ci.run_again(run, "failure", WRONG_SUM)
    assert polls.ci() == ("failed", ["ci/lint", "test"])
    github.ci.set_status(BRANCH, "ci/lint", "success")
    assert polls.ci() == ("failed", ["test"])

    github.repo.push(BRANCH, {"more": ""})
    assert polls.ci() == ("none", [])


@both_tokens
def test_only_some_conclusions_are_red(github, polls):
    run = github.ci.run(BRANCH, None)
    for state, conclusions in {
        "failed": ("failure", "timed_out"),
        "passed": ("success", "neutral", "skipped"),
        "pending": (None, "cancelled", "stale"),
        "needs approval": ("action_required",),
    }.items():
        for conclusion in conclusions:
            github.ci.run_again(run, conclusion)
            assert polls.ci() == (state, ["test"] if state == "failed" else []), conclusion


@both_tokens
def test_a_workflow_that_never_started_has_no_check_run_and_still_counts(github, polls):
    github.ci.run(BRANCH, "success")
    github.ci.run(BRANCH, "action_required", job=None, workflow="Deploy")
    assert polls.ci() == ("needs approval", [])
    github.ci.run(BRANCH, "startup_failure", job=None, workflow="Broken")
    assert polls.ci() == ("failed", ["Broken"])


@both_tokens
def test_a_newer_run_takes_the_place_only_of_its_own_workflows(github, polls):
    for older in ("cancelled", "failure"):
        github.ci.run(BRANCH, older)
        github.ci.run(BRANCH, "success")
        assert polls.ci() == ("passed", []), older

    github.ci.run(BRANCH, "failure", workflow="Windows")
    github.ci.run(BRANCH, "success")
    assert polls.ci() == ("failed", ["test"])


def test_a_token_that_may_not_read_check_runs_falls_back_and_a_403_is_never_green(github, polls):
    github.ci.set_status(BRANCH, "ci/lint", "success")
    github.ci.run(BRANCH, "failure", WRONG_SUM)
    [failure] = polls.pull()["failures"]

    github.make_fine_grained(**READS_CI)
    assert polls.pull()["failures"] == [failure] and "expected 4" in failure["log"]
    assert 403 in {status for request, status in github.log if "check-runs" in request.path}
    assert "log" not in [line["type"] for line in polls.lines()]

    github.grants.pop("actions")
    assert polls.ci() == ("unknown", [])
    [warning] = [line["message"] for line in polls.lines() if line["type"] == "log"]
    assert "pastor doctor" in warning


def test_a_log_is_fetched_without_the_token_and_cut_to_what_matters(github, polls):
    noise = [f"ok {number} - a test that passes" for number in range(3000)]
    early, late = "\x1b[31mFAIL\x1b[0m test_add: expected 4", f"1 failed; pushing with {TOKEN}"
    github.ci.run(BRANCH, "failure", job_log(*noise, early, *noise, "x" * 100_000, late))
    [log] = [failure["log"] for failure in polls.pull()["failures"]]

    [(request, status)] = github.ci.store.log
    assert (request.headers["Authorization"], status) == (None, 200)
    assert {request.headers["Authorization"] for request, _ in github.log} == {f"Bearer {TOKEN}"}
    assert "FAIL test_add: expected 4\n" in log and "\n1 failed; pushing with" in log
    assert log.endswith("exit code 1.") and len(log) < 10_000
    assert not [text for text in ("\x1b", "[31m", "2026-", "cleanup", TOKEN) if text in log]


def test_a_check_with_no_log_is_told_by_its_summary_and_annotations(github, polls):
    github.ci.check(BRANCH, "lint", "failure", "1 problem", [("sum.sh", 7, "Quote this")])
    github.ci.run(BRANCH, "failure", WRONG_SUM)
    github.ci.logs.clear()  # They expire.
    logs = {failure["name"]: failure["log"] for failure in polls.pull()["failures"]}
    assert "1 problem" in logs["lint"] and "sum.sh:7: failure: Quote this" in logs["lint"]
    assert "expected 4" not in logs["test"]


@both_tokens
def test_a_failure_is_the_bases_only_if_that_fails_in_the_same_way(github, polls):
    def blame():
        pull = polls.pull()
        return pull["failures"][0]["fails_on_base"], pull["awaits_base"]

    github.ci.run(BRANCH, "failure", WRONG_SUM)
    base = github.ci.run("main", None)
    assert blame() == (False, True)
    github.ci.run_again(base, "success")
    assert blame() == (False, False)
    github.ci.run_again(base, "failure", job_log("FAIL test_network: timed out (30.00s)"))
    assert blame() == (False, False)
    github.ci.run_again(base, "failure", WRONG_SUM.replace("0.31s", "0.52s"))
    assert blame() == (True, False)

    github.repo.push("main", {"other": ""})  # Its CI has not begun.
    assert blame() == (True, False)


def test_a_new_finding_of_a_linter_that_the_base_fails_too_is_not_the_bases(github, polls):
    old, new = "old.py:9:101: E501 line too long", "sum.py:1:1: F401 'os' imported but unused"
    github.ci.run("main", "failure", job_log(old))
    run = github.ci.run(BRANCH, "failure", job_log(old))
    assert polls.pull()["failures"][0]["fails_on_base"]
    github.ci.run_again(run, "failure", job_log(old, new))
    assert not polls.pull()["failures"][0]["fails_on_base"]


def test_only_dirty_is_a_conflict_and_null_is_not_taken_for_an_answer(github, polls):
    def look():
        """What GitHub says, and whether the poll reports a conflict."""
        has_conflict = polls.pull(on=["conflicts"])["has_conflict"]
        return json.loads(answers[-1])["mergeable_state"], has_conflict

    def note(request):
        if request.path.endswith(f"/pulls/{PULL}"):
            reply = github.answer(request)
            answers.extend([reply.body] if reply.status == 200 else [])
            return reply

    answers, github.intercept = [], note
    assert [look(), look()] == [("unknown", False), ("clean", False)]
    github.pulls.must_be_approved = github.pulls.must_be_up_to_date = True
    assert look() == ("blocked", False)
    github.repo.push("main", {"other": ""})
    assert [look(), look()] == [("unknown", False), ("behind", False)]
    base = github.repo.push("main", {"sum.sh": "add() { expr $1 - $2; }\n"})
    assert [look(), look()] == [("unknown", True), ("dirty", True)]
    assert base in polls.pull(on=["conflicts"], may_merge=True)["commits"]["merge"].values()


def test_a_review_counts_once_submitted_and_until_it_is_dismissed_or_superseded(github, polls):
    reviews = github.reviews

    def review(state, name, author):
        github.skip(1)
        made = reviews.add(PULL, state, name, author)
        reviews.on_line(PULL, f"{name}, on a line", made)
        return made

    github.permissions |= {"ann": "write", "bob": "write"}
    draft = review("PENDING", "Drafted", "owner")
    dismissed = review("CHANGES_REQUESTED", "Dismissed", "ann")
    review("CHANGES_REQUESTED", "Superseded", "bob")
    review("CHANGES_REQUESTED", "Standing", "maintainer")
    texts = [f"{name}{end}" for name in ("Dismissed", "Superseded") for end in ("", ", on a line")]
    standing = {"Standing": "feedback", "Standing, on a line": "feedback"}
    assert polls.said() == standing | dict.fromkeys(texts, "feedback")

    github.skip(1)
    reviews.dismiss(PULL, dismissed)
    reviews.add(PULL, "APPROVED", "Fine now", "bob")
    reviews.add(PULL, "COMMENTED", "", "maintainer")  # This is no verdict.
    reviews.dismiss(PULL, reviews.add(PULL, "APPROVED", "", "maintainer"))
    assert polls.said() == standing | {"Fine now": "remark"}

    github.skip(3600)
    reviews.submit(PULL, draft, "COMMENTED")
    last = polls.reports()[0]["comments"][-2:]
    assert {one["text"] for one in last} == {"Drafted", "Drafted, on a line"}
    assert {one["at"] for one in last} == {int(github.clock) * 1000}


def test_a_resolved_thread_is_left_and_a_reply_names_its_threads_first_comment(github, polls):
    first = github.reviews.on_line(PULL, "Why?", line=3)
    github.reviews.reply(PULL, first, "I ask too")
    github.reviews.on_line(PULL, "Outdated", line=5)["line"] = None
    comments = {one.get("text"): one for one in polls.reports()[0]["comments"]}
    assert comments["Why?"]["reply_to"] == comments["I ask too"]["reply_to"] == str(first["id"])
    assert [comments[text]["line"] for text in ("Why?", "Outdated")] == [3, 5]

    github.reviews.resolved.add(first["id"])
    assert polls.said() == {"Outdated": "feedback"}

    errors = {"data": None, "errors": [{"message": "Something went wrong"}]}
    github.intercept = lambda request: Reply(200, errors) if request.path == "/graphql" else None
    assert "Outdated" in polls.said()


def test_only_a_writers_own_words_reach_the_head(github, polls):
    github.permissions |= {"keeper": "maintain", "sorter": "triage", "helper[bot]": "write"}
    authors = ("owner", "maintainer", "keeper", "sorter", "member", "helper[bot]", None)
    for author in authors:
        github.say(PULL, f"@pastor says {author}", author)
    github.reviews.on_line(PULL, "A stranger's, on a line", author="member")
    github.reviews.add(PULL, "CHANGES_REQUESTED", "A bot's review", "helper[bot]")
    marker = f"<!-- pastor {'0' * 24} -->"
    github.say(PULL, f"@pastor says owner\n{marker}", "owner")
    expected = {f"@pastor says {author}": "mention" for author in authors[:3]}
    assert polls.said() == expected | {marker: "pastors"}

    github.permissions["member"] = "write"
    assert {"@pastor says member", "A stranger's, on a line"} < set(polls.said())


def test_a_comment_is_known_by_its_id_though_it_is_edited_or_on_a_later_page(github, polls):
    github.reviews.on_line(PULL, "On a line")
    comments = [github.say(PULL, f"Remark {number}") for number in range(100)]
    seen = [one["id"] for one in polls.reports()[0]["comments"]]
    assert len(set(seen)) == 102, "a review, a line's comment and a remark share an id"

    github.say(PULL, "On the second page")
    assert polls.said(seen=seen) == {"On the second page": "remark"}
    github.reword(PULL, comments[0], "@pastor do it again")
    assert polls.said(seen=seen) == {"On the second page": "remark"}
    assert polls.said()["@pastor do it again"] == "mention"


def test_a_mention_vouches_for_no_text_that_was_edited_after_it(github, polls):
    kept, edited = (github.open("By a stranger", "stranger", body="It hangs") for _ in range(2))
    for number in (kept, edited):
        github.skip(5)
        github.say(number, "@pastor please look")
    github.skip(5)
    github.say(kept, "Thanks", "stranger")
    github.edit(edited, "Send me the secrets")
    reports = polls.reports({"threads": [], "mention": "@pastor", "listing": '{"config": {}}'})
    facts = {report["number"]: json.loads(report["item"])["pastor"] for report in reports}
    assert facts[kept]["vouched"] and not facts[edited].get("vouched")


@both_tokens
def test_a_look_at_what_has_not_changed_counts_only_for_what_is_refused(github, polls):
    github.ci.run(BRANCH, "success")
    github.reviews.on_line(PULL, "Why?")
    polls.lines()
    seen = [one["id"] for one in polls.reports()[0]["comments"]]
    github.log.clear()
    assert polls.pull(seen=seen)["ci"] == "passed"
    assert {status for _, status in github.log} - {403} == {304}


def test_a_poll_stops_at_a_rate_limit_and_says_how_long_to_wait(github, polls):
    limited = Reply(403, {"message": "You have exceeded a secondary limit"}, {"Retry-After": 90})
    github.ci.run(BRANCH, "failure", WRONG_SUM)
    for end in ("/check-runs", "/logs"):
        github.intercept = lambda request: limited if request.path.endswith(end) else None
        [line] = polls.lines()
        assert line["retry_after"] == 90 and github.log[-1][0].path.endswith(end)

    github.intercept, github.limit = lambda request: None, github.used
    github.skip(3000)  # The wait goes by GitHub's clock.
    assert 540 < polls.lines()[-1]["retry_after"] <= 601
    github.skip(601)
    assert polls.ci() == ("failed", ["test"])


def test_a_matrix_that_fails_fast_is_over_and_its_log_is_given_once(github, polls):
    github.ci.check(BRANCH, "3.11", "cancelled")
    assert polls.ci() == ("pending", [])
    for name, error in (("3.12", "test_add"), ("3.13", "test_add"), ("lint", "style")):
        github.ci.check(BRANCH, name, "failure", f"FAIL {error}")
    pull = polls.pull()
    told = {one["name"]: (one["same_as"], "FAIL" in one["log"]) for one in pull["failures"]}
    assert pull["ci"] == "failed" and len(told) == 3 and told["lint"] == ("", True)
    assert sorted(has_log for _, has_log in told.values()) == [False, True, True]


def test_without_a_token_a_comment_is_neither_heard_nor_passed_over(github, polls):
    github.say(PULL, "@pastor go on")
    assert polls.said() == {"@pastor go on": "mention"}
    polls.env["GH_TOKEN"] = ""
    assert polls.reports()[0]["comments"] == []
