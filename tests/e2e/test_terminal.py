"""Sitting beside a task: attach, keys, interactive agents, and a shell in a workspace."""

import random
import re

import pytest

from agents import AGENTS, Claude, set_up, write
from commands import APP
from helpers import PATIENCE, eventually, git
from procfs import kill
from terminal import Terminal


def attached(world, task, **size):
    terminal = Terminal(world, **size)
    terminal.type(f"pastor task attach {task}")
    terminal.shows("Ctrl-] detaches")
    eventually(lambda: not re.search(r"detaches . (starting|\w+: connecting)", terminal.screen()))
    return terminal


def shell_task(world):
    return world.shell("PS1='inside> ' bash --norc", "--interactive")


def idle(world, task, count=1):
    try:
        # OpenCode's interface takes half a minute to come up on a busy computer.
        assert (
            world.event("task.blocked", task, count, 2 * PATIENCE)["task"]["blocked_on"] == "input"
        )
    except AssertionError as failure:
        raise AssertionError(f"{world.task(task)['error']}\n{world.read(task)}") from failure


def test_attach_repaints_follows_resizes_and_detaches(world):
    world.one_machine()
    task = shell_task(world)
    first = attached(world, task, columns=90, rows=20)
    first.type("echo size $(stty size)")
    first.shows("size 19 90")
    first.resize(70, 15)
    first.shows("detaches", "-S", 14, "-E", 14)
    first.type("echo size $(stty size)")
    first.shows("size 14 70")

    first.press("C-]")
    assert "size 14" not in first.shows("runs on")
    first.type("echo echoes $((6 * 7))")
    first.shows("$ echo echoes $((6 * 7))\nechoes 42")

    second = attached(world, task)
    second.shows("size 14 70")
    second.type("exit 3")
    second.shows("exit 3")
    assert world.finish(task)["exit_code"] == 3
    assert '"kind":"attached"' in world.pastor("audit", "--json")


def test_attach_outlives_the_link_and_the_head(world):
    box = world.one_machine()
    terminal = attached(world, shell_task(world))
    terminal.type("KEPT=42")
    terminal.shows("inside> KEPT=42\ninside>")

    box.stop()
    terminal.shows("box is not connected")
    box.start()
    terminal.shows("| running")
    terminal.type("echo first $KEPT")
    terminal.shows("first 42")

    kill(world.head_pid())
    world.event("machine.connected", count=3)

    def answers():
        terminal.type("echo second $KEPT")
        return "second 42" in terminal.screen()

    eventually(answers)


def test_no_escape_sequence_of_a_tasks_reaches_the_terminal(world):
    box = world.one_machine()
    box.add_to_login("export DEPLOY_TOKEN=the-crown-jewels")
    attack = r"printf '\033]52;c;b3duZWQ=\a\033]2;owned\a\033[31mred\033[m over\n'"
    terminal = attached(world, shell_task(world))
    terminal.type(attack + "; echo the-crown-'jewels' is hidden")
    assert "\nthe-crown-jewels" not in terminal.shows("] is hidden")
    assert "\033[31mred" in terminal.screen("-e")
    assert terminal.tmux("list-buffers") == "" and "owned" not in terminal.tmux(
        "display", "-p", "#T"
    )

    terminal.press("C-]")
    terminal.shows("runs on")
    terminal.type(attack)
    terminal.shows("red over")
    assert "owned" in terminal.tmux("list-buffers") and "owned" in terminal.tmux(
        "display", "-p", "#T"
    )


def random_drawing(seed):
    pick = random.Random(seed)
    steps = ["\033[H\033[2J"]
    for _ in range(400):
        place = f"\033[{pick.randint(1, 12)};{pick.randint(1, 39)}H"
        count = pick.randint(1, 5)
        steps.append(
            pick.choice(
                [
                    place,
                    f"{place}\033[{count}{pick.choice('ABCDEFGPXST')}",
                    f"{place}\033[{pick.randint(0, 2)}K",
                    f"{place}\033M",
                    f"\033[{count};{count + 6}r\033[{count + 2}H"
                    f"\033[{count}{pick.choice('LM')}\033[r",
                    f"\033[{pick.choice(['0', '1', '7', '32', '38;5;200', '38;2;1;2;3'])}m",
                    f"\0337{place}saved\0338",
                    f"\033[?1049h{place}elsewhere\033[?1049l",
                    "\r\n",
                    *["".join(pick.choices("abc déf", k=pick.randint(1, 50))) + "\r"[: count % 2]]
                    * 5,
                ]
            )
        )
    return "".join(steps) + "\033[m\033[12H\033[2K羊の群れ e\u0301 the end"


@pytest.mark.parametrize("seed", range(4))
def test_the_screen_is_what_tmux_makes_of_the_same_bytes(world, seed):
    write(world.home / "drawing", random_drawing(seed))
    direct = Terminal(world, 40, 12)
    through = attached(world, shell_task(world), columns=40, rows=13)
    through.shows("inside>")
    for terminal in (direct, through):
        terminal.type("cat ~/drawing; read")
    assert through.shows("the end").splitlines()[:12] == direct.shows("the end").splitlines()


def test_send_presses_keys(world):
    task = world.shell("stty raw -echo; echo ready; head -c 7 | od -An -c")
    world.output(task, "ready")
    assert "Enter" in world.error("task", "send", task, "--key", "Entre")["message"].title()
    world.pastor("task", "send", task, "a", "--no-enter")
    world.pastor("task", "send", task, "b", "--key", "Up", "--key", "C-c", "--key", "Enter")
    world.finish(task)
    assert world.read(task).split()[1:] == ["a", "b", "033", "[", "A", "003", "\\r"]


def test_attaching_to_a_headless_agent_follows_it(world, agent_box):
    gate = world.gate()
    world.model.script([{"shell": gate.wait}, {"text": "All finished."}])
    task = world.start("Work", "--profile", "develop")
    terminal = Terminal(world)
    terminal.type(f"pastor task attach {task}")
    assert "headless" in terminal.shows("● Bash(read")
    assert world.error("task", "send", task, "--key", "Up")["code"] == "not_interactive"
    gate.open()
    terminal.shows("All finished.")


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
@pytest.mark.parametrize("isolation", ["none", "sandbox"])
def test_an_agents_own_interface_is_under_the_same_rules(world, agent, isolation):
    box = set_up(world, agent, gateway=isolation == "sandbox", defaults='profile = "develop"')
    mark = box.home / "ran"
    for name, text in agent.hostile_files(mark).items():
        write(box.repo / name, text)
    git(box.repo, "add", ".")
    git(box.repo, "commit", "-qm", "Add settings")
    steps = [{"shell": "touch made"}, {"shell": "mkdir denied"}, {"text": "First over."}]
    world.model.script([*steps, {"text": "Second over."}])
    flags = ("--interactive", "--deny", "Bash(mkdir:*)", "--isolation", isolation)
    task = world.start("!echo Do the work\nin two lines", *APP, *flags)
    idle(world, task)

    terminal = attached(world, task)
    terminal.shows("First over.")
    assert world.model.heard("!echo Do the work") and world.model.heard("Mind the sheep.")
    world.pastor("task", "send", task, "And once more")
    idle(world, task, 2)
    terminal.shows("Second over.")
    assert "> And once more" in world.read(task)

    world.pastor("task", "done", task)
    terminal.shows("has ended")
    ended = eventually(lambda: not (now := world.task(task))["caveat"] and now)
    if isolation == "none":
        assert (box.repo / "made").exists() and not (box.repo / "denied").exists()
    else:
        assert " made " in ended["workspace"]["stat"]
    assert "mkdir denied" in "".join(
        line for line in world.pastor("audit", "--json").splitlines() if '"refused"' in line
    )
    assert not mark.exists() and ended["usage"]["turns"] >= 4
    models = {entry["model"] for entry in world.model.log("request") if entry["step"] is not None}
    assert models == {agent.model}


def test_approving_typing_and_leaving_in_claudes_interface(world):
    box = set_up(world, Claude())
    steps = [{"shell": "touch approved"}, {"shell": "touch refused"}, {"text": "Both over."}]
    world.model.script(steps)
    terminal = Terminal(world)
    terminal.type("pastor task run --interactive --repo '~/src/app'")
    terminal.shows("waits for you")
    terminal.tmux("send-keys", "-l", "Make two files")
    terminal.shows("Make two files")
    terminal.press("Enter")

    assert "touch approved" in terminal.shows("Ctrl-Y approves")
    terminal.press("C-y")
    terminal.shows("  touch refused\nfolder:")
    terminal.press("C-n")
    terminal.shows("Both over.")
    assert [path.name for path in box.repo.glob("*ed")] == ["approved"]

    terminal.shows("waits for you")
    terminal.tmux("send-keys", "-l", "/exit")
    terminal.shows("❯\xa0/exit")
    terminal.press("Enter")
    terminal.shows("t-1 has ended")
    assert world.task(1)["state"] == "done"

    world.model.script([*steps, {"text": "Back again."}])
    world.pastor("task", "send", 1, "Are you there")
    attached(world, 1).shows("Back again.")


def test_an_interface_stops_at_its_budget_and_when_it_is_left_alone(world):
    set_up(world, Claude(), defaults='profile = "review"\napproval_timeout = "1s"')
    world.model.script([{"shell": "git log"}] * 50)
    spent = world.finish(world.start("Work", *APP, "--interactive", "--budget", 2))
    assert "reached its budget" in spent["error"] and spent["usage"]["turns"] < 6
    assert world.model.heard("Begin")

    world.model.script([])
    left = world.finish(world.start("Work", *APP, "--interactive"))
    assert left["state"] == "stale" and "nobody typed" in left["error"]


def test_a_shell_is_in_the_tasks_sandbox_and_its_changes_are_collected(world):
    box = world.one_machine("max_agents = 1")
    repo = box.clone()
    (box.home / "private").write_text("the crown jewels")
    flags = (*APP, "--isolation", "sandbox", "--deny", "Bash(mkdir:*)")
    task = world.shell("echo by the task > one; echo written; read _", *flags)
    world.output(task, "written")
    terminal = Terminal(world)

    terminal.type(f"pastor task shell {task}")
    terminal.shows(f"t-{task}$")
    terminal.type("cat one; touch two")
    assert "by the task" in terminal.shows("Read-only file system")
    world.pastor("task", "send", task, "go on")
    terminal.shows("has ended")
    world.finish(task)
    eventually(lambda: not world.task(task + 1)["caveat"])

    terminal.type(f"clear; pastor task shell {task}")
    terminal.shows(f"t-{task}$")
    terminal.type("cat")
    terminal.type("twice")
    terminal.shows("twice\ntwice")
    terminal.press("C-c")
    terminal.type(f"cat {box.home}/private; mkdir d; echo by hand > two; echo over $((1 + 1))")
    screen = terminal.shows("over 2").replace("\n", "")
    assert "crown" not in screen and "cat: " in screen and "Bash(mkdir:*)" in screen
    assert world.error("task", "discard", task)["code"] == "task_live"
    terminal.type("exit")
    terminal.shows("has ended")

    assert {outcome["id"] for outcome in world.json("inbox")} <= {task}
    assert "+by hand" in world.pastor("task", "diff", task)
    world.pastor("task", "keep", task)
    assert git(repo, "show", f"pastor/t-{task}:two") == "by hand"
    terminal.type(f"clear; pastor task shell {task}")
    terminal.shows("being kept")


def test_a_shell_keeps_the_agents_secrets_out_of_the_diff(world):
    agent = '[agents.mine]\nkind = "shell"\nenv = { DEPLOY_TOKEN = "the-crown-jewels" }'
    world.one_machine(pastor=agent).clone()
    flags = (*APP, "--agent", "mine", "--isolation", "clone")
    task = world.finish(world.start("echo $DEPLOY_TOKEN > leak", *flags))["id"]
    terminal = Terminal(world)
    terminal.type(f"pastor task shell {task}")
    terminal.shows(f"t-{task}$")
    terminal.type("echo by hand > two; exit")
    terminal.shows("has ended")
    diff = world.pastor("task", "diff", task)
    assert "+by hand" in diff and "b/leak" in diff and "crown" not in diff


def test_a_plain_command_shows_its_last_screen_to_a_late_watcher(world):
    task = world.shell("seq 100000; read _")
    world.output(task, "100000")
    assert "99999\n100000" in attached(world, task).shows("100000")
