"""Pools of real VMs. 203.0.113.7 is an address of the tests' own loopback."""

import json
import os

import pytest
from helpers import git
from json_server import JsonServer
from pools import await_leases, destroy_all, repo_on_head
from procfs import kill, process_file, processes, wait_for_exit

pytestmark = pytest.mark.skipif(
    not os.environ["VM_IMAGE"], reason="building an image takes minutes; set WITH_VM=1"
)
APP = ("--repo", "~/src/app")


def use_vms(world, pastor="", keys="max = 1"):
    image = os.environ["VM_IMAGE"]
    pool = f'[[pool]]\nname = "vms"\ndriver = "qemu"\nimage = "{image}"\ncpus = 1\n{keys}\n'
    world.configure(pastor, pool)
    world.closers.append(lambda: destroy_all(world))


def emulator_of(world, task):
    (pid,) = processes("qemu-system", world.task(task)["pool_machine"])
    return pid


def test_a_change_is_kept_on_the_head_and_the_next_task_sees_no_trace(world):
    use_vms(world, '[defaults]\nsandbox.home = "lasting"')
    repo = repo_on_head(world)
    script = "echo more >>README; touch ~/trace; cat /proc/sys/kernel/random/boot_id"
    first = world.finish(world.shell(script, *APP))
    assert (first["state"], first["isolation"]) == ("done", "vm")
    await_leases(world)
    assert processes("qemu-system", first["pool_machine"]) == []
    assert list((world.state / "pools").glob("pastor-*")) == []
    world.pastor("task", "keep", 1, "--here", cwd=repo)
    assert git(repo, "show", "pastor/t-1:README") == "An app.\nmore"

    script = "! test -e ~/trace && ! grep more README && cat /proc/sys/kernel/random/boot_id"
    assert world.finish(world.shell(script, *APP))["state"] == "done"
    assert world.read(1) != world.read(2)


def test_sandbox_check_passes(world):
    use_vms(world, keys="max = 2")
    rows = world.background("sandbox", "check", "--json").communicate()[0]
    results = {row["probe"]: row["result"] for row in json.loads(rows)}
    assert len(results) == 10 and set(results.values()) == {"held", "best effort"}
    assert {row["isolation"] for row in json.loads(rows)} == {"vm"}
    await_leases(world)


def test_the_link_is_the_only_way_out_and_a_new_head_adopts_the_vm(world):
    world.env["MODEL_KEY"] = "made-up-key"
    with JsonServer("0.0.0.0") as server:
        port = server.server.server_port
        use_vms(
            world,
            f'[defaults]\nsandbox.network = ["203.0.113.7:{port}"]\napprovals = "risky"\n'
            f'[providers.own]\napi = "openai"\nbase_url = "{world.model.url}/v1"\n'
            'key_env = "MODEL_KEY"\n[agents.mine]\n'
            'command = ["sh", "-c", ". /dev/stdin"]\nprovider = "own"\n',
        )
        task = world.shell(
            f"""echo cards: $(grep -c : /proc/net/dev)
            head -c 3000000 /dev/zero | curl -s --data-binary @- http://203.0.113.7:{port}/listed
            curl -s http://127.0.0.2:{port}/refused
            curl -s http://127.0.0.3:{port}/approved
            echo waiting; read word; curl -s http://203.0.113.7:{port}/$word"""
        )
        for count, verb in enumerate(("refuse", "approve"), 1):
            world.event("task.blocked", task, count)
            world.pastor("task", verb, task)
        world.output(task, "waiting")
        options = process_file(emulator_of(world, task), "cmdline")
        assert "-nic\0none" in options and "virtfs" not in options and "netdev" not in options
        kill(world.head_pid())
        world.pastor("queue")
        await_leases(world, "busy")
        world.pastor("task", "send", task, "adopted")
        assert world.finish(task)["state"] == "done" and "cards: 1" in world.read(task)
    assert [request.path for request, _ in server.log] == ["/listed", "/approved", "/adopted"]
    assert len(server.log[0][0].body) == 3_000_000

    ask = 'curl -s -H "x-api-key: $OPENAI_API_KEY" $OPENAI_BASE_URL/responses -d \'{"input": []}\''
    assert world.finish(world.start(ask, "--agent", "mine"))["usage"]["turns"] == 1
    assert world.model.log("request")[0]["credential"] == "Bearer made-up-key"
    assert world.error("task", "run", "--agent", "codex", "Work")["code"] == "provider_required"
    await_leases(world)


def test_a_vm_whose_head_stays_away_ends_itself(world):
    use_vms(world, 'request_timeout = "10s"', 'max = 1\norphan_after = "1s"')
    task = world.shell("echo started; read never", "--timeout", "9s")
    world.output(task, "started")
    emulator = emulator_of(world, task)
    kill(world.head_pid())
    wait_for_exit(emulator)
    world.pastor("queue")
    assert world.finish(task)["error"] == "its machine is gone: the VM has ended"
    await_leases(world)
