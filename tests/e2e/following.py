"""A repo on the real Gitea, a machine that has a clone of it, and the people around them."""

import json

from helpers import eventually, git
from procfs import kill

SUM = "add() { echo $(($1 - $2)); }\n"
TEST = '. ./sum.sh; [ "$(add 2 2)" = 4 ]\n'
FIX = "sed -i 's/ - / + /' sum.sh"
DISPATCH = {
    "repo": "~/src/app",
    "prompt": "Fix #{{ item.number }}: {{ item.title }}",
    "deliver": "pr",
    "follow": ["checks", "reviews", "conflicts"],
    "follow_delay": "0s",
    "backfill": "1h",
}


def turn(command, summary="done: as asked", title=None):
    """One round of the scripted model."""
    named = f" --title '{title}'" if title else ""
    return [
        {"shell": command},
        {"shell": f"pastor task done --current --summary '{summary}'{named}"},
        {"text": "Done."},
    ]


class Project:
    """The config is that of `pastor init`, with one machine."""

    def __init__(self, world, gitea):
        self.world, self.gitea = world, gitea
        world.pastor("init")
        self.box = world.one_machine(pastor=(world.config / "pastor.toml").read_text())
        self.box.install_claude(world.model)
        login = f"//owner:{gitea.tokens['owner']}@"
        self.clone = world.folder / "clone"
        git(world.folder, "clone", "-q", gitea.url.replace("//", login), self.clone)
        self.push("main", {"sum.sh": SUM, "test.sh": TEST})
        git(world.folder, "clone", "-q", gitea.url, self.box.home / "src/app")
        world.pastor("trust", "add", "box", "~/src/app")
        self.label = self.call("POST", "/labels", {"name": "go", "color": "#000000"})["id"]

    def job(self, connector=None, **keys):
        source = {"use": "github-issues", "repo": "owner/app", "api_url": self.gitea.api}
        self.world.job("fix", source | {"label": "go"} | (connector or {}), DISPATCH | keys)

    # What people do.

    def call(self, method, path, body=None, user="owner"):
        return self.gitea.call(user, method, path, body)

    def labelled_issue(self, title="The sum is wrong"):
        number = self.gitea.open("owner", title)
        self.call("POST", f"/issues/{number}/labels", {"labels": [self.label]})
        return number

    def say(self, number, text, user="owner"):
        self.call("POST", f"/issues/{number}/comments", {"body": text}, user)

    def make_writer(self):
        self.call("PUT", "/collaborators/stranger", {"permission": "write"})

    def review(self, number, text, path="sum.sh", line=1, user="stranger"):
        comment = {"path": path, "new_position": line, "body": text}
        body = {"event": "REQUEST_CHANGES", "body": "Nearly.", "comments": [comment]}
        self.call("POST", f"/pulls/{number}/reviews", body, user)

    def set_status(self, ref, state, description=""):
        body = {"state": state, "context": "ci/lint", "description": description}
        self.call("POST", f"/statuses/{self.tip(ref)}", body)

    def push(self, branch, files, start=None):
        git(self.clone, "fetch", "-q")
        git(self.clone, "checkout", "-q", "--detach", f"origin/{start or branch}")
        for name, text in files.items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clone / name).write_text(text)
        git(self.clone, "add", ".")
        git(self.clone, "commit", "-qm", "A person's commit")
        git(self.clone, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        return self.tip(branch)

    def merge(self, number):
        title = self.call("GET", f"/pulls/{number}")["title"].removeprefix("WIP: ")
        self.call("PATCH", f"/pulls/{number}", {"title": title})

        def merged():
            try:  # Gitea takes a moment to see that it can.
                return self.call("POST", f"/pulls/{number}/merge", {"Do": "merge"}) or True
            except OSError:
                return False

        eventually(merged)

    # What there is to see.

    def tip(self, ref):
        return git(self.gitea.repo, "rev-parse", ref)

    def file(self, ref, path):
        return git(self.gitea.repo, "show", f"{ref}:{path}")

    def comments(self, number, count=0):
        """pastor's own, once there are that many."""

        def posted():
            bodies = (one["body"] for one in self.call("GET", f"/issues/{number}/comments"))
            return [body for body in bodies if "<!-- pastor " in body]

        eventually(lambda: self.is_all_sent() and len(posted()) >= count)
        return posted()

    def is_all_sent(self):
        """A write that a killed head has cut off would wait longer than a test does."""
        entries = self.world.json("outbox", "list")
        for entry in entries:
            if "no clear answer" in (entry["error"] or ""):
                self.world.attempt("outbox", "send", entry["id"])
        return not entries

    def run(self):
        report = json.loads(self.world.pastor("job", "run", "fix", "--json"))
        assert not report["warning"], report
        return report

    def run_until_continued(self):
        """A round that needs a new workspace waits until the last one is gone."""
        return eventually(lambda: self.run()["continued"])

    def pull(self, task=1):
        return self.world.task(task)["pull"]

    def kill_head(self):
        kill(self.world.head_pid())
