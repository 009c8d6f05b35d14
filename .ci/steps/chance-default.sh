#!/usr/bin/env bash
# With no player file, 2048 is learned first and then played well, in the same way on any number of threads.
set -euo pipefail

one=$("$PUZL" hint 2048 --threads 1 --json | jq -c 'del(.seconds)')
[ "$one" = "$("$PUZL" hint 2048 --threads 3 --json | jq -c 'del(.seconds)')" ]
jq -e '.exact == false and (.method | startswith("learned values"))' <<<"$one"

# Rollouts end most games with 2048 or 4096.
"$PUZL" autoplay 2048 --games 2 --max-moves 4400 --json | jq -e '.mean_score > 80000 and .reached[0].value == 8192'
