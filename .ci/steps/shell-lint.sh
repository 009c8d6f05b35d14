#!/usr/bin/env bash
# Lints the shell scripts of the project.
set -euo pipefail

if ! command -v shellcheck >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq shellcheck >/dev/null
fi
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --shell=bash --external-sources
