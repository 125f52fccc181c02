"""The people and the CI around the repo. They use only Gitea, and act on what pastor says."""

import base64
import re
from urllib.error import HTTPError

from helpers import git

MOST_RETRIES = 4
MOST_MERGE_ATTEMPTS = 120
TEAMMATES_LINE = "a-teammates-line"


class People:
    def __init__(self, gitea, stories, later, note):
        self.gitea, self.stories, self.later, self.note = gitea, stories, later, note
        self.label = self.call("POST", "/labels", {"name": "pastor", "color": "#000000"})["id"]
        self.have_read = set()

    def call(self, method, path, body=None, user="owner"):
        return self.gitea.call(user, method, path, body)

    def open_issue(self, story):
        story.issue = self.gitea.open("owner", "It needs work")
        self.call("POST", f"/issues/{story.issue}/labels", {"labels": [self.label]})
        self.note(f"#{story.issue} is opened: {', '.join(sorted(story.twists)) or 'plain'}")

    def read_comments(self, number):
        issue = number
        if not any(story.issue == number for story in self.stories):
            issue = int(re.match(r"Closes #(\d+)", self.call("GET", f"/pulls/{number}")["body"])[1])
        [story] = [story for story in self.stories if story.issue == issue]
        for comment in self.call("GET", f"/issues/{number}/comments"):
            if "<!-- pastor " in comment["body"] and comment["id"] not in self.have_read:
                self.have_read.add(comment["id"])
                self.react(story, comment["body"].splitlines()[0])

    def read_notice(self, need):
        """Of a change that could not be delivered, which no comment need tell of."""
        for story in self.stories:
            if story.task == need["subject"] and not story.ending:
                self.retry_or_give_up(story, need["text"])

    def react(self, story, said):
        self.note(f"#{story.issue}: {said}")
        if task := re.search(r"\bt-\d+", said):
            story.task = task[0]
        if link := re.search(r"/pulls/(\d+)", said):
            story.pull = int(link[1])
        if story.ending:
            return
        if re.search(r"needs a person|ended as \*\*(?!done)", said):
            self.retry_or_give_up(story, said)
        elif link or "has worked on" in said:
            self.look_at_pull(story)

    def new_request(self, story):
        """The agent copies each such mark that it hears into its work."""
        story.requests.append(f"request-{story.issue}-{len(story.requests) + 1}")
        return story.requests[-1]

    def retry_or_give_up(self, story, said):
        if re.search("budget|its limit", said) or story.retries == MOST_RETRIES:
            return self.end(story, "given up")
        story.retries += 1
        text = {"body": f"@pastor Please try again: {self.new_request(story)}"}
        path = f"/issues/{story.pull or story.issue}/comments"
        # A full disk would else use up every retry at once.
        self.later(3 * (story.retries - 1), lambda: self.call("POST", path, text))

    def look_at_pull(self, story):
        branch = self.call("GET", f"/pulls/{story.pull}")["head"]["ref"]
        head = git(self.gitea.repo, "rev-parse", branch)
        words = git(self.gitea.repo, "show", f"{head}:{story.file}").split()
        story.heads.append(head)
        if git(self.gitea.repo, "ls-tree", head, f"{story.file}.untidy"):
            story.played.add("red_ci")
            self.set_status(head, "failure", f"{story.file} is untidy")
        elif story.requests and story.requests[-1] not in words:
            pass  # Another round is owed.
        elif "review" in story.twists - story.played:
            self.set_status(head, "success")
            self.ask_for_changes(story)
        elif "conflict" in story.twists - story.played:
            # While CI is awaited, pastor reads the pull request at each poll.
            self.set_status(head, "pending")
            self.push_conflict(story)
        elif "conflict" not in story.twists or TEAMMATES_LINE in words:
            self.set_status(head, "success")
            self.call("PATCH", f"/pulls/{story.pull}", {"title": f"Fix issue {story.issue}"})
            self.merge(story, head)

    def set_status(self, commit, state, description=""):
        status = {"state": state, "context": "ci/lint", "description": description}
        self.call("POST", f"/statuses/{commit}", status)

    def ask_for_changes(self, story):
        story.played.add("review")
        comment = {"path": story.file, "new_position": 1, "body": self.new_request(story)}
        review = {"event": "REQUEST_CHANGES", "body": "Nearly.", "comments": [comment]}
        self.call("POST", f"/pulls/{story.pull}/reviews", review, user="stranger")

    def push_conflict(self, story):
        story.played.add("conflict")
        content = base64.b64encode(f"{TEAMMATES_LINE}\n".encode()).decode()
        self.call("POST", f"/contents/{story.file}", {"content": content})

    def merge(self, story, head, attempts=1):
        try:
            self.call("POST", f"/pulls/{story.pull}/merge", {"Do": "merge", "head_commit_id": head})
        except HTTPError as refusal:  # Gitea takes a moment to see that it can.
            # Git says whether it truly conflicts.
            assert attempts < MOST_MERGE_ATTEMPTS, (
                story.pull,
                refusal.read(),
                git(self.gitea.repo, "merge-tree", "--write-tree", "main", head),
            )
            return self.later(1, lambda: self.merge(story, head, attempts + 1))
        self.end(story, "merged")

    def end(self, story, ending):
        story.ending = ending
        self.note(f"#{story.issue} is {ending}")
