# The road map of Russell and Norvig: A* and greedy search expand the cities in the book's order, and find its costs.
expect() {
  "$PUZL" graph "$SHARED/cases/graphs/romania.puz" --explored --algo "$1" --to json -o - |
    jq -c '[.graph.cost, .graph.optimal, (.nodes | map(select(.order)) | sort_by(.order)[] | .state.at, .g + .h)]' |
    diff - <(echo "$2")
}

expect astar '[418,true,"Arad",366,"Sibiu",393,"Rimnicu",413,"Fagaras",415,"Pitesti",417]'
expect greedy '[450,false,"Arad",366,"Sibiu",393,"Fagaras",415]'
echo "Both searches are the textbook's."
