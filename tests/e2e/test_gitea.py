"""Jobs against a real Gitea."""

from helpers import eventually, files_with
from procfs import kill
from world import ROOT


def test_claude_triages_each_new_issue_once_over_ssh_though_the_head_is_killed(world, gitea):
    world.machine("server-1")
    box = world.machine("sandbox-1")
    box.install_claude(world.model)
    box.clone()
    examples = ROOT / "examples/config"
    world.configure(*((examples / name).read_text() for name in ("pastor.toml", "flock.toml")))
    job = (examples / "jobs/new-issues.toml").read_text()
    world.write_config(
        "jobs/new-issues.toml",
        job.replace('comment = "off"', f'comment = "auto"\napi_url = "{gitea.api}"'),
    )
    world.model.script([{"shell": "pastor task done --current --summary 'done: see export.c'"}])
    world.pastor("trust", "add", "sandbox-1", "~/src/app")
    gitea.open("stranger", "An old one")
    assert world.run_job("new-issues")[0]["left"] == 1

    numbers = [gitea.open("stranger", f"Export hangs, case {case}") for case in range(7)]
    assert len(world.run_job("new-issues")[1]) == 5
    for running in (1, 3):
        world.event("task.running", count=running)
        kill(world.head_pid())
    assert len(world.run_job("new-issues")[1]) == 2
    world.pastor("task", "wait", *range(1, 8))
    assert world.run_job("new-issues")[1] == []
    eventually(lambda: world.json("outbox", "list") == [])

    prompts = [request["prompt"] for request in world.model.log("request") if request["step"] == 0]
    assert len(prompts) == 7 and all("a stranger may have written" in prompt for prompt in prompts)
    for case, number in enumerate(numbers):
        assert sum(f'#{number}, "Export hangs, case {case}"' in prompt for prompt in prompts) == 1
        [comment] = gitea.call("owner", "GET", f"/issues/{number}/comments")
        assert "done: see export.c" in comment["body"]
    token = gitea.tokens["owner"].encode()
    assert not files_with(token, box.folder)


def test_labels_strangers_paging_and_pull_requests(world, gitea):
    source = {"use": "github-issues", "repo": "owner/app", "api_url": gitea.api}
    dispatch = {"agent": "shell", "prompt": "true", "backfill": "1h", "max_tasks_per_run": 100}
    label = gitea.call("owner", "POST", "/labels", {"name": "go", "color": "#000000"})["id"]
    vouched, renamed = (gitea.open("stranger", title) for title in ("Vouched for", "Renamed"))
    for number in (vouched, renamed):
        eventually(lambda: gitea.label(number, label))
    gitea.call("stranger", "PATCH", f"/issues/{renamed}", {"title": "Something else"})
    for number in range(51):
        gitea.open("owner", f"Issue {number}")
    gitea.call("owner", "POST", "/contents/file", {"content": "eA==", "new_branch": "change"})
    pull = gitea.call(
        "owner", "POST", "/pulls", {"title": "A change", "head": "change", "base": "main"}
    )

    def dry_run(**keys):
        world.job("watch", {**source, **keys}, dispatch)
        [report] = world.json("tick", "--dry-run", "--job", "watch")
        return [p["key"] for p in report["prompts"]], [item["key"] for item in report["held_items"]]

    assert dry_run(label="typo") == ([], [])
    assert dry_run(label="go") == (["1"], ["2"])
    assert dry_run() == ([str(number) for number in range(3, 54)], ["2", "1"])

    world.job("pulls", {**source, "use": "github-prs", "each_head": True}, dispatch)
    assert world.run_job("pulls")[1] == [f"54@{pull['head']['sha'][:12]}"]
    head = gitea.call("owner", "POST", "/contents/more", {"content": "eA==", "branch": "change"})[
        "commit"
    ]["sha"]
    eventually(lambda: gitea.call("owner", "GET", "/pulls/54")["head"]["sha"] == head)
    assert eventually(lambda: world.run_job("pulls")[1]) == [f"54@{head[:12]}"]


def test_the_head_pushes_a_change_and_opens_one_draft_pull_request(world, gitea):
    box = world.one_machine()
    url = f"http://127.0.0.1:{gitea.port}/owner/app"
    work = "echo fixed > fix; ! git push origin HEAD:mine </dev/null"
    world.finish(world.shell(work, "--repo", url, "--isolation=sandbox"))
    assert world.error("task", "keep", 1, "--pr")["code"] == "unknown_forge"
    assert world.json("task", "keep", 1, "--pr", "--to", url)["kept_as"] == f"{url}/pulls/1"

    source = {"use": "github-issues", "repo": "owner/app", "api_url": gitea.api}
    dispatch = {"agent": "shell", "repo": url, "isolation": "sandbox", "backfill": "1h"}
    script = "echo {{ item.title }} > fix"
    world.job("fix", source, {**dispatch, "prompt": script, "deliver": "pr"})
    gitea.open("owner", "Export hangs")
    assert world.run_job("fix")[1] == ["2"]
    world.event("task.done", 2)
    eventually(lambda: len(gitea.call("owner", "GET", "/pulls")) == 2)
    kill(world.head_pid())  # At best, before it has heard that the pull request is open.
    world.event("task.kept", 2)

    pulls = gitea.call("owner", "GET", "/pulls?state=all")
    assert [(pull["head"]["ref"], pull["draft"]) for pull in pulls] == [
        ("pastor/t-2", True),
        ("pastor/t-1", True),
    ]
    assert pulls[0]["title"] == "WIP: Export hangs" and "isolation **sandbox**" in pulls[0]["body"]
    token = gitea.tokens["owner"].encode()
    assert not files_with(token, box.folder)

    world.job("fix", source, {**dispatch, "prompt": script, "deliver": "branch"})
    gitea.open("owner", "ghp_" + "A1b2" * 9)
    world.run_job("fix")
    parcel = world.event("outbox.review", 3)["detail"]["parcel"]
    assert len(gitea.call("owner", "GET", "/branches")) == 3
    world.pastor("outbox", "send", parcel)
    assert world.task(3)["workspace"]["kept_as"] == f"branch pastor/t-3 of {url}"
    assert gitea.call("owner", "GET", "/branches/pastor/t-3")["name"] == "pastor/t-3"
    assert len(gitea.call("owner", "GET", "/pulls?state=all")) == 2
