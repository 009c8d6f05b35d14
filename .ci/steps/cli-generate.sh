#!/usr/bin/env bash
# From an easy start, `generate` finds the hardest 4x5 Klotski that has these blocks.
set -euo pipefail

made=$("$PUZL" generate klotski --board 'ACDG/ACDH/EEFF/IBB./JBB.' --tries 200 --standalone)
grep -x '  expect moves = 138' <<<"$made"
"$PUZL" test - <<<"$made"
