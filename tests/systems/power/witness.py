"""What the rounds themselves wrote, outside the VM."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Line:
    mark: int  # Each prompt has its own.
    task: int
    round: int


@functools.lru_cache(maxsize=256)
def lines_in(file: Path, size: int, word: str) -> list[Line]:
    """A line that a cut has torn counts as soon as it names its round."""
    found = re.findall(rf"(?m)^{word} (\d+) t(\d+)-r(\d+)-", file.read_text()[:size])
    return [Line(*map(int, numbers)) for numbers in found]


def witnessed(folder: Path, word: str) -> list[Line]:
    """`word` is "start" or "end". This is polled, so it reads only the files that have grown."""
    files = folder.glob("witness.*")
    return [line for file in files for line in lines_in(file, file.stat().st_size, word)]
