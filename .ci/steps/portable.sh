#!/usr/bin/env bash
# Runs the core as WebAssembly under Node, and type-checks everything for Windows.
set -euo pipefail

wasm=wasm32-unknown-unknown
windows=x86_64-pc-windows-gnu
export CARGO_TARGET_DIR="$PWD/target/portable"

if ! rustup target add $wasm $windows; then
  echo "rustup cannot install the targets $wasm and $windows."
  exit 77
fi

RUSTFLAGS='-D warnings -C link-arg=-zstack-size=16777216' cargo build --quiet --locked -p puzl-wasm-check --target $wasm
WASM="$CARGO_TARGET_DIR/$wasm/debug/puzl_wasm_check.wasm" node --test --test-reporter spec tests/browser/wasm.test.js
cargo clippy --quiet --locked -p puzl-wasm-check --target $wasm -- -D warnings

# A check links nothing, so the C of the dependencies can be left out: each library is an empty archive.
archiver="$CARGO_TARGET_DIR/empty-ar"
cat >"$archiver" <<'END'
#!/bin/sh
echo '!<arch>' >"$2"
END
chmod +x "$archiver"
env {CC,CXX}"_$windows=true" "AR_$windows=$archiver" cargo check --quiet --locked --target $windows
