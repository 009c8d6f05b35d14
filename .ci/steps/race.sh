#!/usr/bin/env bash
# Lints the race, and runs its short jobs for their answers. No time is judged.
ruff check --no-cache benches/race
mypy --strict --cache-dir /dev/null benches/race
printf '%s\n' benches/race/*.cpp | xargs -n 1 cppcheck --quiet --error-exitcode=1 --enable=warning,portability
g++ -std=c++17 -march=native -Wall -Werror -fsyntax-only benches/race/*.cpp
benches/race/race.py "$PUZL" klotski rush tiles cube fifteen-hole fifteen-cells hanoi-lists
