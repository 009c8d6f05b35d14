//! Random puzzles of the kinds that people write, often with a symmetry, or with one that a detail breaks.

use super::random::{At, Dice, Grid};

pub fn program(dice: &Dice) -> String {
    let families =
        [blocks, blocks, boxes, boxes, robots, pegs, lights, tiles, cycles, towers, tubes, yard, merging, chase];
    dice.pick(&families)(dice)
}

/// Floor with a few walls, which are usually mirrored. Some have a stray wall.
fn room(dice: &Dice, sizes: &[At]) -> Grid {
    let (width, height) = dice.pick(sizes);
    let mut grid = Grid::floor(width, height);
    let (across, down) = (!dice.one_in(4), dice.one_in(2));
    if width * height >= 9 && dice.one_in(2) {
        let (x, y) = (dice.below(width), dice.below(height));
        for x in [x, if across { width - 1 - x } else { x }] {
            for y in [y, if down && width * height >= 12 { height - 1 - y } else { y }] {
                grid.0[y][x] = '#';
            }
        }
    }
    grid.scatter(dice, dice.maybe(6, "#"));
    grid
}

fn board(dice: &Dice) -> &'static str {
    dice.pick(&["", "", "", "", "", "", "board square wrap\n", "board square8\n"])
}

fn cell(dice: &Dice, grid: &Grid) -> String {
    format!("{:?}", dice.pick(&grid.cells()))
}

/// Some of these metrics, in any order.
fn metrics(dice: &Dice, options: &[&str]) -> String {
    let options = dice.shuffled(options.iter().copied().chain(["steps"]).collect());
    options[..dice.between(0, options.len().min(3))].iter().map(|metric| format!("metric {metric}\n")).collect()
}

/// A condition on a move along `d` that spoils some symmetry.
fn bias(dice: &Dice, piece: &str) -> String {
    match dice.below(16) {
        0 => format!("require d != {}; ", dice.pick(&["up", "left"])),
        1 => format!("require d != down or {piece}.cell.x != 0; "),
        _ => String::new(),
    }
}

fn blocks(dice: &Dice) -> String {
    let mut grid = room(dice, &[(3, 3), (4, 3), (3, 4), (4, 2), (4, 4)]);
    let outlines: [&[At]; 6] = [
        &[(0, 0)],
        &[(0, 0)],
        &[(0, 0), (1, 0)],
        &[(0, 0), (0, 1)],
        &[(0, 0), (1, 0), (0, 1)],
        &[(0, 0), (1, 0), (0, 1), (1, 1)],
    ];
    let mut goal = grid.clone();
    let first = dice.pick(&outlines);
    let first = if grid.fit(dice, 'A', first) { first } else { outlines[0] };
    if grid.places(|symbol| symbol == 'A').is_empty() {
        grid.scatter(dice, "A");
    }
    let usual = dice.pick(&outlines[..4]);
    for symbol in "BCD".chars().take(dice.between(1, if grid.cells().len() > 12 { 2 } else { 3 })) {
        grid.fit(dice, symbol, if dice.one_in(2) { usual } else { dice.pick(&outlines[..5]) });
    }
    goal.fit(dice, 'A', first);
    let goal = match dice.below(5) {
        0 => format!("map {}", goal.redrawn(|symbol| if symbol == 'A' { 'A' } else { '?' }).picture()),
        1 => "'A'.cell.y + 'A'.height == height".to_owned(),
        2 => "all c in Cell where c.y == 0: free(c)".to_owned(),
        _ => format!("'A'.cell == {:?}", goal.places(|symbol| symbol == 'A')[0]),
    };
    let lanes = dice.maybe(6, "require b.width == b.height or (b.width > 1) == (d in {left, right}); ");
    let metrics = metrics(
        dice,
        &["moves { slide: once per b }", "lines { slide: once per b, d }", "weight { slide: len(b.cells) }"],
    );
    format!(
        "{}piece Block shaped\nlegend {{ 'A'..'D' = Block }}\nmove slide(b: Block, d: Dir) {{ {lanes}{}step(b, d) }}\n{metrics}map {}\ngoal {goal}\n",
        dice.maybe(12, "board square wrap\n"),
        bias(dice, "b"),
        grid.picture()
    )
}

fn boxes(dice: &Dice) -> String {
    let mut grid = room(dice, &[(4, 3), (4, 4), (5, 3), (5, 4), (3, 3)]);
    let count = dice.between(1, if grid.cells().len() > 12 { 2 } else { 3 });
    let mut targets = grid.redrawn(|_| '.');
    targets.scatter(dice, &"x".repeat(count + dice.below(2)));
    if dice.one_in(2) {
        for (x, y) in targets.places(|symbol| symbol == 'x') {
            let row = &mut targets.0[y];
            let mirror = row.len() - 1 - x;
            row[mirror] = if row[mirror] == '#' { '#' } else { 'x' };
        }
    }
    grid.scatter(dice, &format!("P{}", "B".repeat(count)));
    let pull = "move pull(d: Dir) { let b = Box[Player.cell - d]; step(Player, d); step(b, d) }\n";
    let push = dice.pick(&[
        "step(Box[Player.cell + d], d); step(Player, d)",
        "step(Box[Player.cell + d], d); step(Player, d)",
        "let b = Box[Player.cell + d]; step(b, d); repeat { step(b, d) }",
        "let b = Box[Player.cell + d]; step(b, d); step(Player, d); if target[b.cell] { remove(b) }",
    ]);
    let metrics = metrics(dice, &["pushes { walk: 0 }", "effort { push: 3 }", "trips { walk: once per d }"]);
    let estimate =
        if metrics.contains("trips") { "" } else { dice.maybe(4, "estimate count b in Box: not target[b.cell]\n") };
    let pull = dice.maybe(2, pull);
    format!(
        "{}piece Player\npiece Box\nlayer target: bool\nlegend {{ 'P' = Player; 'B' = Box; 'x' = target }}\n\
         move walk(d: Dir) {{ {}step(Player, d) }}\nmove push(d: Dir) {{ {push} }}\n{pull}{metrics}{estimate}\
         goal all b in Box: target[b.cell]\nmap {} + {}\n",
        board(dice),
        bias(dice, "Player"),
        grid.picture(),
        targets.picture()
    )
}

fn robots(dice: &Dice) -> String {
    let mut grid = room(dice, &[(4, 4), (3, 4), (5, 3)]);
    grid.scatter(dice, dice.pick(&["Ro", "Roo", "RG", "RGo"]));
    let goal = match dice.below(3) {
        0 => format!("Robot[{}] != none and Robot[{}] != none", cell(dice, &grid), cell(dice, &grid)),
        _ => format!("'R'.cell == {}", cell(dice, &grid)),
    };
    let map = if dice.one_in(3) { grid.picture() } else { grid.maze(dice, !dice.one_in(3)) };
    format!(
        "{}piece Robot\nlegend {{ 'R', 'G', 'o' = Robot }}\nmove slide(r: Robot, d: Dir) {{ {}repeat {{ step(r, d) }} }}\n{}map {map}\ngoal {goal}\n",
        dice.maybe(10, "board square wrap\n"),
        bias(dice, "r"),
        metrics(dice, &["moves { slide: once per r }"])
    )
}

fn pegs(dice: &Dice) -> String {
    let (board, grid) = match dice.below(3) {
        0 => ("board hex\n", Grid::hex(&[(3, 1), (2, 2), (1, 3), (0, 4)])),
        _ => (board(dice), room(dice, &[(4, 3), (3, 3), (5, 2), (7, 1)])),
    };
    let mut holes = grid.clone();
    holes.scatter(dice, dice.pick(&["x", "xx"]));
    let goal = match dice.below(3) {
        0 => format!("len(Peg) <= 3 and Peg[{}] != none", cell(dice, &grid)),
        most => format!("len(Peg) <= {most}"),
    };
    format!(
        "{board}piece Peg\nlegend {{ 'o' = Peg }}\nmove jump(p: Peg, d: Dir) {{ {}remove(Peg[p.cell + d]); p.cell = p.cell + d + d{} }}\n{}map {}\ngoal {goal}\n",
        if board.contains("hex") { String::new() } else { bias(dice, "p") },
        dice.maybe(4, "; score p.cell.y + 1"),
        metrics(dice, &["moves { jump: once per p }"]),
        holes.redrawn(|symbol| if symbol == 'x' { '.' } else { 'o' }).picture()
    )
}

fn lights(dice: &Dice) -> String {
    let (board, mut grid) = match dice.below(5) {
        0 => ("board hex\n", Grid::hex(&[(1, 2), (0, 3), (1, 2)])),
        _ => (board(dice), room(dice, &[(3, 3), (3, 2), (4, 2), (5, 2)])),
    };
    grid.scatter(dice, &"1".repeat(dice.between(1, 9)));
    let (ty, turn, off) = match grid.cells().len() <= 7 && dice.one_in(2) {
        true => ("0..2\nlegend { number = lit }", "(lit[n] + 1) % 3", "lit[c] == 0"),
        false => ("bool\nlegend { '1' = lit }", "not lit[n]", "not lit[c]"),
    };
    let reach = dice.pick(&[
        "{c} + neighbors(c)",
        "{c} + neighbors(c)",
        "neighbors(c)",
        "Cell where n.x == c.x or n.y == c.y",
        "{c, c + right} - {none}",
    ]);
    let only = if dice.one_in(4) { format!("require not ({off}); ") } else { String::new() };
    format!(
        "{board}layer lit: {ty}\nmove press(c: Cell) {{ {only}for n in {reach} {{ lit[n] = {turn} }} }}\n{}goal all c in Cell: {off}\nmap {}\n",
        metrics(dice, &["reach { press: c.x }"]),
        grid.picture()
    )
}

fn tiles(dice: &Dice) -> String {
    let (width, height, symbols) = dice.pick(&[
        (3, 2, "12345"),
        (2, 3, "12345"),
        (2, 2, "123"),
        (3, 3, "11112222"),
        (3, 3, "1112223"),
        (4, 2, "1122333"),
        (3, 2, "1234"),
    ]);
    let [mut start, mut goal] = [(); 2].map(|()| Grid::floor(width, height));
    start.scatter(dice, symbols);
    goal.scatter(dice, symbols);
    let numbers = "layer tile: 0..5\nlegend { number = tile }\n";
    let rules = match dice.below(4) {
        0 => "piece Tile { n: 1..5 }\nlegend { number = Tile { n: number } }\nmove slide(t: Tile, d: Dir) { step(t, d) }\n".to_owned(),
        1 => format!(
            "board square wrap\n{numbers}move slide(y: 0..height - 1, by: {{-1, 1}}) {{ let old = tile; for c in Cell where c.y == y {{ tile[c + (by, 0)] = old[c] }} }}\n\
             move lift(x: 0..width - 1) {{ let old = tile; for c in Cell where c.x == x {{ tile[c + up] = old[c] }} }}\n"
        ),
        _ => format!("{}{numbers}move slide(d: Dir) {{ rewrite tile along d: [t, 0] -> [0, t] }}\n", board(dice)),
    };
    format!("{rules}{}map {}\ngoal map {}\n", metrics(dice, &["double { slide: 2 }"]), start.words(), goal.words())
}

fn cycles(dice: &Dice) -> String {
    let count = dice.between(4, 6);
    let has_twist = count == 4 && dice.one_in(2);
    let mut text = format!("var at: [0..{0}] 0..{0} = {1:?}\n", count - 1, dice.shuffled((0..count).collect()));
    text += if has_twist { "var twist: [0..3] 0..2\n" } else { "" };
    for turn in 0..dice.between(2, 3) {
        let mut places = dice.shuffled((0..count).collect())[..dice.between(2, 4)].to_vec();
        let list = |places: &[usize]| places.iter().map(|place| format!("at[{place}]")).collect::<Vec<_>>().join(", ");
        let from = list(&places);
        places.rotate_left(1);
        let (a, b) = (places[0], places[1]);
        let twist = format!("; twist[{a}], twist[{b}] = (twist[{b}] + 1) % 3, (twist[{a}] + 2) % 3");
        let body = format!("{} = {from}{}", list(&places), if has_twist { &twist } else { "" });
        text += &match dice.below(2) {
            0 => format!("move turn{turn}() {{ {body} }}\n"),
            _ => format!("move turn{turn}(times: 1..{}) {{ for _ in 1..times {{ {body} }} }}\n", places.len() - 1),
        };
    }
    let twist = if has_twist { " and twist[i] == 0" } else { "" };
    text + &metrics(dice, &["effort { turn0: 2 }", "free { turn1: 0 }"])
        + &format!("goal all i in 0..{}: at[i] == i{twist}\n", count - 1)
}

fn towers(dice: &Dice) -> String {
    if dice.one_in(2) {
        let size = [dice.between(5, 12), dice.between(3, 7), dice.between(2, 5)];
        return format!(
            "const size = {size:?}\nvar water: [0..2] 0..12 = [{}, 0, 0]\nmove pour(from: 0..2, to: 0..2) {{\n  require from != to\n  \
             let amount = min(water[from], size[to] - water[to])\n  water[from] -= amount\n  water[to] += amount\n}}\n{}{}goal {} in water\n",
            size[0],
            dice.maybe(3, "move spill(from: 0..2) { water[from] = 0 }\n"),
            metrics(dice, &["litres { pour: min(water[from], size[to] - water[to]) }"]),
            dice.between(1, 4)
        );
    }
    let (disks, pegs) = (dice.between(2, 5), dice.between(3, 4));
    format!(
        "var on: [1..{disks}] 1..{pegs} = 1\nmove put(k: 1..{disks}, to: 1..{pegs}) {{\n  require all j in 1..k - 1: on[j] != on[k] and on[j] != to\n  {}on[k] = to\n}}\n{}goal all k in 1..{disks}: on[k] == {pegs}\n",
        dice.pick(&["", "", "require abs(to - on[k]) == 1; ", "require to == on[k] % 3 + 1 or to == 4; "]),
        metrics(dice, &["weight { put: k }", "disks { put: once per k }"])
    )
}

fn tubes(dice: &Dice) -> String {
    let (tubes, height, balls) = dice.pick(&[(3, 2, "rrgg"), (3, 3, "rrrggg"), (4, 2, "rrggbb"), (3, 3, "rrggb")]);
    let balls: Vec<String> = dice.shuffled(balls.chars().map(String::from).collect());
    let mut filled: Vec<String> = balls.chunks(height).map(|tube| format!("[{}]", tube.join(", "))).collect();
    filled.resize(tubes, "[]".into());
    format!(
        "enum Ball {{ r, g, b }}\nvar tube: [1..{tubes}] list of Ball max {height} = [{}]\nmove drop(from: 1..{tubes}, to: 1..{tubes}) {{\n  \
         let ball = last(tube[from])\n  {}pop(tube[from])\n  push(tube[to], ball)\n}}\n{}goal all t in tube: all ball in t: ball == first(t)\n",
        filled.join(", "),
        dice.maybe(2, "require len(tube[to]) == 0 or last(tube[to]) == ball\n  "),
        metrics(dice, &["pours { drop: once per from, to }"])
    )
}

fn yard(dice: &Dice) -> String {
    let count = dice.between(4, 7);
    let arrow = dice.pick(&["-", "-", "->"]);
    let mut links: Vec<String> = (0..count).map(|at| format!("n{at} {arrow} n{}", (at + 1) % count)).collect();
    links.extend((0..dice.below(3)).map(|at| format!("n{at} {} n{}", dice.pick(&["-", "->"]), at + 2)));
    let labels: Vec<usize> = (0..dice.between(2, 3)).map(|_| dice.between(1, 3)).collect();
    let placed = || labels.iter().zip(dice.shuffled((0..count).collect()));
    let start: Vec<String> = placed().map(|(label, at)| format!("add(Wagon {{ label: {label} }}, n{at})")).collect();
    let goal: Vec<String> = placed().map(|(label, at)| format!("Wagon[n{at}].label == {label}")).collect();
    format!(
        "board graph {{ {} }}\npiece Wagon {{ label: 1..3 }}\nmove shunt(w: Wagon, to: Cell) {{ require to in neighbors(w.cell); w.cell = to }}\n{}start {{ {} }}\ngoal {}\n",
        links.join(", "),
        metrics(dice, &["moves { shunt: once per w }", "weight { shunt: w.label - 1 }"]),
        start.join("; "),
        goal.join(" and ")
    )
}

fn merging(dice: &Dice) -> String {
    let (width, height, top) = dice.pick(&[(2, 2, 5), (3, 1, 4), (4, 1, 5), (3, 2, 2), (2, 2, 3)]);
    let settle = "repeat { rewrite all tile along d: [a, 0] -> [0, a] }";
    format!(
        "layer tile: 0..{top}\naction spawn() {{ random c in Cell where tile[c] == 0{}; random v in {}; tile[c] = v }}\n\
         move swipe(d: Dir) {{\n  {}{settle}\n  rewrite all tile along d: [a, a] -> [0, a + 1] if a in 1..{top} - 1 {{ score 2 ^ a }}\n  {settle}\n  require changed\n}}\n\
         start {{ spawn(){} }}\nafter {{ if 0 in tile {{ spawn() }} }}\n{}goal any c in Cell: tile[c] >= {}\nmap {width} by {height}\n",
        dice.maybe(6, " and (c.x == 0 or not any o in Cell: o.x == 0 and tile[o] == 0)"),
        dice.pick(&["{1: 9, 2: 1}", "{1}", "1..2"]),
        dice.maybe(6, "require d != up\n  "),
        dice.maybe(2, "; spawn()"),
        dice.maybe(5, "lose not 0 in tile\n"),
        dice.between(top.min(3), top)
    )
}

fn chase(dice: &Dice) -> String {
    let mut grid = room(dice, &[(4, 4), (4, 3), (5, 4)]);
    let has_door = dice.one_in(2);
    grid.scatter(dice, if has_door { "HMXkDD" } else { "HMX" });
    let hunt = dice.pick(&[
        "try { require Hero.cell.x != Beast.cell.x; step(Beast, if Hero.cell.x > Beast.cell.x then right else left) } \
         else { try { require Hero.cell.y != Beast.cell.y; step(Beast, if Hero.cell.y > Beast.cell.y then down else up) } }",
        "try { step(Beast, Beast.facing) } else { Beast.facing = -Beast.facing }",
        "try { step(Beast, Beast.facing) } else { Beast.facing = Beast.facing.cw }",
        "random d in Dir; try { step(Beast, d) }",
    ]);
    let map = if dice.one_in(2) { grid.picture() } else { grid.maze(dice, dice.one_in(2)) };
    format!(
        "piece Hero\npiece Beast ghost {{ facing: Dir }}\npiece Key ghost\nlayer exit: bool\nlayer door: bool\nvar has_key: bool\n\
         legend {{ 'H' = Hero; 'M' = Beast; 'X' = exit; 'k' = Key; 'D' = door }}\n\
         move walk(d: Dir) {{\n  step(Hero, d)\n  require has_key or not door[Hero.cell]\n  if Key[Hero.cell] != none {{ remove(Key[Hero.cell]); has_key = true }}\n}}\n\
         {}after {{ {hunt} }}\nlose Hero.cell == Beast.cell\ngoal exit[Hero.cell]\nmap {map}\n",
        dice.maybe(2, "move wait() { }\n")
    )
}
