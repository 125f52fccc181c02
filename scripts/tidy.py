"""Runs clang-tidy on the C++ files that are named, with the flags of a configured build/.

Nearly all of its time goes on library headers, so each library's files are checked as one. That
also finds any private name that two of them have in common, which the build does not allow. Small
libraries and programs are checked along with a neighbour.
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
# Targets that are checked as one. Any other is checked by itself.
TOGETHER = [
    ("core", "core_of_head", "hot"),
    ("head", "pastor-head"),
    ("runner", "agents", "pastor-runner"),
    ("cli", "commands", "pastor"),
    ("transport", "pools", "pastor-pool", "connectors", "pastor-connector"),
    ("unit-tests", "simulation", "fuzz"),
]

Targets = dict[str, list[Path]]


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


def passes(targets: Targets, flags: dict[Path, list[str]]) -> bool:
    files = [file for some in targets.values() for file in some]
    joined = FOLDER / f"{'+'.join(targets)}.cpp"
    joined.write_text(
        "".join(
            f'#define main main{number}\n#include "{file}"  // NOLINT\n#undef main\n'
            for number, file in enumerate(files)
        )
    )
    # The flags differ only in optimization, and in the few macros that a file adds.
    fullest = max((flags[file] for file in files), key=len)
    # What one file declares would count as shadowed in the next, and a renamed `main` would need a
    # `return`. The build checks for both.
    quiet = ["-Wno-shadow", "-Wno-return-type"]
    command = ["clang-tidy", "--quiet", str(joined), "--", *fullest, *quiet]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode and len(targets) > 1 and "[clang-diagnostic-" in result.stdout:
        # Two targets may well have a private name in common.
        error = next(line for line in result.stdout.splitlines() if "[clang-diagnostic-" in line)
        print(f"Checking {', '.join(targets)} apart, which is slower, after: {error}", flush=True)
        return all([passes({target: some}, flags) for target, some in targets.items()])
    print(result.stdout + (result.stderr if result.returncode else ""), end="", flush=True)
    return result.returncode == 0


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    flags = flags_by_file()
    target_of = {file: target for file, target, _ in compilations()}
    batches: dict[str, Targets] = defaultdict(dict)
    for file in sorted(Path(name).resolve() for name in sys.argv[1:]):
        # The unit tests' main.cpp sets Catch's macros, and so stands alone.
        target = "main" if file.name == "main.cpp" else target_of[file]
        batch = next((group[0] for group in TOGETHER if target in group), target)
        batches[batch].setdefault(target, []).append(file)
    largest_first = sorted(batches.values(), key=lambda batch: -sum(map(len, batch.values())))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = [pool.submit(passes, batch, flags) for batch in largest_first]
    sys.exit(not all(check.result() for check in checks))


if __name__ == "__main__":
    main()
