"""What is to happen to each issue, and what has been seen of it."""

from dataclasses import dataclass, field

CHANCES = {
    "fails_check": 0.25,
    "red_ci": 0.25,
    "review": 0.25,
    "conflict": 0.2,
    "breaks_deny": 0.3,
    "overspends": 0.04,
    "overspends_on_review": 0.03,
}
# So that even a run of four issues has every twist.
FIRST = [
    {"overspends"},
    {"fails_check", "red_ci", "breaks_deny"},
    {"review", "conflict"},
    {"review", "overspends_on_review"},
]


@dataclass
class Story:
    twists: set
    issue: int = None
    pull: int = None
    task: str = None
    ending: str = None  # "merged" or "given up"
    requests: list = field(default_factory=list)  # A mark for each thing that a person asked for.
    retries: int = 0
    played: set = field(default_factory=set)  # The twists that people have brought about.
    heads: list = field(default_factory=list)  # Each commit that CI has run on.

    @property
    def file(self):
        return f"work/{self.issue}"

    def is_meant_to_fail(self):
        return bool(self.twists & {"overspends", "overspends_on_review"})


def make_stories(random, count):
    stories = [Story(set(twists)) for twists in FIRST[:count]]
    while len(stories) < count:
        twists = {twist for twist, chance in CHANCES.items() if random.random() < chance}
        stories.append(Story(twists | {"review"} if "overspends_on_review" in twists else twists))
    return stories
