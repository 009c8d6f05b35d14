#!/usr/bin/env bash
# Lints the race, and runs its short jobs for their answers. No time is judged.
venv=target/race-venv
[ -x $venv/bin/mypy ] || { python3 -m venv $venv && $venv/bin/pip install -q ruff mypy; }

$venv/bin/ruff check --no-cache benches/race
$venv/bin/mypy --strict --cache-dir $venv/cache benches/race
printf '%s\n' benches/race/*.cpp | xargs -n 1 cppcheck --quiet --error-exitcode=1 --enable=warning,portability
g++ -std=c++17 -march=native -Wall -Werror -fsyntax-only benches/race/*.cpp
benches/race/race.py "$PUZL" klotski rush tiles cube fifteen-hole fifteen-cells hanoi-lists
