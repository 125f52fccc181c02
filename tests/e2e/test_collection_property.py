"""Random repos, settings and git commands, with git itself as the judge of what was collected.

Each step writes words that occur nowhere else. The task's last lines ask git what it would commit,
and which words are anywhere in the workspace. `SEEDS=500` runs more cases.
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from commands import APP
from helpers import git
from repos import DEVELOP, LEVELS, add_submodule, publish, users_git

SEEDS = int(os.environ.get("SEEDS") or 24)
GROUPS = 3
FILES = ["a.txt", "src/b.txt", "src/deep/c", "doc/d e", "doc/é.txt", "x.rot", "out/built", "n.log"]
SETTINGS = [
    ("core.autocrlf", "true"),
    ("core.autocrlf", "input"),
    ("core.eol", "crlf"),
    ("core.fileMode", "false"),
    ("core.symlinks", "false"),
    ("core.splitIndex", "true"),
    ("core.untrackedCache", "true"),
    ("index.version", "4"),
    ("core.excludesFile", "~/ignores"),
    ("status.showUntrackedFiles", "no"),
    ("diff.ignoreSubmodules", "all"),
]
# F and G are files, W is a new word, and N a new name.
STEPS = [
    *['mkdir -p "$(dirname F)"; echo W >> F'] * 4,
    "printf 'W\\r\\n' >> F",
    "echo W > N",
    "mkdir N; echo W > N/file",
    "rm F",
    "rm F; mkdir F; echo W > F/inner",
    "rm -r src; echo W > src",
    "rm -r doc; ln -s src doc",
    "ln -s F N",
    "chmod +x F",
    "touch F",
    "git mv F N",
    "git add --all",
    "echo W > F; git add --force F",
    "echo W > N; git add --intent-to-add N",
    "git rm --cached F",
    "git update-index --chmod=+x F",
    "git update-index --assume-unchanged F; echo W >> F",
    *["echo W >> F; git add --all; git commit -m Step"] * 3,
    "git commit --all --amend -m Amended",
    "echo W >> F; git stash --include-untracked",
    "git switch --create N",
    "git switch --detach",
    "git switch --detach; echo W > N; git add N; git commit -m Aside; git switch -",
    "git switch -c N; echo W > F; git commit -am Side; git switch -;"
    " git merge --no-ff --no-commit N",
    "echo '*.txt' >> .gitignore",
    "echo '*.txt text eol=crlf' >> .gitattributes",
    "git sparse-checkout set src",
    "git sparse-checkout add doc",
    "git sparse-checkout disable",
    "git config core.autocrlf true",
    "git submodule update --init",
    "git submodule update --init; test -e lib/.git && echo W >> lib/code",
    "git submodule update --init;"
    " test -e lib/.git && echo W >> lib/code && git -C lib commit -am In",
    "git init N; echo W > N/file; git -C N add .; git -C N commit -m Nested",
    "git gc",
]
VERDICT = """
    GIT_INDEX_FILE=$(git rev-parse --git-path index); cp -p $GIT_INDEX_FILE $GIT_INDEX_FILE.judge
    export GIT_INDEX_FILE=$GIT_INDEX_FILE.judge
    git add --all --sparse 2>/dev/null; echo "tree $(git write-tree)"
    git ls-files -z --cached | xargs -0 grep -rhs -o 'word[0-9]*'
    git log --patch --text -m --format= HEAD $(git for-each-ref --format='%(refname)') |
        grep -o 'word[0-9]*'
    rm $GIT_INDEX_FILE; exit 0
"""


def make_repo(box, chance, level):
    shutil.rmtree(box.home / "src", ignore_errors=True)
    for old in ("origin.git", "library"):
        shutil.rmtree(box.folder / old, ignore_errors=True)
    (box.home / ".gitconfig").write_text("[user]\nname = T\nemail = t@t\n")
    (box.home / "ignores").write_text("*.log\n")
    box.repo = box.clone({".gitignore": "out/\n"})
    if level != "sandbox" and chance.random() < 0.4:
        for way in ("clean", "smudge"):
            git(box.repo, "config", f"filter.rot.{way}", "tr A-Z N-ZA-M")
        (box.repo / ".gitattributes").write_text("*.rot filter=rot\n")
    publish(box, {name: chance.choice(["ONE\n", "ONE\r\n"]) for name in chance.sample(FILES, 6)})
    if chance.random() < 0.4:
        add_submodule(box)
    for key, value in chance.sample(SETTINGS, chance.randrange(4)):
        users_git(box, "config", chance.choice(["--local", "--global"]), key, value)
    if chance.random() < 0.25:
        git(box.repo, "sparse-checkout", "set", chance.choice(["--sparse-index", "--cone"]), "src")


def make_script(chance):
    lines = []
    for number in range(chance.randrange(1, 9)):
        values = {"F": f"'{chance.choice(FILES)}'", "W": f"word{number}", "N": f"new{number}"}
        step = re.sub(r"\b[FWN]\b", lambda found: values[found[0]], chance.choice(STEPS))
        lines.append(f"({step}) >/dev/null 2>&1")
    return "\n".join(lines)


def words_in(folder):
    """In its files, and in whatever any ref or the stash of a repo there reaches."""
    text = subprocess.run(["grep", "-rhas", "word", folder], capture_output=True).stdout
    for repo in {entry.parent for entry in Path(folder).rglob(".git")}:
        history = ["git", "-C", repo, "log", "--patch", "--text", "-m", "--all", "--reflog"]
        text += subprocess.run(history, capture_output=True).stdout
    return set(re.findall(r"word\d+", text.decode(errors="replace")))


def check(world, box, seed):
    chance = random.Random(seed)
    level = chance.choice(LEVELS)
    make_repo(box, chance, level)
    script = make_script(chance)
    flags = ("--isolation", level, *chance.choice([(), DEVELOP]))
    task = world.finish(world.shell(script + VERDICT, *APP, *flags))
    workspace, said = task["workspace"], world.read(task["id"])
    case = f"seed {seed}, {flags}:\n{script}\n{said}\n{task['error']}\n{workspace}"
    assert task["state"] == "done", case

    kept = world.attempt("task", "keep", task["id"], "--branch", "kept")
    commit = "kept" if kept.returncode == 0 else workspace["base"]
    assert kept.returncode == 0 or not workspace["tip"], case + kept.stderr
    assert f"tree {git(box.repo, 'rev-parse', commit + '^{tree}')}" in said, case

    after = world.task(task["id"])["workspace"]
    stays = after.get("stays") or after["state"] == "changed"
    survivors = words_in(box.repo) | (words_in(workspace["path"]) if stays else set())
    assert set(re.findall(r"word\d+", said)) <= survivors, case
    assert not stays or after["remarks"] or after["left"], case
    if stays:
        world.pastor("task", "discard", task["id"])


@pytest.mark.parametrize("group", range(GROUPS))
def test_nothing_is_lost_and_nothing_is_added(world, group):
    box = world.one_machine()
    for seed in range(group, SEEDS, GROUPS):
        check(world, box, seed)
