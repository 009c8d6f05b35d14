#!/usr/bin/env bash
# Lints the library and the command for Windows on ARM, and so the code that is for neither Unix nor x86-64.
set -euo pipefail

windows=aarch64-pc-windows-gnullvm
if ! rustup target add $windows; then
  echo "rustup cannot install the target $windows."
  exit 77
fi

# A check links nothing, so the C of the dependencies can be left out: each library is an empty archive.
archiver="$PWD/target/empty-ar"
cat >"$archiver" <<'END'
#!/bin/sh
echo '!<arch>' >"$2"
END
chmod +x "$archiver"
env {CC,CXX}"_$windows=true" "AR_$windows=$archiver" cargo clippy --quiet --locked --target $windows -- -D warnings
