"""Rules with slips in them, commands under other names, and `--ask` where nobody is asked."""

import json


def test_a_mistyped_deny_holds_and_so_does_one_under_another_spelling(world):
    rules = ["Bash(mkdir: *)", "Bash(curl:*,touch:*)", "Bash(ln\u00a0-s:*)"]
    script = "cd; mkdir a; touch b; ln -s . c; : >d; chmod 0777 d; ./npm isnt; ls -l"
    (world.home / "npm").write_text("#!/bin/sh\n: >e\n")
    (world.home / "npm").chmod(0o755)

    def effects(*flags):
        world.finish(world.shell(script, *flags))
        made = [name for name in "abce" if (world.home / name).exists()]
        return made, (world.home / "d").stat().st_mode & 0o777 == 0o777

    world.configure(f"[defaults]\ndeny = {json.dumps(rules)}\ntimeout = '1m'\n")
    assert effects("--deny", "Bash(chmod 777:*)", "--deny", "Bash(npm install:*)") == ([], False)
    world.configure("[defaults]\ntimeout = '1m'\n")
    assert effects() == (list("abce"), True)


def test_ask_under_the_config_of_init_names_the_flag_that_makes_it_ask(world):
    world.pastor("init")
    ask = ("--ask", "Bash(touch:*)")
    started = world.attempt("task", "run", "--agent", "shell", "touch a", *ask)
    world.finish(1)
    assert "--approvals risky" in world.read(1) and "--approvals risky" in started.stderr
    world.event("task.blocked", world.shell("touch a", *ask, "--approvals", "risky"))
