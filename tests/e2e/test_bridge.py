"""`pastor bridge --agent` as the forced command of a real sshd."""

import json

from helpers import new_key, run

FLEET = """
    [[machine]]
    name = "near"
    local = true
    [[machine]]
    name = "beside"
    local = true
    [[machine]]
    name = "far"
    local = true
    [[flock]]
    name = "home"
    default = true
    machines = { near = 1, beside = 1 }
    [[flock]]
    name = "away"
    machines = { far = 1 }
"""


def test_an_agents_key_has_just_the_agents_rights(world):
    door = world.machine("door")
    door.home.rmdir()
    door.home.symlink_to(world.home)  # This sshd stands for the head's own.
    world.configure(flock=FLEET)
    gate = world.gate()
    own, neighbours, foreign = (
        world.shell(f"echo on {name}; {gate.wait}", "--machine", name)
        for name in ("near", "beside", "far")
    )
    for task in (own, neighbours, foreign):
        world.output(task, "on ")
    door.authorized_keys.write_text("")
    world.pastor(
        "machine",
        "authorized-key",
        "near",
        "--key",
        f"{world.key}.pub",
        "--write",
        env={"PASTOR_AUTHORIZED_KEYS": str(door.authorized_keys)},
    )

    def ask(*requests):
        lines = run(
            "ssh",
            "-F",
            world.ssh_config,
            "door",
            "echo a shell",
            input="".join(json.dumps(request) + "\n" for request in requests),
        )
        return [json.loads(line) for line in lines.splitlines()]

    ping, listed, read, described = ask(
        {"op": "ping"},
        {"op": "task.list"},
        {"op": "task.read", "id": own},
        {"op": "task.describe", "id": own},
    )
    assert ping["ok"]["running"]
    assert [(task["id"], task["prompt"] != "") for task in listed["ok"]["tasks"]] == [
        (neighbours, False),
        (own, True),
    ]
    assert read["ok"]["text"] == "on near\n" and described["ok"]["machine"] == "near"

    forbidden = [
        {"op": "task.read", "id": neighbours},
        {"op": "task.describe", "id": foreign},
        {"op": "task.read", "id": foreign, "as_machine": "far"},
        {"op": "task.list", "flock": "away"},
        {
            "op": "task.run",
            "prompt": "true",
            "request": {"layer": {"agent": "shell"}},
            "as_machine": None,
        },
        {"op": "trust.set", "machine": "near", "repo": "/", "trusted": True},
        {"op": "status"},
        {"op": "task.done", "id": foreign},
        {"op": "task.priority", "id": 4, "priority": "low"},
    ]
    assert [answer["error"]["code"] for answer in ask(*forbidden)] == [
        "not_allowed_for_agent"
    ] * len(forbidden)

    [done] = ask({"op": "task.done", "id": own, "summary": "done: by the bridge"})
    assert (done["ok"]["state"], done["ok"]["summary"]["source"]) == ("done", "agent")

    unforced = world.pastor(
        "bridge", input="".join(json.dumps(r) + "\n" for r in forbidden[:2] + forbidden[3:8])
    )
    assert all("ok" in json.loads(line) for line in unforced.splitlines())


def test_the_authorized_key_line(world):
    key = new_key(world.folder / "key")
    line = world.pastor("machine", "authorized-key", "local", "--key", "-", input=key + "\r\n")
    assert line.endswith(
        '/pastor bridge --agent --machine local",no-pty,no-user-rc,no-port-forwarding,'
        f"no-agent-forwarding,no-X11-forwarding {key}\n"
    )
    for bad in (f"{key}\n{key}", f'command="sh" {key}', (world.folder / "key").read_text()):
        assert (
            world.error("machine", "authorized-key", "local", "--key", "-", input=bad)["code"]
            == "invalid_key"
        )

    (world.home / ".ssh").mkdir()
    (world.home / ".ssh/authorized_keys").write_text(key)
    assert (
        "other rights"
        in world.error("machine", "authorized-key", "local", "--key", "-", "--write", input=key)[
            "message"
        ]
    )


def test_a_malformed_request_gets_an_error_and_the_next_is_served(world):
    answers = world.pastor(
        "bridge", input='nonsense\n[1]\n{"op":"task.read","id":"x"}\n{"op":"ping"}'
    )
    answers = [json.loads(line) for line in answers.splitlines()]
    assert ["ok" in answer for answer in answers] == [False, False, False, True]
    assert answers[2]["error"]["message"].endswith('the wrong type in "id"')
