#!/usr/bin/env bash
# From one level each, `generate` makes sound packs and a hard maze for rules that it was not written for.
set -euo pipefail

natural=$SHARED/cases/natural
made=$(mktemp --suffix .puz)
trap 'rm -f "$made"' EXIT

# Makes so many levels, checks their expects, and checks that an expression holds at each start.
makes() {
  local count=$1 sound=$2
  shift 2
  "$PUZL" generate "$@" --standalone >"$made"
  "$PUZL" test "$made" | grep ": $count passed, 0 failed"
  "$PUZL" solve "$made" --goal "$sound" --json 2>/dev/null | jq -se "length == $count and all(.cost == 0)"
}

joined='held == 0 and stump[Hiker.cell] and all p in Plank: (all c in p.cells: not stump[c]) and
  any d in {right, down}: stump[p.cell - d] and stump[p.cell + len(p.cells) * d] and p.cell + (len(p.cells) - 1) * d in p.cells'
makes 5 "$joined" "$natural/plank-pack.puz" --pack 5 --vary stump --tries 3000
makes 5 'len(Ball) == 3 and all b in Ball: pile(b.cell) == 1 and not snow[b.cell] and b.cell != Player.cell' \
  "$natural/snowman.puz" --pack 5 --tries 20 --max-states 500000
makes 5 'len(Box) == 3 and (count c in Cell: target[c]) == 3' sokoban --pack 5 --vary target --tries 500
makes 1 true "$natural/keyhole.puz" --unique --tries 2

makes 1 'width == 5 and height == 5 and uturns == 1' \
  "$natural/abbott-tokens.puz" --size 5x5 --vary sign --needs uturn --unique --min 30 --seed 4 --tries 42000
"$PUZL" explore "$made" --json | jq -e '.cost >= 30 and .optimal_solutions == "1"'
{ "$PUZL" solve "$made" --without uturn --json 2>/dev/null || true; } | jq -e '.status == "unsolvable"'
