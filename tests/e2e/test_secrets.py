"""What a task's environment holds, and that no secret is stored or leaves its machine."""

import pytest

from commands import APP
from helpers import eventually, files_with

VALUE = "correct-horse-battery"
SHAPED = "ghp_" + "A1b2" * 9
SECRETS = {
    name: f"{VALUE}-{number}"
    for number, name in enumerate(
        "NPM_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD Db_Pass MY_CREDENTIALS SSH_AUTH_SOCK".split()
    )
}


@pytest.fixture
def box(world):
    box = world.machine("box")
    box.install_claude(world.model)
    box.add_to_login(
        *(f"export {name}={value}" for name, value in SECRETS.items()),
        "export DATABASE_URL=postgres://me:swordfish@db/x KEYBOARD=dvorak MAX_TOKENS=100000",
    )
    world.configure("", '[[machine]]\nname = "box"\nssh = "box"')
    world.pastor("trust", "add", "box", "~/src/app")
    box.repo = box.clone()
    return box


def names_in(path):
    return {line.split("=")[0] for line in path.read_text().splitlines()}


def stored_anywhere(world, box, text):
    folders = (world.state, box.home / ".local/state/pastor/runner/heads")
    return files_with(text, *folders)


def test_secret_like_variables_are_withheld_unless_they_are_passed(world, box):
    world.finish(world.shell("env > ~/env"))
    seen = names_in(box.home / "env")
    assert seen & {*SECRETS, "DATABASE_URL", "ANTHROPIC_AUTH_TOKEN"} == set()
    assert {"KEYBOARD", "MAX_TOKENS"} <= seen

    world.configure('[defaults]\npass_env = ["NPM_TOKEN", "SSH_AUTH_SOCK"]\nwritable = ["~"]')
    world.model.script([{"shell": "env > ~/env"}])
    assert world.finish(world.start("Work", "--profile", "develop"))["state"] == "done"
    assert names_in(box.home / "env") & set(SECRETS) == {"NPM_TOKEN", "SSH_AUTH_SOCK"}

    world.finish(world.shell("env > ~/env", "--pass-env", "NPM_TOKEN"))
    assert names_in(box.home / "env") & set(SECRETS) == {"NPM_TOKEN"}
    widened = world.error("task", "run", "x", "--pass-env", "PGPASSWORD")
    assert widened["code"] == "pass_env_not_allowed"


def test_output_is_redacted_however_it_is_split(world, box):
    gate = world.gate()
    (box.home / "shaped").write_text(SHAPED)
    (box.home / "known").write_text(SECRETS["NPM_TOKEN"])
    task = world.shell(
        f"""
        cd; printf 'halves '; head -c 15 known; {gate.wait}; tail -c +16 known; echo
        for letter in $(fold -w1 shaped); do printf '\\033[1m%s\\033[0m' $letter; done; echo
        for width in 8180 8190; do printf "%${{width}}s" ''; cat known; echo; done
        ssh-keygen -q -t ed25519 -N '' -f key; cat key
        /bin/echo "$(cat known)" https://me:$(cat known | rev)@host/
        pastor task done --summary "done: $(cat known)"
        """,
        "--guard=required",
    )
    eventually(lambda: "halves" in world.read(task))
    assert world.read(task) == "halves \n"
    gate.open()

    assert world.finish(task)["summary"]["text"] == "done: [redacted:NPM_TOKEN]"
    assert world.read(task).count("[redacted:NPM_TOKEN]") == 4
    assert "/bin/echo '[redacted:NPM_TOKEN]' 'https://me:[redacted]@host/'" in world.pastor("audit")
    key_line = (box.home / "key").read_text().splitlines()[3]
    for secret in (VALUE[:12], SHAPED[:12], key_line):
        assert stored_anywhere(world, box, secret) == []

    # The same words pass when they are nobody's secret.
    other = world.shell("cat ~/known | tr 0 9")
    world.finish(other)
    assert world.read(other) == f"{VALUE}-9\n"


def test_an_agents_commands_requests_and_answers_are_redacted(world, box):
    secret = SECRETS["PGPASSWORD"]
    world.model.script(
        [
            {"shell": f"echo {'x' * 385} {secret} $ANTHROPIC_AUTH_TOKEN > out; cat out"},
            {"text": f"Shall I use {SHAPED}?"},
        ]
    )
    task = world.start("Work", *APP)
    world.event("task.blocked", task)
    assert "[redacted:PGPASSWORD]" in world.pastor("approvals")
    world.pastor("task", "approve", task)

    assert world.event("task.blocked", task, 2)["detail"]["question"] == "Shall I use [redacted]?"
    assert secret in (box.repo / "out").read_text()
    for text in (VALUE[:6], SHAPED[:8], "made-up"):
        assert stored_anywhere(world, box, text) == []
