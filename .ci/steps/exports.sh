# Gives the graph exports to the programs that they are for: Graphviz and networkx.
ruff check --no-cache .ci/exports.py
mypy --strict --cache-dir /dev/null .ci/exports.py
python .ci/exports.py
