"""An engine for the `command` driver whose machines are folders, and questions about pools."""

import json
import os

from agents import KEY, provider_table
from helpers import eventually, git

ENGINE = """#!/bin/sh
engine=$(dirname "$0")
export HOME="$engine/machines/$PASTOR_MACHINE"
echo "$1 $PASTOR_MACHINE $PASTOR_HEAD_ID" >>"$engine/calls"
[ ! -e "$engine/$1-fails" ] || { cat "$engine/$1-fails"; exit 1; }
case $1 in
create)
    mkdir -p "$HOME"
    exec 9>"$HOME/life" && flock 9
    setsid sh -c "$PASTOR_WAIT" >/dev/null 2>&1 &
    echo $! >"$HOME/pid"
    [ ! -e "$engine/create-waits" ] || . "$engine/create-waits" 9>&-
    ;;
connect)
    [ -d "$HOME" ] && ! flock -n "$HOME/life" true || { echo "gone: it has ended" >&2; exit 1; }
    cd && exec sh
    ;;
destroy)
    [ -d "$HOME" ] || exit 0
    flock -n "$HOME/life" true || kill -9 -"$(cat "$HOME/pid")"
    mv "$HOME" "$HOME.gone"
    until rm -rf "$HOME.gone"; do :; done
    ;;
esac
"""


class Engine:
    def __init__(self, folder):
        self.folder = folder
        (folder / "machines").mkdir(parents=True)
        (folder / "run").write_text(ENGINE)
        (folder / "run").chmod(0o755)
        (folder / "calls").touch()

    def pool(self, keys="max = 2"):
        steps = ("create", "connect", "destroy")
        commands = "".join(f"{s} = {json.dumps([f'{self.folder}/run', s])}\n" for s in steps)
        return f'[[pool]]\nname = "spare"\ndriver = "command"\n{commands}{keys}\n'

    def machines(self):
        return sorted(path.name for path in (self.folder / "machines").iterdir())

    def calls(self, step):
        lines = (self.folder / "calls").read_text().splitlines()
        return [line.split()[1:] for line in lines if line.startswith(step)]


def leases(world):
    return world.json("pool", "list")["machines"]


def await_leases(world, *states):
    def matching():
        found = leases(world)
        return sorted(one["state"] for one in found) == sorted(states) and [found]

    return eventually(matching)[0]


def destroy_all(world):
    world.configure(flock='[[machine]]\nname = "here"\nlocal = true\n')
    world.pastor("queue")
    for lease in leases(world):
        world.attempt("pool", "destroy", lease["name"])
    await_leases(world)


def await_reason(world, words):
    return eventually(lambda: [row["why"] for row in world.json("queue") if words in row["why"]])[0]


def repo_on_head(world):
    repo = world.home / "src/app"
    repo.mkdir(parents=True)
    git(repo, "init", "-q", "-b", "main")
    (repo / "README").write_text("An app.\n")
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Begin")
    return repo


def with_pool(world, engine, agent):
    repo = repo_on_head(world)
    world.env.update(PROVIDER_KEY=KEY)
    world.configure(
        f'[defaults]\nagent = "{agent.name}"\nprofile = "develop"\n'
        f'agent_args = ["--model", "{agent.model}"]\n{provider_table(world.model.url, agent.api)}'
        f'[agents.{agent.name}]\nprovider = "up"\n'
        f'env.PATH = "{os.environ["AGENTS"]}:/usr/bin:/bin"',
        engine.pool("max = 1"),
    )
    world.pastor("trust", "add", "spare", "~/src/app")
    return repo
