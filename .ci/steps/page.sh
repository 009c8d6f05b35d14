# Lints and type-checks the explorer page's script, and drives the page in chromium.
[ -d tests/browser/node_modules ] || npm ci --prefix tests/browser --no-audit --no-fund

tools=tests/browser/node_modules/.bin
$tools/eslint --config tests/browser/eslint.config.js --max-warnings 0 src/graph/page/web tests/browser/*.js
$tools/tsc --project tests/browser
node --test --test-reporter spec tests/browser/explorer.test.js
