"""What the rounds themselves wrote, outside the VM."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Line:
    word: str  # "start" or "end"
    mark: int  # Each prompt has its own.
    task: int
    round: int


def witnessed(folder: Path, word: str) -> list[Line]:
    """A line that a cut has torn counts as soon as it names its round."""
    text = "\n".join(file.read_text() for file in sorted(folder.glob("witness.*")))
    found = re.findall(rf"(?m)^{word} (\d+) t(\d+)-r(\d+)-", text)
    return [Line(word, *map(int, numbers)) for numbers in found]
