"""What the mock GitHub denies a job that follows: permissions, and requests past its limit."""

import re

from following_github import ALL_GRANTS, continued, go_live, write_job
from json_server import Reply


def test_doctor_names_each_permission_that_a_fine_grained_token_lacks(world, github):
    def lacking():
        said = world.attempt("doctor").stdout
        named = set(re.findall(r'give it the permission "(.*?)"', said))
        assert bool(named) != ("the token may do all that the jobs need" in said), said
        return named

    go_live(world, github)
    write_job(world, github)
    assert lacking() == set()
    github.make_fine_grained(**ALL_GRANTS)
    assert lacking() == set()
    github.grants.pop("actions")
    assert lacking() == {"Actions: read"}
    github.make_fine_grained(**dict.fromkeys(ALL_GRANTS, "read"))
    writes = ("Contents", "Issues", "Pull requests", "Commit statuses")
    assert lacking() == {f"{name}: write" for name in writes}
    github.make_fine_grained(contents="write", pull_requests="write", actions="read")
    assert lacking() == {
        f"{name}: {level}" for name in ("Issues", "Commit statuses") for level in ("read", "write")
    }
    assert not github.issues and list(github.repo.branches) == ["main"]


def test_a_job_whose_poll_is_told_to_retry_after_waits_that_long(world, github):
    def next_due():
        return world.json("job", "list")[0]["next_due_in_secs"]

    go_live(world, github)
    write_job(world, github, 'every = "1m"')
    assert continued(world) == [] and next_due() <= 60

    # The listing has no news, and so only the poll asks what has changed since.
    limited = Reply(429, {"message": "You have exceeded a secondary limit"}, {"Retry-After": 900})
    github.intercept = lambda request: limited if "since" in request.query else None
    assert "rate limit" in world.attempt("job", "run", "fix", "--json").stdout
    assert next_due() > 800
