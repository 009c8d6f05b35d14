//! Random puzzles in the wordings that the normal form is for. Most have a detail that may or may not stop a pass.

use super::random::{Dice, Grid};
use crate::passes::Pass;

/// A family, and the passes that it is meant for.
type Family = (fn(&Dice) -> String, &'static [Pass]);

const FAMILIES: [Family; 7] = [
    (tubes, &[Pass::Scalarsets, Pass::Collections]),
    (stacks, &[Pass::Collections]),
    (bookkeeping, &[Pass::Relevance]),
    (tides, &[Pass::Clock]),
    (hole, &[Pass::Determined, Pass::Bounds]),
    (boxes, &[Pass::Bounds]),
    (blobs, &[Pass::Mirrors, Pass::Narrow]),
];

pub fn program(dice: &Dice, family: usize) -> (String, &'static [Pass]) {
    let (write, passes) = FAMILIES[family % FAMILIES.len()];
    (write(dice), passes)
}

fn tubes(dice: &Dice) -> String {
    let (tubes, deep) = dice.pick(&[(3, 2), (4, 2), (3, 3)]);
    let balls = dice.shuffled(["red", "blue"].repeat(deep));
    let start: Vec<_> = (0..tubes).map(|at| balls.chunks(deep).nth(at).unwrap_or_default().join(", ")).collect();
    let guard = dice.pick(&[
        "true",
        "len(tube[b]) == 0 or last(tube[b]) == it",
        "b != 3 or len(tube[b]) < DEEP - 1",
        "abs(a - b) < 3",
        "it != red or len(tube[b]) < 2",
    ]);
    let goal = dice.pick(&[
        "all t in Tube: len(tube[t]) in {0, DEEP} and len({x for x in tube[t]}) < 2",
        "any t in Tube: (count x in tube[t]: x == blue) == DEEP",
        "len(tube[3]) == DEEP and len({x for x in tube[3]}) == 1",
        "len(tube[first({t for t in Tube where len(tube[t]) > 0})]) == 1",
    ]);
    let cost = dice.pick(&["1", "1", "len(tube[b]) + 1", "b"]);
    format!(
        "enum Ball {{ red, blue }}\ntype Tube = 1..{tubes}\nvar tube: [Tube] list of Ball max DEEP = [[{}]]
        move pour(a: Tube, b: Tube) {{
          let it = last(tube[a]); require a != b and ({guard}); pop(tube[a]); push(tube[b], it)
        }}\nmetric m {{ pour: {cost} }}\ngoal {goal}",
        start.join("], [")
    )
    .replace("DEEP", &deep.to_string())
}

fn stacks(dice: &Dice) -> String {
    let goal =
        dice.pick(&["len(peg[3]) == 4", "2 in peg[2] and 4 in peg[3]", "last(peg[1]) == 4 and len(peg[2]) == 1"]);
    if dice.one_in(3) {
        let taken = dice.pick(&["peg[a] -= {it}", "if it != 3 { peg[a] -= {it} }"]);
        return format!(
            "var peg: [1..3] set of 1..8 = [{{1, 2, 3, 4}}, {{}}, {{}}]\ngoal {goal}
            move put(a: 1..3, b: 1..3) {{ let it = first(peg[a]); require not (first(peg[b]) <= it); {taken}; peg[b] += {{it}} }}"
        );
    }
    let start = dice.pick(&["4, 3, 2, 1", "4, 3, 2, 1", "3, 4, 2, 1", "4, 2, 2, 1"]);
    let guard = dice.pick(&["not (last(peg[b]) <= it)", "not (last(peg[b]) < it - 1)", "len(peg[b]) < 2 or b == 3"]);
    format!(
        "var peg: [1..3] list of 1..4 max 4 = [[{start}], [], []]\ngoal {goal}
        move put(a: 1..3, b: 1..3) {{ let it = last(peg[a]); require {guard}; pop(peg[a]); push(peg[b], it) }}"
    )
}

fn bookkeeping(dice: &Dice) -> String {
    let noted = dice.pick(&["flag = not flag", "flag = true", "n = min(n + 1, 3)", "n += 1", "n = (n + at) % 4"]);
    let more = dice.pick(&[
        "",
        "move idle() { flag = true; require changed; at = min(at + 3, 9) }",
        "move spin() { repeat { flag = not flag }; at = 9 }",
        "move rise() { repeat { n = min(n + 1, 3); at = max(at, 1) }; at = min(at + 2, 9) }",
        "move rest() { n = 0 }\nafter { if changed { at = (at + 1) % 10 } }",
        "move skip() { try { n -= none_if(flag); at = min(at + 4, 9) } }\ndef none_if(it: bool) { require not it; return 0 }",
        "metric m { go: n + 1 }",
        "lose flag and at == 3",
    ]);
    let goal = dice.between(4, 10);
    format!(
        "var at: 0..9\nvar flag: bool\nvar n: 0..3\nmove go(k: 1..2) {{ require at + k <= 9; at += k; {noted} }}\n{more}
        goal at == {goal}"
    )
}

fn tides(dice: &Dice) -> String {
    let (every, shift) = (dice.between(3, 5), dice.pick(&["7", "10", "1", "at"]));
    let more = dice.pick(&["", "", "move drain() { require at == 4 and deep[15]; deep = [k == 0 for k in 0..29] }"]);
    let goal = dice.pick(&["at == 9", "at == 9 and deep[0]"]);
    format!(
        "var deep: [0..29] bool = [k % {every} == 0 and k < 20 for k in 0..29]\nvar at: 0..9 = 1\ngoal {goal}\n{more}
        move wade(k: 0..2) {{ require at + k < 10; at += k }}\nlose deep[at]
        after {{ deep = [deep[(k + {shift}) % 30] for k in 0..29] }}"
    )
}

fn hole(dice: &Dice) -> String {
    let tiles: Vec<_> = dice.shuffled(vec!["1", "2", "3"]);
    let kept = dice.pick(&["hole = k", "hole = k", "if k != 3 or tile[0] != 2 { hole = k }"]);
    let (more, far) = (dice.pick(&["", "", "move turn() { tile[0], tile[1] = tile[1], tile[0] }"]), dice.between(1, 3));
    format!(
        "var tile: [0..3] 0..3 = [0, {}]\nvar hole: 0..3\ngoal tile[0] == 3 and hole == {far}\n{more}
        move swap(k: 0..3) {{ require abs(k - hole) <= {far}; tile[hole], tile[k] = tile[k], tile[hole]; {kept} }}",
        tiles.join(", ")
    )
}

fn boxes(dice: &Dice) -> String {
    let mut grid = Grid::floor(3, 3);
    grid.scatter(dice, "@$*k");
    let [before, after] = dice.pick(&[
        ["", ""],
        ["require has or not target[to + d]", "if key[to] { has = true }"],
        ["require not key[to + d]", ""],
        ["", "if key[to] { try { step(Player, d) } }"],
    ]);
    format!(
        "piece Player\nlayer box: bool\nlayer target: bool\nlayer key: bool\nvar has: bool
        legend {{ '@' = Player; '$' = box; '*' = target; 'k' = key }}
        move go(d: Dir) {{
          let to = Player.cell + d
          if box[to] {{ require not box[to + d]\n{before}\nbox[to + d] = true; box[to] = false }}
          step(Player, d)\n{after}
        }}\ngoal all c in Cell where box[c]: target[c]\nmap {}",
        grid.picture()
    )
}

fn blobs(dice: &Dice) -> String {
    let rows = dice.pick(&[".o./.../...", "o.o/.../...", "o../.../..."]).replace('/', "\n");
    let more = dice.pick(&[
        "",
        "move split(b: Blob) { require len(Blob) < 3; let c = b.cell; remove(b); add(Blob, c + left); add(Blob, c + right) }",
        "move swap(b: Blob) { let c = b.cell; remove(b); add(Blob, c + down + down) }",
        "move tilt(d: Dir) { repeat { for b in Blob { try { step(b, d) } } } }",
        "move lead(d: Dir) { step(first(Blob), d); step(first(Blob), d) }",
        "after { for b in Blob { try { step(b, down) } } }",
    ]);
    let goal = dice.pick(&["all b in Blob: b.cell.y == 2", "not free((0, 2))", "len(Blob) == 3"]);
    format!(
        "piece Blob\nlegend {{ 'o' = Blob }}\nmove slide(b: Blob, d: Dir) {{ step(b, d) }}\n{more}\ngoal {goal}
        map \"\"\"\n{rows}\n\"\"\""
    )
}
