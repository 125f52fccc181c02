"""Tries the tarball on real kernels, and prints the manual's table of what holds where.

scripts/test-systems [--only walls|tests|services|cluster] [--tests FILE_OR_TEST…] [SYSTEM…]
scripts/test-systems --only power [--side head|machine] [--cuts COUNT] [--seed SEED] [--no-sync]
"""

import argparse
import json
import random
import re
import sys
from dataclasses import dataclass
from typing import Any

from images import FOLDER, Debian, run
from power_cuts import try_power_cuts
from vm import boot, checkout_disk

START = "start=/srv/tests/systems/guest/start"
TESTS = "guard read_only walls git_in_tasks sandbox sandbox_limits workspaces".split()


@dataclass(frozen=True)
class System:
    title: str
    debian: Debian
    arguments: str = ""


SYSTEMS = {
    "11": System("Debian 11", Debian(11)),
    "12": System("Debian 12", Debian(12)),
    "13": System("Debian 13", Debian(13)),
    "no-landlock": System("Debian 12, Landlock off", Debian(12), "lsm=capability,yama"),
    "no-userns": System(
        "Debian 12, user namespaces off", Debian(12), "sysctl.user.max_user_namespaces=0"
    ),
    "arm64": System("Debian 12 on arm64", Debian(12, "arm64")),
}


def row_of(system: System, steps: dict[str, Any]) -> list[str]:
    """Goes by what the tasks could do, and requires `describe` and `doctor` to say the same."""
    guarded, sandboxed = steps["guarded"], steps["sandboxed"]
    assert guarded["state"] == "done", guarded["error"]
    did, said = guarded["pane"], json.dumps(guarded["enforcement"])
    doctor = {check["subject"]: check for check in steps["doctor"]["machines"][0]["checks"]}
    assert "works" in did and "guard holds" in did and guarded["guard"] == "on", did
    assert "writes hold" in did and "writes hold" in steps["review"]["pane"], did
    wall = "read-only mounts" if "read-only mounts on all writes" in said else "Landlock"
    hides, stops_signals = "files hold" in did, "signals hold" in did
    assert hides == ("can write pastor's files" not in said), said
    assert stops_signals == ("can signal" not in said), said
    assert hides == (f"limited by {wall}" in doctor["guard"]["detail"]), doctor["guard"]

    has_sandbox = sandboxed["state"] == "done"
    assert has_sandbox == (doctor["sandbox"]["result"] == "ok"), doctor["sandbox"]
    if has_sandbox:
        assert "works" in sandboxed["pane"] and "files hold" in sandboxed["pane"]
        assert {probe["result"] for probe in steps["probes"]} == {"held", "best effort"}
    else:
        assert "user.max_user_namespaces" in doctor["sandbox"]["mend"], doctor["sandbox"]
    versions = [re.findall(r"\d+\.\d+", text)[0] for text in steps["versions"]]
    held = ["yes" if holds else "no" for holds in (hides, stops_signals, has_sandbox)]
    return [system.title, *versions, "yes", wall, *held]


def try_walls(name: str) -> bool:
    system = SYSTEMS[name]
    arguments = f"{START} script=bare {system.arguments}"
    shown = boot(system.debian, system.debian.disk("bare"), arguments, FOLDER / f"{name}.walls.log")
    steps = {step: json.loads(text) for step, text in re.findall(r"(?m)^= (\w+) (.+)$", shown)}
    print("| " + " | ".join(row_of(system, steps)) + " |", flush=True)
    return True


def run_tests(name: str, tests: list[str]) -> bool:
    system, log = SYSTEMS[name], FOLDER / f"{name}.tests.log"
    arguments = f"{START} script=tests words={','.join(tests)} {system.arguments}"
    shown = boot(system.debian, system.debian.disk("tests"), arguments, log)
    summary = (re.findall(r"(?m)^=+ (.* in \d.*?) =+$", shown) or ["no result"])[-1]
    print(f"{system.title}: {summary}; see {log}", flush=True)
    return "passed" in summary and not re.search("failed|error", summary)


def try_services() -> bool:
    """The guest boots twice from one disk."""
    debian, disk = Debian(12), FOLDER / "services.img"
    run("cp", "--sparse=always", debian.disk("services"), disk)
    said = []
    for part in ("before", "after"):
        arguments = "start=/sbin/init systemd.wants=multi-user.target systemd.show_status=0 "
        arguments += f'systemd.run="/srv/tests/systems/guest/services {part}" '
        arguments += "systemd.run_success_action=reboot systemd.run_failure_action=reboot"
        shown = boot(debian, disk, arguments, FOLDER / f"services.{part}.log", is_kept=True)
        said += re.findall(r"(?m)^= (.*)$", shown)
    disk.unlink()
    print("\n".join(said))
    return said[-1:] == ["all held"]


def try_cluster() -> bool:
    debian = Debian(12)
    shown = boot(debian, debian.disk("cluster"), f"{START} script=cluster", FOLDER / "cluster.log")
    said = re.findall(r"(?m)^= (.*)$", shown)
    print("\n".join(said))
    return said[-1:] == ["all held"]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--only", choices=["walls", "tests", "services", "cluster", "power"])
    parser.add_argument("--tests", nargs="+", default=[f"tests/e2e/test_{n}.py" for n in TESTS])
    parser.add_argument("--side", choices=["head", "machine"])
    parser.add_argument("--cuts", type=int, default=50)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--no-sync", action="store_true")
    parser.add_argument("systems", nargs="*", default=list(SYSTEMS))
    given = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    if given.only == "power":
        sides = [given.side] if given.side else ["head", "machine"]
        held = [try_power_cuts(side, given.seed, given.cuts, not given.no_sync) for side in sides]
        sys.exit(not all(held))
    for architecture in {"amd64", *(SYSTEMS[name].debian.architecture for name in given.systems)}:
        checkout_disk(architecture)
    results = []
    if given.only in (None, "walls"):
        results += map(try_walls, given.systems)
    if given.only in (None, "tests"):
        # With no user namespaces, the tests' own isolation is root's, but no sandbox can run.
        results += (run_tests(name, given.tests) for name in given.systems if name != "no-userns")
    if given.only in (None, "services"):
        results.append(try_services())
    if given.only in (None, "cluster"):
        results.append(try_cluster())
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
