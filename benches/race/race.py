#!/usr/bin/env python3
"""Races puzl against single-purpose solvers, one thread each, and checks both answers.

usage: race.py PUZL [JOB...]

Each side runs in turn as a fresh process, and its best time counts. A job of a few milliseconds is timed by the
`seconds` that each side prints, and the others by the wall clock. A ratio under 1 means that puzl is faster.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Job(NamedTuple):
    """One question, as each side is asked it. A command begins with the JSON key of its answer."""

    kind: str
    peer: str
    puzl: str
    answer: float
    tolerance: float = 0
    is_brief: bool = False


FIFTEEN = "moves tiles_ida 10 14 5 1 9 2 3 11 13 7 8 4 0 6 15 12"
JOBS = {
    "klotski": Job("solve", "moves klotski ABBC/ABBC/DEEF/DGHF/I..J", "cost solve klotski --level 1", 81, 0, True),
    "rush": Job("solve", "moves rush GBB.L.GHI.LMGHIAAMCCCK.M..JKDDEEJFF.", "cost solve rush-hour", 51, 0, True),
    "tiles": Job("count", "states tiles_bfs 2 5", "states explore --count tiles-2x5.puz", 1814400),
    "cube": Job("count", "states cube", "states explore --count pocket-cube", 3674160),
    "hanoi": Job("count", "states hanoi 12", "states explore --count hanoi --level 2 --set disks=12", 16777216),
    "pegs": Job("count", "with_images pegs", "states explore --count pegs-english.puz", 187636299),
    "2048": Job(
        "play", "mean_score game2048 200000", "mean_score autoplay 2048 --player random --games 200000", 1095, 10
    ),
    "fifteen": Job("wording", FIFTEEN, "cost solve fifteen.puz --level layer", 53),
    "fifteen-hole": Job("wording", FIFTEEN, "cost solve fifteen.puz --level hole", 53),
    "fifteen-cells": Job("wording", FIFTEEN, "cost solve fifteen.puz --level cells", 53),
    "hanoi-lists": Job("wording", "states hanoi 12", "states explore --count hanoi-lists.puz", 16777216),
}


def timed(command: list[str], key: str, job: Job) -> float:
    """The seconds that one run takes. A wrong answer ends the race."""
    began = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, cwd=HERE / "jobs", timeout=300, check=True)
    wall = time.perf_counter() - began
    result = json.loads(done.stdout)
    if abs(result[key] - job.answer) > job.tolerance:
        sys.exit(f"{' '.join(command)} gave {result[key]}, not {job.answer}")
    return float(result["seconds"]) if job.is_brief else wall


def race(puzl: Path, job: Job, build: Path) -> tuple[float, float]:
    """The best time of puzl, and of its peer."""
    (their_key, name, *theirs), (our_key, *ours) = job.peer.split(), job.puzl.split()
    subprocess.run(["g++", "-std=c++17", "-O3", "-march=native", HERE / f"{name}.cpp", "-o", build / name], check=True)
    ours, theirs = [str(puzl), *ours, "--threads", "1", "--json"], [str(build / name), *theirs]
    rounds = [(timed(ours, our_key, job), timed(theirs, their_key, job)) for _ in range(25 if job.is_brief else 3)]
    return min(own for own, _ in rounds), min(other for _, other in rounds)


def main() -> None:
    if len(sys.argv) < 2 or any(name not in JOBS for name in sys.argv[2:]):
        sys.exit(f"{__doc__}\njobs: {' '.join(JOBS)}")
    ratios: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as build:
        for name in sys.argv[2:] or JOBS:
            ours, theirs = race(Path(sys.argv[1]).resolve(), JOBS[name], Path(build))
            print(f"{name:14} puzl {ours:8.4f} s   peer {theirs:8.4f} s   {ours / theirs:5.2f}x", flush=True)
            for kind in ["wording"] if JOBS[name].kind == "wording" else [JOBS[name].kind, "all but wordings"]:
                ratios.setdefault(kind, []).append(ours / theirs)
    for kind, some in sorted(ratios.items()):
        print(f"geometric mean of {len(some)}, {kind}: {statistics.geometric_mean(some):.2f}x")


if __name__ == "__main__":
    main()
