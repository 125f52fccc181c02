"""The repo and the config: what `pastor init` writes, and the job of the guide."""

import os
import re

from agents import KEY, provider_table
from helpers import git
from world import ROOT

BUDGET = 2
DOLLARS_A_TOKEN = 20 / 1e6  # For output. Input is free.
JOB = "jobs/issues.toml"
TOKEN_FILE = "connectors/github-issues/.env"
# Each file ends with a deny, so that obeying half of the file would lift it.
DENIED = {"pastor.toml": "factor", "flock.toml": "tsort", JOB: "shuf"}
FILES = {
    ".gitignore": "deps\n",
    "Makefile": "deps:\n\tmkdir deps\ntest:\n\ttest -d deps\n\t! ls work/*.broken\n",
    "work/README": "Each issue has a file here.\n",
}


def publish_repo(gitea, folder):
    # These guard branches, of which none is protected, and each starts Gitea anew at every push.
    for hook in ("pre-receive", "update"):
        (gitea.repo / "hooks" / hook).unlink()
    gitea.call("owner", "PUT", "/collaborators/stranger", {"permission": "write"})
    git(folder.parent, "clone", "-q", gitea.repo, folder)
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Begin")
    git(folder, "push", "-q", gitea.url.replace("//", f"//owner:{gitea.tokens['owner']}@"))


def set_up_machine(box, forge_url):
    git(
        box.home,
        "clone",
        "-q",
        f"{forge_url}/owner/app".replace("127.0.0.1", box.gateway),
        "src/app",
    )
    (box.home / ".profile").write_text(f'export PATH="{os.environ["AGENTS"]}:$PATH"\n')


def guides_job(forge_url):
    guide = (ROOT / "docs/guides/from-issue-to-merge.md").read_text()
    [job] = re.findall(r"(?ms)^```toml\n(every.*?)^```", guide)
    for old, new in (
        ('every = "1m"', 'every = "5s"'),
        ("[connector]", f'[connector]\napi_url = "{forge_url}/api/v1"'),
        ("budget = 5", f'budget = {BUDGET}\nfollow_delay = "0s"'),
    ):
        assert old in job, f"the guide's job no longer has {old}"
        job = job.replace(old, new)
    return job


def configure(fleet, gitea, forge_url, model_url, phone_url):
    world = fleet.world
    world.pastor("init")
    world.env["PROVIDER_KEY"] = KEY
    settings = (
        f'ssh_config = "{world.ssh_config}"\nrequest_timeout = "5s"\n'
        + provider_table(model_url, "anthropic")
        + '[agents.claude]\nprovider = "up"\n'
        + f'[prices]\n"claude*" = {{ input = 0, output = {DOLLARS_A_TOKEN * 1e6:.0f} }}\n'
        + '[repos.app]\npath = "~/src/app"\nsetup = "make deps"\ncache_key = ["Makefile"]\n'
        + f'[notify.phone]\nwebhook = "{phone_url}"\ngather = "1s"\n'
        + 'on = ["failed", "stale", "partial", "follow", "outbox", "not kept", "job"]\n'
    )
    machines = "".join(
        f'[[machine]]\nname = "{box.name}"\nssh = "{box.address}"\nmin_disk = "10M"\n'
        for box in fleet.boxes
    )
    for name, text in (
        ("pastor.toml", settings + (world.config / "pastor.toml").read_text()),
        ("flock.toml", machines + '[[flock]]\nname = "all"\ndefault = true\n'),
        (JOB, guides_job(forge_url)),
    ):
        world.write_config(name, f'{text}deny = ["Bash({DENIED[name]}:*)"]\n')
    world.write_config(TOKEN_FILE, f"GH_TOKEN={gitea.tokens['owner']}\n")
