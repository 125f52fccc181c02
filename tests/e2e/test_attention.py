"""watch and inbox: what needs a person, and the morning review."""

import json

from agents import Claude, set_up
from commands import APP
from terminal import Terminal


def test_watch_prints_what_needs_a_person_and_nothing_else(world):
    box = world.one_machine()
    earlier = world.shell("exit 4")
    world.attempt("task", "wait", earlier)
    watcher = world.background("watch", "--json")

    def next_need():
        need = json.loads(watcher.stdout.readline())
        return need["kind"], need["subject"]

    assert next_need() == ("failed", f"t-{earlier}")
    world.attempt("task", "wait", world.shell("true"))
    asking = world.shell("touch x", "--ask", "Bash(touch:*)")
    assert next_need() == ("approval", f"t-{asking}")
    assert "pastor approvals" in world.pastor("watch", "--now")

    world.connector("broken", "exit 1")
    world.job("nightly", {"use": "broken"}, {"prompt": "x"})
    world.attempt("job", "run", "nightly")
    assert next_need() == ("job", "nightly")
    box.stop()
    assert next_need() == ("machine", "box")
    box.start()
    world.event("machine.connected", count=2)


def test_inbox_shows_each_outcome_until_it_is_dismissed(world):
    set_up(world, Claude(), defaults='profile = "develop"')
    summary = "pastor task done --current --summary 'partial: one of two files'"
    world.model.script([{"shell": "echo x > new"}, {"shell": summary}])
    world.connector("tracker", """echo '{"type":"item","key":"1","url":"https://example.org/1"}'""")
    dispatch = {"prompt": "Fix it", "repo": "~/src/app", "isolation": "sandbox"}
    world.job("issues", {"use": "tracker"}, dispatch)
    worked = json.loads(world.pastor("job", "run", "issues", "--json"))["tasks"][0]
    tasks = [
        worked,
        world.shell("echo no luck; exit 1 # \033[2J"),
        world.shell("true"),
        world.shell("true"),
    ]
    world.attempt("task", "wait", *tasks)
    gate = world.gate()
    live = world.shell(gate.wait, *APP)

    text = world.pastor("inbox")
    for part in ("partial: one of two", "1 file changed", "$3.0000", "https://example.org/1"):
        assert part in text
    assert "no luck" in text and "\033" not in text and f"t-{live}" not in text
    assert "4 of 4" in world.pastor("inbox")

    def left():
        return [outcome["id"] for outcome in world.json("inbox")]

    assert world.error("inbox", "dismiss", live)["code"] == "task_live"
    world.pastor("inbox", "--limit", 1, "--dismiss")
    assert left() == tasks[2::-1]
    assert world.json("inbox", "dismiss", "--done") == {"dismissed": 2}
    assert left() == [tasks[1]]
    world.pastor("inbox", "dismiss", "--all")
    assert world.pastor("inbox") == "nothing new\n"
    assert [task["id"] for task in world.json("task", "list")] == [live]
    assert "+x" in world.pastor("task", "diff", worked)


def test_tables_fit_the_terminal_and_colour_only_there(world):
    title = "羊の群れ " * 9 + "the end"
    world.attempt("task", "wait", world.shell(f"# {title}\ntrue"), world.shell("false"))
    narrow = Terminal(world, columns=50)
    narrow.type("pastor task list; echo over $?")
    narrow.shows("over 0")
    assert narrow.screen("-J").split() == narrow.screen().split(), "the terminal broke no line"
    assert "".join(title.split()) in "".join(narrow.screen().split())
    assert "\033[31mfailed" in narrow.screen("-e")

    plain = Terminal(world, NO_COLOR="1")
    plain.type("pastor task list; echo over $?")
    plain.shows("over 0")
    assert "\033" not in plain.screen("-e") + world.pastor("task", "list")
    assert len(world.pastor("task", "list").splitlines()) == 3
