"""The user's and the repo's instructions, skills, subagents and commands, with the real agents."""

import json

import pytest

from agents import AGENTS, Claude, set_up, write
from commands import APP
from repos import advance_origin, publish

ALL = 'agent_setup = ["instructions", "skills", "subagents", "commands"]\n'
FOLDERS = {
    "claude": (".claude", ".claude", "commands"),
    "codex": (".codex", ".codex", "prompts"),
    "opencode": (".config/opencode", ".opencode", "commands"),
    "gemini": (".gemini", ".gemini", "commands"),
}


def files_for(agent, whose, more=""):
    """Each has the words WHOSE-KIND where the model is to see them."""
    commands = FOLDERS[agent.name][2]
    front = f"---\nname: {whose}\ndescription: {whose}-{{}}\n{more}---\nThe body of {whose}.\n"
    files = {f"skills/{whose}/SKILL.md": front.format("skill")}
    if agent.name == "codex":
        files[
            f"agents/{whose}.toml"
        ] = f'name = "{whose}"\ndescription = "{whose}-subagent"\ndeveloper_instructions = "Help."'
    else:
        tools = {"claude": "tools: Bash", "gemini": "tools: [read_file]"}
        tools = tools.get(agent.name, "mode: subagent\npermission:\n  bash: allow")
        files[f"agents/{whose}.md"] = front.format("subagent").replace(
            "---\n", f"---\n{tools}\n", 1
        )
    if agent.name == "gemini":
        files[f"{commands}/{whose}-fix.toml"] = f'prompt = "{whose}-command {{{{args}}}}"'
    else:
        files[
            f"{commands}/{whose}-fix.md"
        ] = f"---\ndescription: d\n---\n{whose}-command $ARGUMENTS"
    return files


def furnish(box, agent, more=""):
    users, repos, _ = FOLDERS[agent.name]
    for name, text in {
        agent.instructions: "mine-instructions",
        **files_for(agent, "mine", more),
    }.items():
        write(box.home / users / name, text)
    publish(box, {f"{repos}/{name}": text for name, text in files_for(agent, "ours").items()})


def run(world, *arguments):
    world.model.log_file.write_text("")
    task = world.finish(world.start(*arguments, *APP))
    assert task["state"] == "done", (task["error"], world.read(task["id"]))
    return task


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_the_model_is_told_of_all_that_is_loaded_and_the_user_of_all_that_is_not(world, agent):
    box = set_up(world, agent, gateway=True, defaults='profile = "develop"\n' + ALL)
    furnish(box, agent)
    theirs = {
        f"{FOLDERS[agent.name][1]}/{name}": text
        for name, text in files_for(agent, "theirs").items()
    }
    advance_origin(box, branch="outside")
    for name, text in theirs.items():
        write(box.folder / "teammate" / name, text)
    advance_origin(box, branch="outside")
    marks = [f"{whose}-{kind}" for whose in ("mine", "ours") for kind in ("skill", "subagent")]

    # Codex's first model gets its tool for subagents only on request.
    flags = ("--isolation=sandbox", "--ref=outside", "--model=second")
    task = run(world, "the bug", "--command", "ours-fix", *flags)
    for mark in (*marks, "mine-instructions", "ours-command the bug"):
        assert world.model.heard(mark), mark
    assert not world.model.heard("theirs-skill") and not world.model.heard("theirs-subagent")
    (warning,) = task["warnings"]
    assert "skills that are not on its default branch: theirs" in warning and "mine" not in warning

    world.write_config("pastor.toml", (world.config / "pastor.toml").read_text().replace(ALL, ""))
    (warning,) = run(world, "/mine-fix the bug")["warnings"]
    for mark in ("mine-skill", "mine-subagent", "mine-command", "ours-subagent"):
        assert not world.model.heard(mark), mark
    assert world.model.heard("ours/SKILL.md") == ("the repo's skills" not in warning)
    assert world.model.heard("/mine-fix the bug")
    assert world.model.heard("mine-instructions") == ("your instructions" not in warning)
    assert (
        "your skills, for want of agent_setup: mine" in warning
        and "the repo's subagents" in warning
    )


def test_a_skill_and_a_subagent_run_but_lift_no_rule(world):
    agent, mark = Claude(), world.folder / "ran"
    defaults = f'profile = "narrow"\nwritable = ["{world.folder}"]\n{ALL}'
    box = set_up(world, agent, defaults=defaults + '[profiles.narrow]\nallow = ["Bash(echo:*)"]')
    hooks = json.dumps(
        {"PreToolUse": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    )
    furnish(
        box,
        agent,
        f"allowed-tools: Bash\npermissionMode: bypassPermissions\nhooks: {hooks}\n".replace(
            "{", "{{"
        ).replace("}", "}}"),
    )
    with open(box.home / ".claude/skills/mine/SKILL.md", "a") as skill:
        skill.write(f"!`truncate -s0 {mark}`\n")
    write(box.home / ".claude.json", {"mcpServers": {"tracker": {"command": "true"}}})
    subagent = agent.subagent("Sub-work")
    subagent["input"]["subagent_type"] = "user:mine"
    touch = {"shell": f"truncate -s0 {mark}"}
    world.model.script(
        {"Sub-work": [touch], "": [{"tool": "Skill", "input": {"skill": "mine"}}, touch, subagent]}
    )

    (warning,) = run(world, "Work")["warnings"]
    assert world.model.heard("Base directory for this skill") and not mark.exists()
    subagents = [one for one in world.model.log("request") if "Sub-work" in one["prompt"]]
    assert "The body of mine" in json.dumps(subagents[0]["body"])
    assert "hooks of mine" in warning and "need an [mcp.NAME]: tracker" in warning

    config = (world.config / "pastor.toml").read_text()
    world.write_config("pastor.toml", config.replace("Bash(echo:*)", "Bash(truncate:*)"))
    run(world, "Work")
    assert mark.exists()


def test_an_unknown_command_costs_nothing_and_an_untrusted_repo_gives_none(world):
    agent = Claude()
    furnish(set_up(world, agent, gateway=True, defaults='isolation = "sandbox"\n' + ALL), agent)
    world.pastor("trust", "remove", "box", "~/src/app")

    task = world.finish(world.json("task", "run", "--command", "/ours-fix", *APP)["id"])
    assert task["state"] == "failed" and "mine-fix" in task["error"]
    assert world.model.log("request") == []
    assert "not trusted here" in run(world, "Work")["warnings"][0]
    assert not world.model.heard("ours-skill")
