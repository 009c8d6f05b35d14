#!/usr/bin/env bash
# Solves the first of Korf's 15-puzzles and most of Microban, and compares the costs with the published optima.
set -euo pipefail

# Prints the cost of each level, or the whole result if it is not a proved optimum.
costs() {
  "$PUZL" solve "$@" --json --timeout 30s | sed -E '/"optimal":true/s/.*"cost":([0-9]+).*/\1/'
}

# Prints a column of the first rows of a table that has a heading.
optima() {
  awk -F '\t' -v column="$2" -v rows="$3" 'NR > 1 && NR <= rows + 1 { print $column }' "$1"
}

cases=$SHARED/cases
awk 'NF >= 16 && ++boards <= 20' "$cases/korf100.txt" | costs - --set blank_first=true |
  diff - <(optima "$cases/korf100.tsv" 3 20)

# Level 93 is the first that takes more than a moment.
for metric in moves:2 pushes:3; do
  sed '/^; 93/,$d' "$cases/sokoban/Microban.txt" | costs - --metric "${metric%:*}" |
    diff - <(optima "$cases/sokoban/microban.tsv" "${metric#*:}" 92)
done

# Each jump takes one of the 32 pegs. A search from both ends would take many minutes.
[ "$(costs benches/race/jobs/pegs-english.puz)" = 31 ]
echo "20 tile boards and 92 Sokoban levels, in moves and in pushes, have their published optima."
