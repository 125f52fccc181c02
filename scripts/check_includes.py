"""Checks which folder includes which, as docs/architecture.md lays it down."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SHARED = {"core", "profiles", "agents", "transport", "connectors"}
MAY_USE: dict[str, set[str]] = {
    "core": set(),
    "profiles": {"core"},
    "agents": {"core", "profiles"},
    "transport": {"core"},
    "connectors": {"core"},
    "runner": {"core", "profiles", "agents"},
    "head": SHARED,
    "cmd": SHARED | {"runner", "head"},
}
INPUT_OR_OUTPUT = re.compile(
    r"core/base/(alarm|ancestry|files|lines|loop|memory_file|process|sockets)\.hpp"
    r"|transport/.*|connectors/http\.hpp"
    r"|(fcntl|poll|spawn|unistd|sys/\w+)\.h|cstdio|filesystem|fstream|iostream|thread"
)


@dataclass
class Include:
    file: Path
    line: int
    header: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: includes {self.header}"

    def folders(self, depth: int) -> tuple[str, str]:
        """The one that includes, and the one that is included."""
        user, used = self.file.parent, Path(self.header).parent
        return "/".join(user.parts[:depth]), "/".join(used.parts[:depth])


def read_includes() -> Iterator[Include]:
    for file in sorted(file for top in MAY_USE for file in Path(top).rglob("*.[ch]pp")):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if found := re.match(r'#include ["<](.*?)[">]', line):
                yield Include(file, number, found[1])


def forbidden(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        user, used = include.folders(1)
        if used in {*MAY_USE, "tests"} - MAY_USE[user] - {user}:
            yield f"{include}, but {user}/ may not use {used}/"
        if include.folders(2)[0] != "head/state":
            continue
        if used == "head" and include.folders(2)[1] != "head/state":
            yield f"{include}, but head/state/ only decides, and uses no other part of the head"
        if INPUT_OR_OUTPUT.fullmatch(include.header):
            yield f"{include}, but head/state/ does no I/O"


def cycles_in_head(includes: list[Include]) -> Iterator[str]:
    uses: dict[str, dict[str, Include]] = defaultdict(dict)
    for include in includes:
        user, used = include.folders(2)
        if user != used and include.folders(1) == ("head", "head"):
            uses[user].setdefault(used, include)
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        steps = "".join(f"\n  {uses[user][used]}" for user, used in zip(cycle, cycle[1:]))
        yield f"these folders form a cycle: {' -> '.join(cycle)}{steps}"


def main() -> None:
    includes = list(read_includes())
    problems = [*forbidden(includes), *cycles_in_head(includes)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
