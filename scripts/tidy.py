"""Runs clang-tidy on the C++ files that are named, with the flags of a configured build/.

Nearly all of its time goes on library headers, so each library's files are checked as one. That
also finds any private name that two of them have in common, which the build does not allow.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path("build/tidy")
# Precompiled headers, warnings and parameters that clang does not know, and the output.
GCCS_OWN = (
    r" -Winvalid-pch -include \S+| -Wno-(restrict|maybe-uninitialized|subobject-linkage)"
    r"| --param=\S+| -o .*"
)


def sources_in(compiled: Path) -> list[Path]:
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text())]


def compilations() -> Iterator[tuple[Path, str, list[str]]]:
    """Each source file, with its target and its flags."""
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        target = re.findall(r" -o CMakeFiles/(\S+?)\.dir/", entry["command"])[0]
        flags = shlex.split(re.sub(GCCS_OWN, "", entry["command"]))[1:]
        for file in sources_in(Path(entry["file"])):
            yield file, target, flags


def flags_by_file() -> dict[Path, list[str]]:
    return {file: flags for file, _, flags in compilations()}


def passes(number: int, flags: tuple[str, ...], files: list[Path]) -> bool:
    joined = FOLDER / f"batch{number}.cpp"
    joined.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
    # What one file declares would count as shadowed in the next; the build checks for that.
    command = ["clang-tidy", "--quiet", str(joined), "--", *flags, "-Wno-shadow"]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout + (result.stderr if result.returncode else ""), end="", flush=True)
    return result.returncode == 0


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    known = {file: (target, tuple(flags)) for file, target, flags in compilations()}
    batches: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for file in sorted(Path(name).resolve() for name in sys.argv[1:]):
        target, flags = known[file]
        # The unit tests' main.cpp sets Catch's macros, and so stands alone.
        batches["" if file.name == "main.cpp" else target, flags].append(file)
    largest_first = sorted(batches.items(), key=lambda batch: -len(batch[1]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = [
            pool.submit(passes, number, flags, files)
            for number, ((_, flags), files) in enumerate(largest_first)
        ]
    sys.exit(not all(check.result() for check in checks))


if __name__ == "__main__":
    main()
