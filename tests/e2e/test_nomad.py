"""Pools on a real Nomad agent."""

import os

import pytest
from helpers import eventually
from json_server import JsonServer, Reply
from nomad import Nomad
from pools import await_leases, await_reason, leases
from procfs import descendants, kill, processes, wait_for_exit

pytestmark = pytest.mark.skipif(
    not os.access(os.environ["NOMAD"], os.X_OK), reason="Nomad is installed with micromamba"
)


def start_nomad(world, **options):
    nomad = Nomad(world.folder / "nomad", **options)
    world.closers.append(nomad.stop)
    return nomad


def test_a_hundred_tasks_start_once_each_while_the_head_is_killed(world):
    nomad = start_nomad(world)
    # So that an exec or an allocation that stalls is given up within the test's patience.
    world.configure('request_timeout = "20s"', nomad.pool('max = 8\nstart_timeout = "20s"'))
    evidence = world.folder / "evidence"
    evidence.touch()
    for _ in range(100):
        world.shell(f"echo $PASTOR_TASK $NOMAD_ALLOC_ID >>{evidence}")
    most = 0

    def has_started(count):
        nonlocal most
        most = max(most, len(nomad.live_allocations()))
        return len(evidence.read_text().splitlines()) >= count

    for count in range(15, 100, 14):
        eventually(lambda: has_started(count), longest_pause=0.01)  # Each look is a sample.
        kill(world.head_pid())
        world.pastor("queue")
    assert [world.finish(task)["state"] for task in range(1, 101)] == ["done"] * 100
    tasks, allocations = zip(*(line.split() for line in evidence.read_text().splitlines()))
    assert len(tasks) == len(set(tasks)) == len(set(allocations)) == 100
    await_leases(world)
    assert nomad.jobs() == [] and nomad.live_allocations() == [] and 1 < most <= 8


def test_nomads_reasons_show_in_the_queue_and_it_never_moves_a_task(world):
    nomad = start_nomad(world)
    constraint = 'constraints = [{ attribute = "${attr.kernel.name}", value = "plan9" }]'
    world.configure(flock=nomad.pool(f"max = 1\n{constraint}"))
    task = world.shell(f"echo started; {world.gate().wait}")
    await_reason(world, 'Constraint "${attr.kernel.name} = plan9": 1 nodes excluded by filter')
    world.configure(flock=nomad.pool('max = 1\nmemory = "900G"'))
    await_reason(world, 'Dimension "memory" exhausted on 1 nodes')
    world.configure(flock=nomad.pool("max = 1"))
    world.output(task, "started")

    (allocation,) = nomad.live_allocations()
    job = nomad.ask("GET", f"/job/{allocation['JobID']}")
    assert job["Type"] == "batch" and job["Meta"]["pastor_head"] in job["ID"]
    machine = world.task(task)["pool_machine"]
    nomad.ask("POST", f"/allocation/{allocation['ID']}/stop")
    world.closers.append(lambda: kill(*leftovers(machine)))
    eventually(lambda: allocation["ID"] not in [one["ID"] for one in nomad.live_allocations()])
    kill(*leftovers(machine))
    assert world.finish(task)["state"] == "failed"
    world.attempt("task", "discard", task)
    await_leases(world)
    assert world.read(task).count("started") == 1 and nomad.live_allocations() == []


def test_a_link_that_ends_is_noticed_with_no_ping_and_none_outlives_its_head(world):
    nomad = start_nomad(world)
    world.configure('request_timeout = "1h"', nomad.pool("max = 1"))
    gate = world.gate()
    task = world.shell(f"echo started; {gate.wait}")
    world.output(task, "started")
    machine = world.task(task)["pool_machine"]
    kill(*processes("pastor-runner\0link", machine))
    link = min(eventually(lambda: processes("pastor-runner\0link", machine)))
    kill(world.head_pid())
    wait_for_exit(link)
    gate.open()
    assert world.finish(task)["state"] == "done"
    await_leases(world)


def leftovers(machine):
    """With no cgroups, as here, `raw_exec` does not end what was started in an allocation."""
    found = processes("pastor-runner\0", machine)
    return [*found, *(child for pid in found for child in descendants(pid))]


def test_a_nomad_that_is_down_queues_tasks(world):
    nomad = start_nomad(world)
    nomad.stop()
    world.configure(flock=nomad.pool("max = 1"))
    task = world.shell("true")
    await_reason(world, "does not answer")
    nomad.start()
    assert world.finish(task)["state"] == "done"
    await_leases(world)


def test_a_proxys_404_does_not_make_the_head_forget_a_machine(world):
    with JsonServer() as proxy:
        proxy.intercept = lambda request: Reply(502 if request.method == "POST" else 404)
        pool = f'name = "cluster"\ndriver = "nomad"\naddress = "{proxy.url}"\nmax = 1'
        world.configure(flock=f"[[pool]]\n{pool}")
        task = world.shell("true")
        assert "404" in eventually(lambda: leases(world) and leases(world)[0]["error"])
        world.pastor("task", "close", task)
        world.pastor("pool", "destroy", leases(world)[0]["name"], "--forget")


def test_nomads_conventions_for_tokens_namespaces_and_tls(world):
    nomad = start_nomad(world, secured=True)
    nomad.ask("POST", "/namespace/agents", {"Name": "agents"})
    needed = '["submit-job", "read-job", "alloc-exec", "alloc-node-exec"]'
    rules = f'namespace "agents" {{ capabilities = {needed} }}'
    nomad.ask("POST", "/acl/policy/pastor", {"Name": "pastor", "Rules": rules})
    token = nomad.ask("POST", "/acl/token", {"Type": "client", "Policies": ["pastor"]})["SecretID"]
    world.env |= {
        "NOMAD_NAMESPACE": "agents",
        "NOMAD_CACERT": f"{nomad.folder}/nomad-agent-ca.pem",
        "NOMAD_CLIENT_CERT": f"{nomad.folder}/global-cli-nomad.pem",
        "NOMAD_CLIENT_KEY": f"{nomad.folder}/global-cli-nomad-key.pem",
    }
    here = '[[machine]]\nname = "here"\nlocal = true\n'
    world.configure(flock=here + nomad.pool("max = 1"))
    script = "echo in $NOMAD_NAMESPACE; env | rev"
    task = world.shell(script, "--machine", "cluster")
    await_reason(world, "certificate")
    world.configure(flock=here + nomad.pool('max = 1\ntls_server_name = "server.global.nomad"'))
    await_reason(world, "give the head a token in NOMAD_TOKEN")

    world.pastor("serve", "stop")
    world.env["NOMAD_TOKEN"] = token
    local = world.shell(script, "--machine", "here")
    for each in (task, local):
        assert world.finish(each)["state"] == "done" and token[::-1] not in world.read(each)
    assert "in agents" in world.read(task)
    await_leases(world)
    assert nomad.jobs() == [] and leases(world) == []
