"""What a task can ask of pastor, and what it cannot."""

import subprocess


def test_inside_a_task_pastor_can_only_describe_read_and_finish_it(world):
    other = world.shell("true")
    world.finish(other)
    task = world.shell(
        f"""
        echo first line
        pastor task read --lines 1 | tr a-z A-Z
        pastor task describe | grep '^id'
        pastor --version
        for command in 'task run x' 'task read {other}' 'task done {other}' 'task list' \\
                'serve stop' 'task done --summary-file /etc/passwd'; do
            pastor $command 2>&1 | grep -c agent_refused
        done
        pastor task done --current --summary 'it went well' 2>&1 | grep -c outcome
        pastor task done --current --summary 'Nothing to do.'
    """
    )
    assert world.finish(task)["summary"]["outcome"] == "nothing to do"
    assert world.read(task).split("\n") == [
        "first line",
        "FIRST LINE",
        "id: t-2",
        world.pastor("--version").strip(),
        *"1" * 7,
        "DONE",
        "",
    ]

    inside = {"PASTOR_TASK": "t-2"}
    assert world.error("task", "run", "x", env=inside)["code"] == "agent_refused"
    assert world.error("task", "done", other, env=inside)["code"] == "agent_refused"
    assert len(world.json("task", "list", "--all", env=inside)) == 2


def test_a_task_cannot_give_its_keeper_orders(world):
    (world.folder / "order.py").write_text(
        """
import os, socket, sys
os.chdir(sys.argv[1])
keeper = socket.socket(socket.AF_UNIX)
keeper.connect("keeper.sock")
keeper.sendall(b'{"type":"stop"}\\n')
print(keeper.recv(1000).decode(), flush=True)
"""
    )
    task = world.shell(f'python3 {world.folder}/order.py "$PASTOR_ROUND"; {world.gate().wait}')
    world.output(task, "agent_refused")
    assert world.task(task)["state"] == "running"

    [folder] = world.state.glob("local/heads/*/rounds/*")
    subprocess.run(["python3", world.folder / "order.py", folder], check=True, capture_output=True)
    assert world.finish(task)["error"] == "it was stopped"


def test_a_flock_with_read_fleet_can_read_other_tasks_but_not_change_them(world):
    fleet = '[[machine]]\nname = "desk"\nlocal = true\n[[flock]]\nname = "main"\ndefault = true\n'
    world.configure(flock=fleet + "read_fleet = true\n")
    world.pastor("task", "wait", world.shell("echo the night was quiet"))
    gate = world.gate()
    report = world.shell(
        f"""
        pastor task list | cut -c1-3; pastor task read t-1; pastor task close t-1; echo ready
        {gate.wait}; pastor task read t-1
    """
    )
    world.output(report, "ready")
    world.configure(flock=fleet)
    assert [task["id"] for task in world.json("task", "list")] == [2, 1]
    gate.open()
    world.finish(report)

    refused = "pastor: t-2 may not do that to other tasks"
    assert world.read(report).splitlines() == [
        "ID ",
        "t-2",
        "t-1",
        "the night was quiet",
        refused,
        "ready",
        refused,
    ]
