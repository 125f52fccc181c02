"""Files that go to a task, and that come back from it."""

import base64
import json
import os
import struct
import zlib

import pytest

from agents import AGENTS, set_up
from commands import APP
from helpers import eventually
from pools import Engine, await_leases, destroy_all
from procfs import kill
from repos import done


def png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(b"\0\x7f"))
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_an_agent_gets_an_image_as_an_image_and_can_read_and_leave_files(world, agent):
    box, gate = set_up(world, agent, gateway=True), world.gate()
    config = (world.config / "pastor.toml").read_text()
    world.write_config("pastor.toml", config.replace("local-large", "claude-4"))  # One that sees.
    (world.folder / "a shot, @1.png").write_bytes(png())
    (world.folder / "log.txt").write_text("the attached words\n")
    attach = ("--attach", world.folder / "a shot, @1.png", "--attach", world.folder / "log.txt")
    world.model.script([{"shell": gate.wait}])

    world.output(world.start("Look", *APP, *attach, "--profile=develop"), "read _")
    first = json.dumps(world.model.log("request")[-1]["body"])
    (folder,) = box.rounds()
    assert f"{folder}/given/files/log.txt" in first and f"{folder}/out" in first
    assert (base64.b64encode(png()).decode()[:20] in first) == (agent.name != "gemini")
    image = agent.read(folder / "given/files/a shot, @1.png")
    world.model.script([{"shell": gate.wait}, image, agent.write(folder / "out/report", "words")])
    gate.open()

    assert world.finish(1)["error"] is None, world.read(1)
    assert world.model.heard(base64.b64encode(png()).decode()[:20])
    assert [file["name"] for file in world.json("task", "files", 1)] == ["report"], world.read(1)


def test_files_come_back_from_a_pool_whole_and_replace_nothing(world):
    world.configure("", Engine(world.folder / "engine").pool())
    given, here = world.folder / "given.bin", world.folder / "here"
    given.write_bytes(os.urandom(1 << 20))
    script = "cd $PASTOR_OUT; mkdir deep; cp ../given/files/given.bin deep/copy; touch empty; false"
    world.finish(world.shell(script, "--attach", given))
    world.finish(world.json("task", "retry", 1)["id"])
    await_leases(world)

    world.pastor("task", "files", 2, "--to", here)
    assert (here / "deep/copy").read_bytes() == given.read_bytes() and (here / "empty").exists()
    assert "exists" in world.error("task", "files", 2, "empty", cwd=here)["message"]
    (here / "deep").rename(world.folder / "outside")
    (here / "deep").symlink_to(world.folder)
    assert "link" in world.error("task", "files", 2, "deep/copy", cwd=here)["message"]
    destroy_all(world)


@pytest.mark.parametrize("flags", [("--profile", "develop"), ("--isolation", "sandbox")], ids=str)
def test_no_link_leads_outside_and_what_is_too_large_stays_on_the_machine(world, flags):
    box = world.one_machine(pastor='[agents.shell]\nenv.API_TOKEN = "a-long-secret"')
    (box.home / "private").write_text("the user's own\n")
    script = f"""cd $PASTOR_OUT; ln -s {box.home}/private link; ln -s {box.home} folder; mkfifo pipe
        printf '\\0%s' "$API_TOKEN" >binary
        head -c 17M /dev/zero >big; echo small >small; echo >"$(printf 'a\\033[2Jb')"
    """
    task = done(world, script, *flags, repo=())

    assert [file["name"] for file in world.json("task", "files", 1)] == ["small"]
    for told in ("link (not a plain", "big (a round sends at most", "binary (it holds a secret"):
        assert told in task["warnings"][0]
    kept = eventually(lambda: list(box.home.glob(".local/state/pastor/**/*.out/big")))
    assert str(kept[0].parent) in task["warnings"][0]


def test_a_folder_is_fetched_whole_and_a_file_in_the_way_holds_back_no_other(world):
    world.one_machine()
    done(world, "cd $PASTOR_OUT; mkdir d; touch d/a d/b other", repo=())
    (world.folder / "d").mkdir()
    (world.folder / "d/a").write_text("mine")

    assert "1 of 2 files were saved" in world.error("task", "files", 1, "d")["message"]
    assert (world.folder / "d/b").exists() and (world.folder / "d/a").read_text() == "mine"


def test_files_outlive_a_killed_keeper_and_an_attachment_past_the_limit_is_refused(world):
    box = world.one_machine()
    world.output(world.shell("echo work >$PASTOR_OUT/report; echo written; read _"), "written")
    kill(*box.keepers())
    assert world.finish(1)["state"] == "failed"
    kept = eventually(lambda: list(box.home.glob(".local/state/pastor/**/*.out/report")))
    assert str(kept[0].parent) in world.task(1)["error"]

    (world.folder / "big").write_bytes(bytes(9 << 20))
    assert (
        world.error("task", "run", "Look", "--attach", world.folder / "big")["code"] == "too_large"
    )
