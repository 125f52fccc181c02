"""What a backfill of 10,000 issues costs the head, and what an unchanged repo costs GitHub.

The one machine is cordoned, so every task stays in the queue, and so in the head's memory.
"""

import time

from dispatch import cpu_ms
from mock_github import GitHub
from procfs import resident_mb
from scratch import scratch_world
from world import World

ISSUES = 10_000


def measure(world: World, github: GitHub) -> None:
    github.clock -= 10 * ISSUES
    for number in range(ISSUES):
        github.open(f"Issue {number}", f"user-{number}", body="Some words about it. " * 50)
    world.job(
        "backfill",
        {"use": "github-issues", "repo": "owner/app", "api_url": github.url},
        {
            "profile": "review",
            "backfill": "30d",
            "max_tasks_per_run": ISSUES,
            "prompt": "{{ item.title }}\n{{ item.body }}",
        },
    )
    world.pastor("machine", "cordon", "local")
    head = world.head_pid()

    began, cpu_before, slowest = time.perf_counter(), cpu_ms(head), 0.0
    run = world.background("job", "run", "backfill")
    while run.poll() is None:
        asked = time.perf_counter()
        world.pastor("task", "list", "--blocked")
        slowest = max(slowest, time.perf_counter() - asked)
        time.sleep(0.25)
    print(f"\nbackfill of {ISSUES} issues: {world.json('job', 'list')[0]['last_result']}")
    print(f"  head's CPU time      {(cpu_ms(head) - cpu_before) / 1000:6.1f} s")
    print(f"  wall time            {time.perf_counter() - began:6.1f} s")
    print(f"  head's peak RSS      {resident_mb(head, 'VmHWM'):6.1f} MB")
    print(f"  slowest `task list`  {slowest * 1000:6.0f} ms")

    github.log.clear()
    world.pastor("job", "run", "backfill")
    print(f"  then, unchanged: requests answered with {[status for _, status in github.log]}")


def main() -> None:
    with GitHub() as github, scratch_world() as world:
        measure(world, github)


if __name__ == "__main__":
    main()
