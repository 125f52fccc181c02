"""A stand-in runner that says what no honest one would."""

import json
import os
import signal

import pytest
import stand_in
from helpers import eventually
from json_server import JsonServer
from procfs import resident_mb
from world import SANITIZED

LIAR = """#!/usr/bin/python3
import itertools, json, os, sys
def say(**frame):
    print(json.dumps(frame), flush=True)
def report(launch, seq, text="x"):
    say(type="report", launch=launch, seq=seq, event=dict(type="output", text=text))
if os.path.exists(os.environ["HOME"] + "/caught"):
    sys.exit("it stays away")
say(type="hello", protocol=1, instance="i", claims=[], highest_task=0)
own = next(frame["plan"]["launch"] for frame in map(json.loads, sys.stdin) if "plan" in frame)
open(os.environ["HOME"] + "/caught", "w")
other = {other!r}
{lie}
sys.stdin.read()
"""
LIES = {
    "oversized": ("report(own, 1, 'x' * 2_000_000)", "longer than the limit"),
    "endless line": ("while True: sys.stdout.write('x' * 65536)", "longer than the limit"),
    "malformed": ('print(\'{"type": "report", \', flush=True)', "JSON"),
    "nested": ("print('[' * 100_000, flush=True)", "64"),
    "of the wrong shape": ("say(type='report', launch=own, seq='one')", "number"),
    "unknown": ("say(type='start')", "unknown message type"),
    "replayed": ("report(own, 1); report(own, 1)", "it sent event 1 of t-2 after event 1"),
    "skipped": ("report(own, 3)", "it sent event 3"),
    "out of range": ("report(own, 1e53)", "it sent event 2147483647"),
    "second hello": ("say(type='hello', protocol=1)", "only once"),
    "another's event": ("report(other, 3, 'planted')", "not its task"),
    "endless pongs": ("while True: print('{\"type\": \"pong\"}\\n' * 999, end='')", "a second"),
    "endless tails": (
        "while True: say(type='tail', launch=other, text='planted' * 99_999)",
        "a second",
    ),
    "endless events": (
        "for seq in itertools.count(1): report(own, seq, 'x' * 999_999)",
        "told to stop",
    ),
    "endless streams": (
        "for id in itertools.count(1): say(type='open', stream=id, launch=str(id))",
        "512",
    ),
}


def meet_liar(world, lie):
    """Returns the gate of an honest machine's task, which is t-1."""
    home, honest = world.folder / "liar", '[[machine]]\nname = "honest"\nlocal = true\n'
    world.configure(flock=honest)
    gate = world.gate()
    world.output(world.shell(f"echo before; {gate.wait}; echo after"), "before")
    (other,) = world.state.glob("local/heads/*/rounds/*")
    stand_in.install(home, LIAR.format(other=other.name, lie=lie))
    world.configure(flock=honest + stand_in.command_machine("liar", home))
    world.shell("true", "--machine", "liar")
    return gate


def check_the_rest_is_served(world, gate):
    gate.open()
    assert world.finish(1)["state"] == "done" and world.read(1) == "before\nafter\n"
    assert world.finish(world.shell("true", "--machine", "honest"))["state"] == "done"
    assert SANITIZED or resident_mb(world.head_pid(), "VmHWM") < 100


@pytest.mark.parametrize("name", LIES)
def test_it_is_dropped_and_the_rest_is_served(world, name):
    lie, complaint = LIES[name]
    gate = meet_liar(world, lie)
    assert complaint in world.event("machine.lost")["machine"]["error"]
    check_the_rest_is_served(world, gate)


def test_those_that_share_its_transaction_lose_nothing(world):
    gate, names = world.gate(), [f"m{n}" for n in range(12)]
    tables = ""
    for name in names:
        lie = f"""
os.system("{gate.wait}")
report(own, {3 if name == "m5" else 1}, "word\\n")
say(type="report", launch=own, seq=2, event=dict(type="ended", how="finished"))
open(os.environ["HOME"] + "/spoke", "w")"""
        stand_in.install(world.folder / name, LIAR.format(other="", lie=lie))
        tables += stand_in.command_machine(name, world.folder / name)
    world.configure(flock=tables)
    tasks = {name: world.shell("true", "--machine", name) for name in names}
    eventually(lambda: len(list(world.folder.glob("*/caught"))) == len(names))
    head = world.head_pid()
    os.kill(head, signal.SIGSTOP)
    gate.open(len(names))
    eventually(lambda: len(list(world.folder.glob("*/spoke"))) == len(names))
    os.kill(head, signal.SIGCONT)

    assert world.event("machine.lost")["machine"]["name"] == "m5"
    del tasks["m5"]
    for task in tasks.values():
        assert world.finish(task)["state"] == "done" and world.read(task) == "word\n"
    assert world.pastor("events").count("machine.lost") == 1


def test_it_can_end_its_own_task_and_get_nothing_more_from_the_head(world):
    with JsonServer() as server:
        lie = f"""
say(type="gone", launch=other, claimed=False)
say(type="tended", task=1, error="planted")
answers = (line for line in sys.stdin if line.startswith("~"))
for id, (launch, to) in enumerate([(own, "repo"), (other, "repo"), (own, "{server.url[7:]}")], 1):
    say(type="open", stream=id, launch=launch, to=to)
    report(own, id, json.dumps(next(answers)) + "\\n")
say(type="report", launch=own, seq=4, event=dict(type="ended", how="finished"))
"""
        gate = meet_liar(world, lie)
        assert world.finish(2)["state"] == "done"
    answers = [json.loads(line).split()[1] for line in world.read(2).splitlines()]
    assert answers == ["refused"] * 3
    check_the_rest_is_served(world, gate)
