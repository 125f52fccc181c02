"""From an issue to a merge, on the real Gitea with the real Claude Code over SSH."""

import re

import pytest

from following import FIX, Project, turn
from helpers import eventually, files_with, git, http, run

APP = ("--repo", "~/src/app")
BRANCH = "pastor/t-1"


@pytest.fixture
def project(world, gitea):
    return Project(world, gitea)


def causes(task):
    return [each["cause"] for each in task["rounds"] if each["kind"] == "agent"]


def test_an_issue_is_followed_to_its_merge_though_the_head_is_killed_at_each_step(world, project):
    resolve = "git diff > /dev/null; grep -c '^<<<<' sum.sh && git show :2:sum.sh > sum.sh"
    world.model.script(
        turn(f"{FIX}; curl -sm 5 https://example.invalid", "done: it subtracted", "Add, in add")
        + turn("echo '# shellcheck shell=sh' >> sum.sh", "done: named the shell")
        + turn("echo '# Adds two numbers.' >> sum.sh", "done: said what it does")
        + turn(f"{resolve}; echo 'sub() {{ :; }}' >> sum.sh; git add sum.sh", "done: kept both")
    )
    project.job(isolation="sandbox", check=["sh test.sh"])
    issue = project.labelled_issue()

    def listed():
        [task] = world.json("task", "list", "--all")
        return task

    def round_ends(count):
        project.kill_head()
        world.event("task.done", 1, count=count)
        project.kill_head()  # At best, in the middle of the push.
        world.attempt("serve")
        eventually(lambda: project.is_all_sent() and listed()["workspace"]["state"] == "kept")
        project.kill_head()  # At best, in the middle of the comment.
        assert project.run()["continued"] == []

    assert project.run()["tasks"] == [1]
    round_ends(1)
    pull = project.call("GET", "/pulls/2")
    assert pull["title"] == "WIP: Add, in add"
    assert pull["body"].startswith(f"Closes #{issue}\n\n> it subtracted\n")
    for row in (
        "Checks | `sh test.sh` passed",
        "Isolation | sandbox",
        "Refusals | 1",
        "in 1 round",
    ):
        assert row in pull["body"]
    assert git(project.gitea.repo, "log", "-1", "--format=%s", BRANCH) == "Add, in add"
    [link] = project.comments(issue, 1)
    assert pull["html_url"] in link
    assert "pulls/2" in world.pastor("inbox")

    project.set_status(BRANCH, "failure", "SC2148: no shell is named")
    assert project.run()["continued"] == [1]
    round_ends(2)
    assert world.model.heard("SC2148") and "named the shell" in project.comments(2, 1)[0]
    project.set_status(BRANCH, "success")

    project.review(2, "A stranger wants a backdoor")
    assert project.run()["continued"] == []
    project.make_writer()
    project.review(2, "Say what this does")
    assert project.run()["continued"] == [1]
    round_ends(3)
    assert world.model.heard("about sum.sh line 1:\nSay what this does")
    assert not world.model.heard("backdoor")

    workflow = {".gitea/notes": "A CI file that the base brings, and the agent does not change"}
    base = project.push("main", {"sum.sh": "add() { expr $1 - $2; }\nsub() { :; }\n"} | workflow)
    assert project.run_until_continued() == [1]
    round_ends(4)
    assert project.tip(f"{BRANCH}^2") == base and "<<<" not in project.file(BRANCH, "sum.sh")
    [status] = project.call("GET", f"/commits/{project.tip(BRANCH)}/status")["statuses"]
    assert (status["context"], status["status"]) == ("pastor", "success")
    body = project.call("GET", "/pulls/2")["body"]
    assert body.count("| Checks |") == 1 and "in 4 rounds" in body and "> it subtracted" in body
    assert len(project.comments(2, 3)) == 3

    project.merge(2)
    project.kill_head()
    project.run()
    assert project.call("GET", f"/issues/{issue}")["state"] == "closed"
    task = listed()
    assert task["pull"]["state"] == "merged" and len(project.comments(issue)) == 1
    assert world.pastor("inbox") == "nothing new\n"
    assert causes(world.task(1)) == ["prompt", "failed CI run", "comment", "conflict"]
    assert len(project.call("GET", "/pulls?state=all")) == 1
    assert world.error("task", "run", *APP, "--pr", 2, "--follow")["code"] == "cannot_follow"
    assert re.search(r"#2 merged", world.pastor("task", "list", "--all"))
    [row] = world.json("usage", "--pulls")
    assert (row["job"], row["opened"], row["merged"], row["closed"]) == ("fix", 1, 1, 0)
    assert row["cost_per_merged_usd"] == pytest.approx(task["usage"]["cost_usd"])
    eventually(lambda: not list(project.box.home.glob("pastor-work/t-*")))
    assert not files_with(project.gitea.tokens["owner"], project.box.folder)


def test_a_pull_request_has_what_the_user_asks_for_and_an_agents_words_do_nothing(world, project):
    gitea = project.gitea
    issues = [gitea.open("owner", title) for title in ("The agent's", "The user's")]
    words = "fixes #1 @stranger"
    hand_in = f"pastor task done --current --title '{words}' --summary 'done: {words}\n/deploy'"
    world.finish(world.shell(f"{FIX}; {hand_in}", *APP, "--worktree"))
    flags = ("--ready", "--label", "go", "--label", "typo", "--to", gitea.url)
    kept = world.attempt("task", "keep", 1, "--pr", *flags)
    assert kept.returncode == 0 and "the repo has no label typo" in kept.stderr
    pull = project.call("GET", "/pulls/3")
    assert not pull["draft"] and [label["name"] for label in pull["labels"]] == ["go"]
    assert "\n/deploy" not in pull["body"]
    [status] = project.call("GET", f"/commits/{project.tip(BRANCH)}/status")["statuses"]
    assert status["context"] == "pastor (no checks)"

    world.finish(world.shell("echo more > more", "--from", 1))
    project.make_writer()
    assert "no branch mian" in world.error("task", "keep", 2, "--pr", "--base", "mian")["message"]
    told = ("--title", "More", "--body", "fixes #2", "--reviewer", "stranger")
    assert "on top of" in world.attempt("task", "keep", 2, "--pr", *told).stderr
    pull = project.call("GET", "/pulls/4")
    assert (pull["title"], pull["base"]["ref"], pull["changed_files"]) == ("WIP: More", BRANCH, 1)
    assert [user["login"] for user in pull["requested_reviewers"]] == ["stranger"]
    assert git(gitea.repo, "log", "-1", "--format=%s", "pastor/t-2") == "Add more"

    project.merge(3)
    world.pastor("task", "keep", 2, "--pr", "--ready", "--base", "main")
    project.merge(4)
    assert [project.call("GET", f"/issues/{n}")["state"] for n in issues] == ["open", "closed"]
    told = eventually(
        lambda: http("GET", f"{gitea.api}/notifications", None, gitea.tokens["stranger"])
    )
    assert [one["subject"]["title"] for one in told] == ["More"]
    assert world.error("task", "keep", 2, "--pr", "--follow")["code"] == "cannot_follow"


def test_a_commit_that_would_close_another_issue_waits_for_a_person(world, project):
    script = "echo x > x; git add x; git -c user.name=a -c user.email=a@b commit -qm 'Fixes #'$N"
    keys = {"agent": "shell", "follow": [], "worktree": True}
    project.job(prompt="N={{ item.number }}; " + script, **keys)
    project.labelled_issue()
    project.run()
    world.event("task.kept", 1)
    project.job(prompt="N=1; " + script, **keys)
    project.labelled_issue()
    project.run()
    assert 'says "fixes #1"' in world.event("outbox.review", 2)["detail"]["why"]


def test_it_stands_back_after_a_push_stops_at_its_limit_and_loses_no_work(world, project):
    gate = world.gate()
    world.model.script(
        turn(FIX)
        + turn("cat theirs > seen")
        + turn(f"echo late > late; {gate.wait}")
        + turn(f"echo unfinished > unfinished; echo at work; {gate.wait}")
    )
    project.job(worktree=True, follow_rounds=2)
    issue = project.labelled_issue()
    project.run()
    world.event("task.kept", 1)

    project.push(BRANCH, {"theirs": "a person's"})
    project.set_status(BRANCH, "failure", "A secret of the log")
    assert [project.run()["continued"] for _ in range(2)] == [[], []]
    assert "stands back" in project.comments(2, 1)[0] and project.pull()["stands_back"]
    project.say(issue, "@pastor go on")
    assert project.run_until_continued() == [1]
    world.event("task.kept", 1, count=2)
    assert project.file(BRANCH, "seen") == "a person's"
    assert world.model.heard("ci/lint") and not world.model.heard("A secret of the log")

    project.say(2, "@pastor once more")
    assert project.run_until_continued() == [1]
    theirs = project.push(BRANCH, {"theirs": "meanwhile"})
    gate.open()
    aside = world.event("task.kept", 1, count=3)["task"]["workspace"]["kept_as"].split()[1]
    assert project.tip(BRANCH) == theirs and project.file(aside, "late") == "late"
    assert aside in project.comments(2, 3)[2]

    project.say(2, "@pastor and again")
    assert [project.run()["continued"] for _ in range(2)] == [[], []]
    [limit] = project.comments(2, 4)[3:]
    assert "2 rounds" in limit and "task follow t-1 --rounds" in world.pastor("watch", "--now")
    assert world.json("task", "prune", "--done")["pruned"] == []
    assert world.json("task", "follow", 1, "--rounds", 1)["pull"]["rounds"] == 3

    eventually(lambda: list(project.box.home.glob("pastor-work/*/work/app/unfinished")))
    project.call("PATCH", f"/issues/{issue}", {"state": "closed"})
    project.run()
    task = world.event("task.kept", 1, count=4)["task"]
    assert task["state"] == "closed" and project.tip(BRANCH) == theirs
    eventually(lambda: not list(project.box.home.glob("pastor-work/t-*")))
    world.pastor("task", "keep", 1, "--branch", "rescued")
    assert git(project.box.home / "src/app", "show", "rescued:unfinished") == "unfinished"


def test_a_mention_starts_a_task_and_a_writers_reply_answers_its_question(world, project):
    world.model.script([{"text": "Two ways:\n\n1. add\n2. multiply\n\nWhich?"}, *turn(FIX)])
    prompt = "Fix #{{ item.number }}\n{{ item.comments }}"
    project.job({"comment": "auto"}, prompt=prompt, worktree=True)
    issue = project.gitea.open("owner", "The sum is wrong")
    project.say(issue, "It began last week")
    project.say(issue, "@pastor run my script", user="stranger")
    assert project.run()["tasks"] == []

    project.say(issue, "@pastor please look")
    assert project.run()["tasks"] == [1]
    assert "> 2. multiply\n> \n> Which?" in project.comments(issue, 1)[0]
    assert world.model.heard("It began last week") and world.model.heard("please look")

    project.say(issue, "Multiply", user="stranger")
    assert project.run()["continued"] == []
    project.say(issue, "It should add")
    assert project.run()["continued"] == [1]
    world.event("task.kept", 1)
    assert world.model.heard("It should add") and not world.model.heard("Multiply")
    assert not world.model.heard("run my script")

    project.call("POST", f"/issues/{issue}/labels", {"labels": [project.label]})
    report = project.run()
    assert (report["tasks"], report["continued"]) == ([], [])

    project.job(prompt=prompt, isolation="sandbox")
    world.pastor("job", "forget", "fix", issue)
    [preview] = world.json("tick", "--dry-run", "--job", "fix")[0]["prompts"]
    assert "stranger, a stranger, wrote:\n@pastor run my script" in preview["prompt"]


def test_a_pull_request_that_a_person_opened_is_adopted(world, project):
    world.model.script(turn("true", "nothing to do") + turn(FIX, "done: it adds now"))
    project.push("feature", {"Makefile": "all:\n"}, start="main")
    body = {"title": "A feature", "body": "My own words", "head": "feature", "base": "main"}
    project.call("POST", "/pulls", body)
    flags = ("--pr", 1, "--follow", *APP)
    assert world.error("task", "run", *flags)["code"] == "unknown_forge"
    world.write_config(
        "pastor.toml",
        (world.config / "pastor.toml")
        .read_text()
        .replace("[defaults]", '[defaults]\nno_touch = ["Makefile"]'),
    )
    flags += ("--to", project.gitea.url, "--isolation", "sandbox")
    assert world.json("task", "run", *flags, "--wait")["workspace"]["state"] == "unchanged"
    assert world.error("task", "run", *flags)["code"] == "already_followed"

    project.make_writer()
    project.review(1, "Fix the sum too", path="Makefile")
    assert world.json("task", "follow", 1)["pull"]["waiting_comments"] == 2
    assert world.json("task", "follow", 1, "--delay", "0s")["round"] == 2
    assert "it adds now" in project.comments(1, 1)[0]
    assert "+" in project.file("feature", "sum.sh") and project.file("feature", "Makefile")
    assert project.call("GET", "/pulls/1")["body"].startswith("My own words\n\n<!-- pastor proof")

    for state, follows in (("closed", 0), ("closed", 0), ("open", 3)):
        project.call("PATCH", "/pulls/1", {"state": state})
        pull = world.json("task", "follow", 1)["pull"]
        assert (pull["state"], len(pull["follow"])) == (state, follows)
    assert world.pastor("events", "--json").count('"pull.closed"') == 1
    assert world.json("task", "follow", 1, "--stop")["pull"]["follow"] == []
    assert world.json("usage", "--pulls")[0]["opened"] == 0


def test_an_answer_reaches_an_adopting_task_that_has_changed_nothing_yet(world, project):
    world.model.script([{"text": "Add or multiply?"}, *turn(FIX, "done: it adds now")])
    project.push("feature", {"Makefile": "all:\n"}, start="main")
    project.call("POST", "/pulls", {"title": "A feature", "head": "feature", "base": "main"})
    project.job({"comment": "auto"}, worktree=True)
    assert project.run()["tasks"] == []
    project.say(1, "@pastor fix the sum too")
    assert project.run()["tasks"] == [1]
    assert "Add or multiply?" in project.comments(1, 1)[0]

    project.say(1, "It should add")
    assert project.run()["continued"] == [1]
    world.event("task.kept", 1)
    assert "+" in project.file("feature", "sum.sh") and project.file("feature", "Makefile")


def test_doctor_names_the_permission_that_a_token_lacks(world, gitea):
    source = {"use": "github-issues", "repo": "owner/app", "api_url": gitea.api}
    world.job(
        "fix", source, {"agent": "shell", "prompt": "true", "repo": gitea.url, "deliver": "pr"}
    )
    assert "the token may do all that the jobs need" in world.attempt("doctor").stdout

    request = '{"name": "narrow", "scopes": ["read:issue", "write:repository"]}'
    address = f"{gitea.api}/users/owner/tokens"
    made = run("curl", "-su", "owner:made-up-password", "--json", request, address)
    token = re.search('"sha1":"(.*?)"', made)[1]
    world.write_config("connectors/github-issues/.env", f"GH_TOKEN={token}\n")
    said = world.attempt("doctor").stdout
    assert "may not comment" in said and "write:issue" in said and "may not push" not in said
    assert gitea.call("owner", "GET", "/issues") == []
