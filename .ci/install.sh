#!/usr/bin/env bash
# Installs puzl from a git URL and from a package archive, and solves a bundled puzzle with each, outside the checkout.
# The second is left in the folder given, for the later steps.
set -euo pipefail

project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Debug builds into the project's own folder reuse the dependencies that the tests were built with.
install_and_solve() {
  local root=$1
  shift
  cargo install --quiet --locked --debug --force --target-dir "$project/target" --root "$root" "$@"
  (cd / && "$root/bin/puzl" solve klotski --level 1 --json) | grep '"cost":81' >/dev/null
}

install_and_solve "$scratch/from-git" --git "file://$project" --rev "$(git rev-parse HEAD)" puzl
cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch"
# The archive dates every file alike, so without -m a warm target folder would count as fresh.
tar -mxzf "$scratch"/package/puzl-*.crate -C "$scratch"
# Optimising puzl alone takes a third of the time of a release build, and keeps the overflow checks.
install_and_solve "$(realpath -m "$1")" --path "$scratch"/puzl-*/ --config profile.dev.package.puzl.opt-level=1
