#!/usr/bin/env bash
# The shared puzzles pass their expects, and the project's copies of them are unchanged.
set -euo pipefail

"$PUZL" test "$SHARED"/puzzles/*.puz | tail -n 1
for file in "$SHARED"/puzzles/*.puz; do
  name=$(basename "$file")
  if [ "$name" = corners.puz ]; then cmp "$file" "tests/$name"; else cmp "$file" "examples/$name"; fi
done
