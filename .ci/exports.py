"""Checks that Graphviz renders puzl's DOT, and that networkx reads every format, by the lines in the docs too."""

import json
import os
import re
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import networkx

HOSTILE = 'puzzle "</script> \\" &amp; \\\\N \x1b[31m"\nvar x: 0..1\nmove up() { x = 1 }\n'


def run(*command: str, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def export(to: str, *args: str, stdin: str = "") -> str:
    return run(os.environ["PUZL"], "graph", *args, "--to", to, "-o", "-", stdin=stdin)


def check_networkx() -> None:
    from_json = networkx.node_link_graph(json.loads(export("json", "klotski", "--metric", "steps")), edges="edges")
    from_graphml = networkx.parse_graphml(export("graphml", "klotski", "--metric", "steps"))
    for graph in (from_json, from_graphml):
        assert (graph.number_of_nodes(), graph.number_of_edges()) == (25_955, 83_896), graph
        assert (graph.graph["optimum"], graph.graph["cut"]) == (116, False)
        nodes = dict(graph.nodes(data=True))
        starts = [node for node, data in nodes.items() if data["start"]]
        goals = [node for node, data in nodes.items() if data["goal"]]
        for key, sources in (("from_start", starts), ("to_goal", goals)):
            # Every move of Klotski can be undone, so the direction of the edges does not matter.
            distances = networkx.multi_source_dijkstra_path_length(graph, sources, weight="cost")
            assert distances == {node: data[key] for node, data in nodes.items()}, key
        assert sum(data["on_path"] for *_, data in graph.edges(data=True)) == 116


def check_docs() -> None:
    lines = re.findall(r"^\| (Graphviz|networkx) \| `(.*)` \|$", Path("docs/seeing.md").read_text(), re.MULTILINE)
    assert len(lines) == 4, lines
    ferries = str(Path("tests/data/ferries.puz").resolve())
    cases = [
        (["jugs"], (16, 58), "from_start"),
        ([ferries, "--explored", "--algo", "greedy", "--label", "at"], (6, 7), "order"),
        (["2048", "--level", "2x2", "--depth", "0"], None, "value"),
        (["-"], (2, 1), "from_start"),
    ]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for args, size, key in cases:
            for to in ("dot", "graphml", "json"):
                Path(f"jugs.{to}").write_text(export(to, *args, stdin=HOSTILE))
            graphs = [eval(line, {"networkx": networkx, "json": json}) for program, line in lines if program == "networkx"]
            for graph in graphs:
                assert (len(graph), graph.size()) == (size or (len(graphs[0]), graphs[0].size())), (args, graph)
                assert key in next(iter(graph.nodes.values())), (args, key)
            run(*lines[0][1].split())
            assert len(ElementTree.parse("jugs.svg").findall(".//*[@class='node']")) == len(graphs[0])


def rendered_text(dot: str) -> list[str]:
    picture = ElementTree.fromstring(run("dot", "-Tsvg", stdin=dot))
    return [element.text or "" for element in picture.findall(".//{*}text")]


def check_graphviz() -> None:
    assert "water = [4, 4, 0]" in rendered_text(export("dot", "jugs"))
    assert any("states" in line for line in rendered_text(export("dot", "bloxorz", "--fold"))[2:])
    assert any(line == "swipe(up), p=0.3" for line in rendered_text(export("dot", "2048", "--level", "2x2", "--depth", "0")))
    assert rendered_text(export("dot", "-", stdin=HOSTILE))[0] == '</script> " &amp; \\N \u241b[31m'
    assert run("gc", "-n", "-e", stdin=export("dot", "klotski")).split()[:2] == ["25955", "83896"]


check_networkx()
check_graphviz()
check_docs()
print("Graphviz and networkx read the exports.")
