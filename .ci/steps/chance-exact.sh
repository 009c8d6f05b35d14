#!/usr/bin/env bash
# Reproduces the exact values of 2048 on the boards of up to MOST_CELLS cells. The 3x3 board takes about a minute more.
set -euo pipefail

failed=0
# Compares one key of puzl's answer with a decimal, to half a unit of its last digit.
holds() {
  local key=$1 wanted=$2 found
  shift 2
  found=$("$PUZL" "$@" --json | grep -o "\"$key\":[0-9.e+-]*" | cut -d: -f2)
  if ! awk -v found="$found" -v wanted="$wanted" 'BEGIN {
    half = 0.5 / 10 ^ (index(wanted, ".") ? length(wanted) - index(wanted, ".") : 0)
    exit !(found != "" && found - wanted <= half && wanted - found <= half) }'; then
    echo "puzl $*: $key is $found, not $wanted"
    failed=1
  fi
}

game=$(mktemp --suffix .puz)
trap 'rm -f "$game"' EXIT
boards=0
while IFS=$'\t' read -r board states classes score chances; do
  ((${board%x*} * ${board#*x} <= ${MOST_CELLS:-8})) || continue
  printf 'use "2048"\nmap %s by %s\n' "${board%x*}" "${board#*x}" >"$game"
  holds states "$states" explore --count "$game"
  holds score "$score" solve --for score "$game"
  for pair in $chances; do
    holds chance "${pair#*:}" solve --set "target=${pair%:*}" "$game"
  done
  echo "$board: $states states ($classes up to symmetry), score $score"
  boards=$((boards + 1))
done < <(tail -n +2 "$SHARED/cases/2048-exact.tsv")
((boards > 0))

# A board that cannot fit is refused as too large, and not left to run out of time.
refusal=$("$PUZL" solve 2048 --level 4x4 --timeout 120s --json 2>&1) && failed=1
grep -q autoplay <<<"$refusal"
grep -q '"limit":"memory"' <<<"$refusal"
exit "$failed"
