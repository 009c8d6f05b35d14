#!/usr/bin/env bash
# Lints and type-checks the VS Code extension, and runs its grammar through VS Code's tokenizer.
set -euo pipefail
cd editors/vscode
npm ci --no-audit --no-fund --ignore-scripts
npm run --silent lint
npm test
