"""Converts hand-written tests of an LLVM checkout with update-checks, and counts the checks lost.

The count shares no code with update-checks. LLVM's FileCheck says which lines of the output each
check matches, before and after. A check is lost if no check matches one of its lines any more. A
CHECK-NOT is lost if it is gone, and part of the range that it guarded is now checked by nothing.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

FOLDERS = ["Analysis", "CodeGen", "Transforms"]
CALL = re.compile(r"\bFileCheck\b((?:'[^']*'|\"[^\"]*\"|[^|&;<>'\"])*)")
RESULT = re.compile(
    r"^.*:(\d+):\d+: remark: [\w-]+?(-NOT|-LABEL)?: (?:expected|excluded) string (?:not )?found.*\n"
    r"(.*)\n.*\n<stdin>:(\d+):\d+: note: (?:found here|scanning from here)$",
    re.MULTILINE,
)


@dataclass
class Reading:
    """What one call of FileCheck looks at. Lines of the output count from 1."""

    passes: bool
    # The line of each check in the test, its text, and its line in the output.
    matches: list[tuple[int, str, int]] = field(default_factory=list)
    forbids: list[tuple[int, str, int]] = field(default_factory=list)
    labels: set[int] = field(default_factory=set)


@dataclass
class Case:
    test: Path
    calls: list[list[str]]
    inputs: list[bytes]


def run_lines(test: Path) -> list[str]:
    text = test.read_text(errors="replace")
    joined = "\n".join(re.findall(r"RUN:(.*)", text)).replace("\\\n", " ")
    for word, path in [("%s", test), ("%S", test.parent), ("%t", test.with_suffix(".tmp"))]:
        joined = joined.replace(word, str(path))
    return joined.splitlines()


def filecheck_calls(test: Path) -> list[list[str]]:
    return [shlex.split(call[1]) for line in run_lines(test) for call in CALL.finditer(line)]


def capture(test: Path) -> Case | None:
    """Runs the test with `cat` for FileCheck. Gives nothing if it needs lit, or a tool fails."""
    script = "\n".join(run_lines(test))
    files: list[Path] = []

    def saved(_: re.Match[str]) -> str:
        files.append(test.with_suffix(f".input{len(files)}"))
        return f"cat > {files[-1]} "

    if "%" in script or "input-file" in script or "not FileCheck" in script:
        return None
    script = "\n".join(CALL.sub(saved, line) for line in script.splitlines())
    command = ["timeout", "10", "bash", "-eo", "pipefail", "-c", script]
    if (
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=False
        ).returncode
        != 0
    ):
        return None
    return Case(test, filecheck_calls(test), [file.read_bytes() for file in files])


def read(arguments: list[str], output: bytes) -> Reading:
    command = ["FileCheck", "-vv", "-dump-input=never", *arguments]
    done = subprocess.run(command, input=output, capture_output=True, check=False)
    reading = Reading(done.returncode == 0)
    for line, suffix, text, found in RESULT.findall(done.stderr.decode(errors="replace")):
        check = (int(line), text.partition(":")[2].strip(), int(found))
        if check[1] != "{{.*}}":
            (reading.forbids if suffix == "-NOT" else reading.matches).append(check)
        if suffix == "-LABEL":
            reading.labels.add(int(found))
    return reading


def lost_lines(old: Reading, new: Reading, output: bytes) -> set[int]:
    """The lines of the old test whose checks are lost."""
    lines = output.split(b"\n")
    matched = {found for _, _, found in new.matches}
    unchecked = {n for n, text in enumerate(lines, 1) if re.search(rb"[A-Za-z0-9]", text)} - matched
    lost, moved = set(), {}
    for line, text, found in old.matches:
        # A check of just the name finds it in `.globl f`, and means the label that follows.
        label = min((n for n in new.labels if n >= found), default=None)
        if label and text.encode() in lines[label - 1]:
            moved[found] = label
        elif found in unchecked:
            lost.add(line)
    # A label and the first line of a body have only the prologue's directives between them.
    for label in new.labels:
        unchecked -= set(range(label, min((n for n in matched if n > label), default=label)))
    for line, text, start in old.forbids:
        end = min((found for at, _, found in old.matches if at > line), default=len(lines) + 1)
        is_kept = any(text == other for _, other, _ in new.forbids)
        if not is_kept and unchecked.intersection(range(moved.get(start, start) + 1, end)):
            lost.add(line)
    return lost


def candidates(root: Path, most_bytes: int) -> list[Path]:
    """Hand-written tests that pipe llc or opt into FileCheck, in an order that looks random."""
    files = (f for folder in FOLDERS for f in (root / folder).rglob("*") if f.is_file())
    tests = []
    for file in files:
        name = str(file.relative_to(root))
        if file.suffix in (".ll", ".mir") and not re.search("Inputs|crash|fuzz", name):
            tests.append((hashlib.sha256(name.encode()).digest(), file))
    return [file for _, file in sorted(tests) if file.stat().st_size <= most_bytes]


def is_convertible(test: Path) -> bool:
    text = test.read_text(errors="replace")
    pipes = any(re.search(r"\b(llc|opt) [^|]*\| *FileCheck", line) for line in run_lines(test))
    return pipes and "autogenerate" not in text.partition("\n")[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path, help="llvm/test in a checkout of the LLVM on PATH")
    parser.add_argument("--update-checks", default="update-checks", help="the program to judge")
    parser.add_argument("--count", type=int, default=1000, help="how many tests that pass to take")
    parser.add_argument("--skip", type=int, default=0, help="how many files to pass over first")
    parser.add_argument("--max-bytes", type=int, default=50_000, help="leave larger files out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cases: list[tuple[Case, bytes, list[Reading]]] = []
        for source in candidates(options.tests, options.max_bytes)[options.skip :]:
            if len(cases) < options.count and is_convertible(source):
                test = Path(folder, source.relative_to(options.tests))
                test.parent.mkdir(parents=True, exist_ok=True)
                case = capture(Path(shutil.copy(source, test)))
                old = [read(*call) for call in zip(case.calls, case.inputs)] if case else []
                if case and old and all(reading.passes for reading in old):
                    cases.append((case, test.read_bytes(), old))
        names = [str(case.test.relative_to(folder)) for case, _, _ in cases]
        subprocess.run(
            [options.update_checks, *names], cwd=folder, stdout=subprocess.DEVNULL, check=False
        )
        converted = [
            name for name, case in zip(names, cases) if case[0].test.read_bytes() != case[1]
        ]
        command = [options.update_checks, "--check", *converted]
        again = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        changing = re.findall(
            r"^stale: (.*)|^([^:\s]+)\S* error: ", again.stdout + again.stderr, re.MULTILINE
        )
        for name in map("".join, changing):
            print(f"{name}: a second update changes it, or fails")
        counts = Counter({"tests that a second update does not leave as they are": len(changing)})
        for name, (case, _, old) in zip(names, cases):
            if name not in converted:
                counts["tests left alone"] += 1
                continue
            new = [read(*call) for call in zip(filecheck_calls(case.test), case.inputs)]
            lost = set().union(*map(lost_lines, old, new, case.inputs))
            fails = len(new) != len(old) or not all(reading.passes for reading in new)
            counts["tests converted"] += 1
            counts["tests that now fail"] += fails
            counts["checks before"] += len({c[0] for r in old for c in r.matches + r.forbids})
            counts["checks lost"] += len(lost)
            if lost or fails:
                print(f"{name}: {'fails; ' * fails}lost the checks at lines {sorted(lost)}")
    for what, count in sorted(counts.items()):
        print(f"{count:8} {what}")
    return int(counts["checks lost"] + counts["tests that now fail"] > 0)


if __name__ == "__main__":
    sys.exit(main())
