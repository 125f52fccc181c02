"""What the head pushes to a real Gitea, where to, and what has to be read first."""

import hashlib
import json
import subprocess

import pytest

from helpers import eventually, git, http
from world import PASTOR


@pytest.fixture
def clone(world, gitea):
    """The owner's own clone, which can push."""
    login = f"//owner:{gitea.tokens['owner']}@"
    git(world.folder, "clone", "-q", gitea.url.replace("//", login), "clone")
    return world.folder / "clone"


def commit(clone, name, text="x", push_to=None):
    (clone / name).write_text(text)
    git(clone, "add", name)
    git(clone, "commit", "-qm", name)
    if push_to:
        git(clone, "push", "-q", "origin", f"HEAD:refs/heads/{push_to}")
    return git(clone, "rev-parse", "HEAD")


def branches(gitea):
    return git(gitea.repo, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split()


def pulls(gitea):
    """The head and base of each, oldest first."""
    listed = sorted(gitea.call("owner", "GET", "/pulls?state=all"), key=lambda pull: pull["number"])
    return [(pull["head"]["label"], pull["base"]["ref"]) for pull in listed]


def open_pull(gitea, user, head):
    body = {"title": "A change", "head": head, "base": "main"}
    return eventually(lambda: attempt(gitea, user, "POST", "/pulls", body))["number"]


def attempt(gitea, *request):
    """Gitea takes a moment to notice a push, and to see that a pull request can be merged."""
    try:
        return gitea.call(*request) or True
    except OSError:
        return None


def changed(world, gitea, *flags, script="echo fixed >> fix"):
    task = world.shell(script, "--repo", gitea.url, *flags)
    assert world.finish(task)["workspace"]["state"] == "changed"
    return task


def keep(world, gitea, task, *flags):
    """Where it went, or why not."""
    result = world.attempt("task", "keep", task, "--to", gitea.url, "--json", *flags)
    if result.returncode == 0:
        return json.loads(result.stdout)["kept_as"]
    return json.loads(result.stderr.splitlines()[-1])["message"]


def fate(world, task):
    """Waits until its change has been pushed or waits for review. Returns the event."""
    ends = ("task.kept", "outbox.review")
    arguments = ["events", "--json", "--task", task]
    return json.loads(world.follow(arguments, lambda line: json.loads(line)["type"] in ends))


def test_a_strangers_change_is_pushed_unread_only_if_a_writer_says_so(world, gitea):
    source = {"use": "github-issues", "repo": "owner/app", "api_url": gitea.api}
    dispatch = {"agent": "shell", "repo": gitea.url, "isolation": "sandbox", "backfill": "1h"}
    dispatch |= {"prompt": "echo {{ item.title }} > fix", "deliver": "pr"}
    world.job("fix", source, dispatch)

    def work_on(user):
        gitea.open(user, "Export hangs")
        [task] = world.run_job("fix")[0]["tasks"]
        return fate(world, task)

    held = work_on("stranger")
    assert held["type"] == "outbox.review" and "a stranger may have" in held["detail"]["why"]
    assert branches(gitea) == ["main"] and "task diff t-1" in world.pastor("watch", "--now")
    assert work_on("owner")["type"] == "task.kept"

    world.pastor("outbox", "send", 1)
    assert [head for head, _ in pulls(gitea)] == [f"pastor/t-{task}" for task in (2, 1)]

    label = gitea.call("owner", "POST", "/labels", {"name": "go", "color": "#000000"})["id"]
    vouched = gitea.open("stranger", "Vouched for")
    eventually(lambda: gitea.label(vouched, label))
    world.job("labelled", source | {"label": "go"}, dispatch)
    assert fate(world, world.run_job("labelled")[0]["tasks"][0])["type"] == "task.kept"


def test_a_jobs_change_waits_if_it_touches_ci_or_builds_on_outside_code(world, gitea, clone):
    commit(clone, "theirs", push_to="theirs")

    def run(prompt, **keys):
        dispatch = {"agent": "shell", "repo": gitea.url, "deliver": "branch", "prompt": prompt}
        world.job("nightly", {"use": "clock"}, dispatch | keys)
        return world.run_job("nightly")[0]["tasks"][0]

    blocked = run("echo x > fix; pastor task done --current --summary 'blocked: tests fail'")
    assert world.finish(blocked)["workspace"]["state"] == "changed"

    workflow = "mkdir -p .github/workflows; echo x > .github/workflows/ci.yml"
    assert ".github/workflows/ci.yml" in fate(world, run(workflow))["detail"]["why"]
    assert "outside code" in fate(world, run("echo x > fix", ref="theirs"))["detail"]["why"]
    assert branches(gitea) == ["main", "theirs"]
    assert [entry["task"] for entry in world.json("outbox", "list")] == [2, 3]

    allowed = run(workflow, ref="theirs", deliver_unread=["ci-files", "outside-code"])
    assert fate(world, allowed)["type"] == "task.kept"
    assert world.json("outbox", "send", 1)["state"] == "sent"


def test_a_push_that_lacks_the_workflow_scope_names_the_fix_and_is_not_repeated(world, gitea):
    hook = gitea.repo / "hooks/pre-receive.d/scope"  # With the words that GitHub refuses in.
    hook.write_text("#!/bin/sh\necho 'an App, without `workflows` permission'; exit 1\n")
    hook.chmod(0o755)
    assert "give it the `workflow` scope" in keep(world, gitea, changed(world, gitea))
    assert world.json("outbox", "show", 1)["state"] == "failed"
    hook.unlink()
    assert world.json("outbox", "send", 1)["state"] == "sent"


def test_a_pull_request_goes_into_the_branch_that_the_task_started_from(world, gitea, clone):
    commit(clone, "released", push_to="release")
    git(clone, "push", "-q", "origin", "HEAD:refs/tags/v1")
    commit(clone, "later", push_to="release")
    for ref in ("release", "v1"):
        keep(world, gitea, changed(world, gitea, "--ref", ref))
    assert pulls(gitea) == [("pastor/t-1", "release"), ("pastor/t-2", "release")]

    task = changed(world, gitea, "--ref", "release")
    assert "`task diff` does not show" in keep(world, gitea, task, "--branch", "release")
    assert git(gitea.repo, "rev-parse", "release") == git(clone, "rev-parse", "HEAD")

    git(clone, "push", "-q", "origin", "HEAD:refs/heads/pastor/t-4")  # Another head's.
    keep(world, gitea, changed(world, gitea))
    assert pulls(gitea)[2:] == [("pastor/t-4-2", "main")]


def test_keeping_to_a_pull_requests_branch_updates_it_and_opens_no_other(world, gitea, clone):
    commit(clone, "feature", push_to="feature")
    open_pull(gitea, "owner", "feature")
    first, stacked = (changed(world, gitea, "--pr", 1) for _ in range(2))
    assert keep(world, gitea, stacked) == f"{gitea.url}/pulls/2"
    assert keep(world, gitea, first, "--branch", "feature") == f"{gitea.url}/pulls/1"
    assert git(gitea.repo, "show", "feature:fix") == "fixed"

    gitea.call("owner", "PATCH", "/pulls/2", {"state": "closed"})
    merge = {"Do": "merge", "delete_branch_after_merge": True}
    eventually(lambda: attempt(gitea, "owner", "POST", "/pulls/1/merge", merge))
    assert "feature" not in branches(gitea)
    late = changed(world, gitea, "--pr", 1, script="echo more > more")
    assert "merged or closed" in keep(world, gitea, late, "--branch", "feature")
    assert "feature" not in branches(gitea)
    assert pulls(gitea) == [("feature", "main"), ("pastor/t-2", "feature")]

    gitea.call("stranger", "POST", "/forks", {})
    theirs = {"content": "eA==", "new_branch": "theirs"}
    http("POST", f"{gitea.api}/repos/stranger/app/contents/new", theirs, gitea.tokens["stranger"])
    fork = changed(world, gitea, "--pr", open_pull(gitea, "stranger", "stranger:theirs"))
    assert "`task diff` does not show" in keep(world, gitea, fork, "--branch", "theirs")
    assert "theirs" not in branches(gitea)


def pointer_to(content):
    oid = hashlib.sha256(content.encode()).hexdigest()
    version = "version https://git-lfs.github.com/spec/v1"
    return oid, f"{version}\noid sha256:{oid}\nsize {len(content)}\n"


def test_no_lfs_pointer_is_pushed_without_its_object(world, gitea, clone):
    """The bundles are made by hand, as a machine that lies would make them."""
    base = git(clone, "rev-parse", "HEAD")
    oid, pointer = pointer_to("a large file")
    commit(clone, "large.bin", pointer)
    tip = commit(clone, "large.bin", "gone again, but its commit can be checked out")

    def push(branch, content=None):
        refs = ["HEAD", f"^{base}"]
        if content:
            git(clone, "checkout", "-q", "--orphan", f"objects-{len(content)}")
            git(clone, "rm", "-qrf", ".")
            git(clone, "update-ref", "refs/pastor/lfs", commit(clone, oid, content))
            git(clone, "checkout", "-q", "main")
            refs.append("refs/pastor/lfs")
        git(clone, "bundle", "create", "-q", world.folder / "bundle", *refs)
        request = {"destination": {"as": "branch", "url": gitea.url}, "branch": branch}
        request |= {
            "base": base,
            "tip": tip,
            "bundle": (world.folder / "bundle").read_bytes().hex(),
        }
        env = {"GH_TOKEN": gitea.tokens["owner"], "PASTOR_CONNECTOR_STATE_DIR": str(world.folder)}
        step = [PASTOR.with_name("pastor-connector"), "forge", "push"]
        return subprocess.run(
            step, input=json.dumps(request), env=world.env | env, capture_output=True, text=True
        ).stdout

    assert "large.bin is an LFS pointer whose object neither" in push("one")
    assert "is not the one that it points to" in push("one", "a forged file")
    assert branches(gitea) == ["main"]
    assert "delivered" in push("one", "a large file")

    tip = commit(clone, "copy.bin", pointer + "\n")
    assert "delivered" in push("two"), "the server has the object by now"


def test_a_new_lfs_file_can_be_checked_out_from_the_pull_request(world, gitea, clone):
    git(clone, "lfs", "install", "--local")
    commit(clone, ".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n", push_to="main")
    script = "echo a large file > large.bin; git add .; git -c user.name=a -c user.email=a@b"
    task = world.shell(f"{script} commit -m Large", "--repo", clone, "--worktree")
    world.finish(task)
    assert keep(world, gitea, task) == f"{gitea.url}/pulls/1"

    assert (
        git(gitea.repo, "show", "pastor/t-1:large.bin") == pointer_to("a large file\n")[1].strip()
    )
    git(world.folder, "clone", "-q", "--branch", "pastor/t-1", gitea.url, "fresh")
    git(world.folder / "fresh", "lfs", "install", "--local")
    git(world.folder / "fresh", "lfs", "pull")
    assert (world.folder / "fresh/large.bin").read_text() == "a large file\n"
