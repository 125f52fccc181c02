"""Runs clang-tidy on the C++ files that are named, with the flags of a configured build/.

Nearly all of its time goes on library headers, so files go in batches that read those once.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BATCH_FILES = 24
FOLDER = Path("build/tidy")
DEFINITION = re.compile(
    r"^(?:(?:struct|class|enum class|using) (\w+)|[A-Za-z\[][^(={\n]*?(\w+)(?:[({]| =))", re.M
)


@dataclass
class Batch:
    flags: list[str]
    files: list[Path] = field(default_factory=list)
    private_names: set[str] = field(default_factory=set)


def private_names(file: Path) -> set[str]:
    """Those of its unnamed namespaces, and `main`. Two files that share one cannot be joined."""
    text = file.read_text()
    private = "".join(re.findall(r"(?ms)^namespace \{$(.*?)^\}  // namespace$", text))
    names = {kind or other for kind, other in DEFINITION.findall(private)}
    return names | set(re.findall(r"(?m)^int (main)\(", text))


def sources_in(compiled: Path) -> list[Path]:
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text())]


def flags_by_file() -> dict[Path, list[str]]:
    """Less GCC's precompiled headers and warnings, which clang does not know."""
    gccs_own = r" -Winvalid-pch -include \S+| -Wno-(restrict|maybe-uninitialized)| -o .*"
    return {
        file: shlex.split(re.sub(gccs_own, "", entry["command"]))[1:]
        for entry in json.loads(Path("build/compile_commands.json").read_text())
        for file in sources_in(Path(entry["file"]))
    }


def batches_of(files: list[Path]) -> list[Batch]:
    flags = flags_by_file()
    batches: list[Batch] = []
    for file in files:
        names = private_names(file)
        fitting = (
            batch
            for batch in batches
            if batch.flags == flags[file]
            and "main.cpp" not in (file.name, batch.files[0].name)  # It sets Catch's macros.
            and len(batch.files) < BATCH_FILES
            and not batch.private_names & names
        )
        batch = next(fitting, None) or Batch(flags[file])
        if not batch.files:
            batches.append(batch)
        batch.files.append(file)
        batch.private_names |= names
    return batches


def passes(number: int, batch: Batch) -> bool:
    joined = FOLDER / f"batch{number}.cpp"
    joined.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in batch.files))
    # What one file declares would count as shadowed in the next; the build checks for that.
    command = ["clang-tidy", "--quiet", str(joined), "--", *batch.flags, "-Wno-shadow"]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout + (result.stderr if result.returncode else ""), end="", flush=True)
    return result.returncode == 0


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    batches = batches_of(sorted(Path(name).resolve() for name in sys.argv[1:]))
    batches.sort(key=lambda batch: -len(batch.files))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(not all(list(pool.map(passes, range(len(batches)), batches))))


if __name__ == "__main__":
    main()
