# Lints and type-checks the explorer page's script, and drives the page in chromium.
[ -d .ci/page/node_modules ] || npm ci --prefix .ci/page --no-audit --no-fund

tools=.ci/page/node_modules/.bin
$tools/eslint --config .ci/page/eslint.config.js --max-warnings 0 src/graph/page/web .ci/page/*.js
$tools/tsc --project .ci/page
node --test --test-reporter spec .ci/page/explorer.test.js
