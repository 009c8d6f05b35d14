#!/usr/bin/env bash
# Every line of 2048-slides.tsv holds under `puzl apply`.
set -euo pipefail

row='gsub("\\."; "0") | [splits(" +") | select(. != "")] | join(" ")'
checked=0
while IFS=$'\t' read -r kind input output score spawns; do
  if [ "$kind" = game-over ]; then
    wanted=$(grep -o . <<<"$output" | sort | tr -d '\n')
    [ "$output" = none ] && wanted=""
    found=$("$PUZL" apply 2048 --board "$input" --json | jq -r '[.legal[][6:7] | ascii_upcase] | sort | join("")')
  else
    # An illegal move exits 1 and leaves the board as it was.
    code=0
    json=$("$PUZL" apply 2048 --board "$input" 'swipe(left)' --json 2>/dev/null) || code=$?
    wanted="$output, $score, $spawns, $((1 - spawns))"
    found=$(jq -r "\"\((.afterstate // .).board[0] | $row), \(.score), \([.outcomes[]?.changes | length] | max // 0), $code\"" <<<"$json")
  fi
  [ "$found" = "$wanted" ] || { echo "$kind $input: wanted '$wanted', found '$found'"; exit 1; }
  checked=$((checked + 1))
done < <(tail -n +2 "$SHARED/cases/2048-slides.tsv")
[ "$checked" -gt 50 ]
echo "$checked slides hold"
