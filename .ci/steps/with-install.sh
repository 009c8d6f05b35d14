#!/usr/bin/env bash
# Installs puzl outside the checkout, from a package archive and from a git URL, and solves a bundled puzzle with each.
set -euo pipefail

project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Debug builds into the project's own folder reuse the dependencies that the tests were built with.
install_and_solve() {
  local root=$scratch/$1
  shift
  cargo install --quiet --locked --debug --target-dir "$project/target" --root "$root" "$@"
  (cd / && "$root/bin/puzl" solve klotski --level 1 --json) | grep '"cost":81' >/dev/null
}

cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch"
tar -xzf "$scratch"/package/puzl-*.crate -C "$scratch"
install_and_solve from-archive --path "$scratch"/puzl-*/
install_and_solve from-git --git "file://$project" --rev "$(git rev-parse HEAD)" puzl
