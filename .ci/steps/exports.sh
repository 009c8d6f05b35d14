# Gives the graph exports to the programs that they are for: Graphviz and networkx.
venv=target/exports-venv
python3 -m venv $venv
$venv/bin/pip install -q 'networkx>=3.4' pydot types-networkx ruff mypy

$venv/bin/ruff check --no-cache .ci/exports.py
$venv/bin/mypy --strict --cache-dir $venv/cache .ci/exports.py
$venv/bin/python .ci/exports.py
