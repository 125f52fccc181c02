"""The mock GitHub's reviews, and their comments on lines."""

import collections
import itertools

from mock_github_rest import FIRST_ID, VIEWER, Refusal, found, required, route


class Reviews:
    def __init__(self, hub):
        self.hub = hub
        # By the number of the pull request.
        self.reviews, self.comments = collections.defaultdict(list), collections.defaultdict(list)
        self.review_ids, self.comment_ids = itertools.count(FIRST_ID), itertools.count(FIRST_ID)
        # The ids of threads' first comments. Only GraphQL tells of this.
        self.resolved = set()

    def add(self, number, state, body="", author="maintainer"):
        review = {"id": next(self.review_ids), "state": "PENDING", "body": body}
        review |= self.hub.written_by(author)
        review["commit_id"] = self.hub.pulls.find(number)["head"]["sha"]
        self.reviews[number].append(review)
        if state != "PENDING":
            self.submit(number, review, state)
        return review

    def submit(self, number, review, state):
        review.update(state=state, submitted_at=self.hub.touch(number))

    def dismiss(self, number, review):
        review["state"] = "DISMISSED"
        self.hub.touch(number, {"event": "review_dismissed"})

    def on_line(self, number, body, review=None, author="maintainer", path="sum.sh", line=1):
        """One that is sent on its own gets a review with no text."""
        review = review or self.add(number, "COMMENTED", author=author)
        now = self.hub.tick()
        comment = {"id": next(self.comment_ids), "pull_request_review_id": review["id"]}
        comment |= {"body": body, "path": path, "line": line, "original_line": line}
        comment |= {"diff_hunk": "@@ -1 +1 @@", "created_at": now, "updated_at": now}
        self.comments[number].append(comment | self.hub.written_by(review["user"]["login"]))
        return self.comments[number][-1]

    def reply(self, number, first, body, author="maintainer"):
        comment = self.on_line(number, body, None, author, first["path"], first["original_line"])
        comment["in_reply_to_id"] = first["id"]
        return comment

    def pending(self, number, is_viewers):
        """A review that has not been submitted is shown only to its author."""
        return {
            review["id"]
            for review in self.reviews[number]
            if review["state"] == "PENDING" and (review["user"]["login"] == VIEWER) == is_viewers
        }

    def visible_comments(self, number):
        hidden = self.pending(number, is_viewers=False)
        return [one for one in self.comments[number] if one["pull_request_review_id"] not in hidden]

    def threads(self, number):
        threads = collections.defaultdict(list)
        for comment in self.visible_comments(number):
            threads[comment.get("in_reply_to_id", comment["id"])].append(comment)
        return list(threads.values())

    @route("GET", r"/pulls/(\d+)/reviews", "pull_requests")
    def list_reviews(self, request, number):
        number = self.hub.pulls.find(number)["number"]
        hidden = self.pending(number, is_viewers=False)
        return self.hub.page(request, [r for r in self.reviews[number] if r["id"] not in hidden])

    @route("GET", r"/pulls/(\d+)/comments", "pull_requests")
    def list_comments(self, request, number):
        return self.hub.page(request, self.visible_comments(self.hub.pulls.find(number)["number"]))

    @route("POST", r"/pulls/(\d+)/comments/(\d+)/replies", "pull_requests")
    def create_reply(self, request, number, comment):
        number = int(number)
        first = found({one["id"]: one for one in self.comments[number]}.get(int(comment)))
        if "in_reply_to_id" in first or self.pending(number, is_viewers=True):
            raise Refusal(422, "Validation Failed")
        return self.reply(number, first, *required(request, "body"), VIEWER)
