#!/usr/bin/env bash
# Checks `judge` and `solve` on other people's files, whose answers are known.
set -euo pipefail
cases=$SHARED/cases

# Compares standard input with what is expected.
same() {
  diff -u --label "expected: $1" --label got <(printf '%s\n' "$2") -
  echo "ok: $1"
}

# One field of each line of JSON, or else its status, all on one line.
field() {
  sed -E "s/.*\"$1\":([0-9]+).*/\1/; s/.*\"status\":\"([a-z]+)\".*/\1/" | paste -sd' '
}

# One column of a table with a header, on one line.
column() {
  tail -n +2 "$1" | cut -f "$2" | paste -sd' '
}

awk -F'\t' 'NR > 1 {
  height = split($2, rows, "/")
  print "field", length(rows[1]), "by", height, "; move", $3, "to", $4, ":", $5
  for (y = 1; y <= height; y++) print rows[y]
}' "$cases/klotski.tsv" | "$PUZL" judge | same "Klotski optima" "$(column "$cases/klotski.tsv" 6)"

# One maze has two shortest routes, which are mirror images.
for input in "$cases"/abbott/*.in; do
  "$PUZL" judge "$input" | sed '/^TieLeftOrRight$/{n;s/(2,3) (1,3)/(2,1) (1,1)/;}' |
    same "Abbott $(basename "$input")" "$(cat "${input%.in}.out")"
done

"$PUZL" solve "$cases/rush.tsv" --json | field cost | same "Rush Hour moves" "$(column "$cases/rush.tsv" 2)"
"$PUZL" solve "$cases/rush.tsv" --json --metric steps | field cost | same "Rush Hour steps" "$(column "$cases/rush.tsv" 3)"
"$PUZL" explore "$cases/rush.tsv" --json --count | field states | same "Rush Hour states" "$(column "$cases/rush.tsv" 4)"

for form in "$cases"/sokoban/forms/*; do
  for metric in moves pushes; do "$PUZL" solve "$form" --json --metric $metric; done | field cost |
    same "Sokoban $(basename "$form")" "21 5"
done

code=0
edges=$("$PUZL" solve "$cases/sokoban/edges.xsb" --json 2>/dev/null) || code=$?
echo "$(field cost <<<"$edges"), exit $code" |
  same "Sokoban edges" "5 0 unsolvable unsolvable unsolvable error error error error, exit 2"

"$PUZL" check "$cases/sokoban/Microban.txt" --json | grep -c '"ok":true' | same "Microban levels read" 155
"$PUZL" check "$cases/korf100.txt" --json --set blank_first=true 2>/dev/null | grep -c '"ok":true' | same "Korf boards read" 100

"$SHARED/tools/inputs" "$PUZL"
