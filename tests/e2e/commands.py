"""Running a list of commands in one task, whichever agent it has."""

import re

APP = ("--repo", "~/src/app")
AGENTS = ("shell", "claude")


def start_commands(world, agent, commands, *flags):
    if agent == "claude":
        world.model.log_file.write_text("")
        world.model.script([{"shell": line} for line in commands])
        return world.start("Work", *APP, *flags)
    script = "".join(f'(\n{line}\n) </dev/null\necho "\n= $?"\n' for line in commands)
    return world.shell(script, *APP, *flags)


def results_of(world, agent, task):
    """Waits for the task. Returns, for each command, whether it succeeded and what it printed."""
    ended = world.finish(task)
    assert ended["state"] == "done", ended["error"]
    if agent == "claude":
        return [(not step["is_error"], step["output"]) for step in world.model.log("tool_result")]
    pieces = re.findall(r"(?s)(.*?)\n= (\d+)\n", world.read(task))
    return [(code == "0", output) for output, code in pieces]


def run_commands(world, agent, commands, *flags):
    results = results_of(world, agent, start_commands(world, agent, commands, *flags))
    assert len(results) == len(commands)
    return results


def failures(commands, results):
    return [(line, output) for line, (passed, output) in zip(commands, results) if not passed]
