//! Random programs that mix every feature of the language.
//!
//! Sorts of the grammar: `int`, `bool`, `color`, `cell`, `dir`, `offset`, `cells`, `ints` (a set), `list`, each kind's
//! name, `stmt` (with no choice or chance in it), `redraw` (two pictures), `choice`, `chance`, `goal`, and `drive`: a move that
//! surely changes something, so that few spaces are trivial.

use super::grammar::Grammar;
use super::random::{Dice, Grid};

/// A program being written.
struct Program<'d> {
    dice: &'d Dice,
    grammar: Grammar<'d>,
    text: String,
    /// By what factor the number of possible states may still grow.
    room: f64,
    /// Whether it may store values outside their types, divide by zero and the like.
    careless: bool,
    /// Each cell as it is written.
    cells: Vec<String>,
    dirs: usize,
    grid: Option<Grid>,
    legend: Vec<String>,
    /// The symbols that a picture of a `rewrite` can move.
    drawn: Vec<char>,
    start: Vec<String>,
    /// Each type that a parameter can have, and its sort.
    params: Vec<(String, String)>,
}

pub fn program(dice: &Dice) -> String {
    let mut program = Program {
        dice,
        grammar: Grammar::new(dice),
        text: "enum Color { red, green, blue }\nconst primes = [2, 3, 5]\nconst worth = {red: 2, blue: 0}\nconst odds = {0: 1, 2: 3}\n".into(),
        room: 6000.0,
        careless: dice.one_in(8),
        cells: Vec::new(),
        dirs: 0,
        grid: None,
        legend: Vec::new(),
        drawn: Vec::new(),
        start: Vec::new(),
        params: Vec::new(),
    };
    program.basics();
    let style = program.board();
    let mut parts = dice.shuffled(vec![0, 1, 2, 3, 4, 5, 6, 7]);
    parts.truncate(dice.between(2, 5));
    for part in parts {
        match part {
            0..3 if !program.cells.is_empty() => program.kind(["Hero", "Box", "Mist"][part]),
            3 | 4 if !program.cells.is_empty() => program.layer(part == 3),
            _ => program.var(&format!("n{part}")),
        }
    }
    if !program.grammar.has("drive") {
        program.room = 100.0;
        program.var("extra");
    }
    program.map(style);
    program.functions();
    program.rules();
    program.text
}

impl Program<'_> {
    /// Takes room for something with this many values, if there is any.
    fn takes(&mut self, values: f64) -> bool {
        let fits = values <= self.room;
        self.room /= if fits { values } else { 1.0 };
        fits
    }

    fn offer(&mut self, types: &[&str], sort: &str) {
        self.params.extend(types.iter().map(|ty| (ty.to_string(), sort.to_owned())));
    }

    /// A number meant for `lo..hi`.
    fn number(&self, lo: i64, hi: i64) -> String {
        match self.dice.below(3) {
            0 if self.careless => "@int".into(),
            1 => format!("max({lo}, min({hi}, @int))"),
            _ if lo == 0 => format!("@int % {}", hi + 1),
            _ => format!("{lo} + @int % {}", hi - lo + 1),
        }
    }

    fn basics(&mut self) {
        self.offer(&["0..2", "{-1, 1}", "1..2", "0..1?"], "int");
        self.offer(&["bool"], "bool");
        self.offer(&["Color", "Color?", "green..Color.blue"], "color");
        self.offer(&["set of 0..1", "set of 0..2 max 1"], "ints");
        let g = &mut self.grammar;
        g.leaves("int", "0\n1\n2");
        g.leaves("digit", "0\n1\n2");
        g.nodes("int", "(@int + @int)\n(@int - @int)\n(@int + 1)\n(@int * @int)\n(@int / 2)\n(@int % 3)\n(@int % -2)\n(-@int)
            abs(@int)\nmin(@int, @int)\nmax(@int, @int)\n((@int % 3) ^ 2)\n(if @bool then @int else @int)\nlen(@ints)\nlen(@list)
            (sum $ in @ints@+int: @int)\n(count $ in @list@+int: @bool)\n(max $ in @ints@+int where @bool: @int)
            (min $ in @list@+int: @int)\n@list[@int]\nfirst(@ints)\nfirst([@int for $ in @ints@+int where @bool])\nlast(@list)\nprimes[@int]\nworth[@color]
            (sum $ in @ints@+int where @bool, $b in 0..$ % 3: @int + $b)\n(min $ in @list@+int, $b in @ints where $ != $b: $b)
            (match @color { red => @int, green, blue => 1 })\n(match @int { 0 => 2, 1 => @int, _ => 0 })");
        g.leaves("bool", "(@int == @int)\n(@int < @int)\n(@int != @int)\n(@int >= @int)");
        g.nodes(
            "bool",
            "(@bool and @bool)\n(@bool or @bool)\n(not @bool)\n(@bool == @bool)\n(@int in @ints)\n(@int in @list)
            (@color == @color)\n(@color < @color)\n(@int == none)\n(@list == @list)\n(@ints != @ints)
            (any $ in @ints@+int, $b in @list where $b < $: @bool)\n(all $ in @ints@+int: @bool)\n(any $ in Color@+color: @bool)\n(if @bool then @bool else @bool)",
        );
        g.leaves("color", "red\ngreen\nColor.blue");
        g.nodes(
            "color",
            "(if @bool then @color else @color)\n(match @color { red => green, green => blue, blue => red })",
        );
        g.leaves("ints", "(0..2)\n{@int, 1}");
        g.nodes(
            "ints",
            "(@ints + @ints)\n(@ints - {@int})\n(@ints & @ints)\n(@int % 3..@int % 4)\n{@+int@int@- for $ in @list}
            {$ for $ in @ints@+int where @bool}\n{$ + $b for $ in @ints@+int, $b in @list}",
        );
        g.leaves("list", "primes\n[@int, 0]");
        g.nodes(
            "list",
            "(@list + [@int])\n@list[@int..@int]\n[@+int@int@- for $ in @ints]\n[$ - $b for $ in @ints, $b in 0..1]",
        );
        g.nodes("stmt", "if @bool { @stmt }\nif @bool { @stmt } else { @stmt }\nif @bool { @stmt } else if @bool { @stmt }
            require @bool; @stmt\n@stmt; require @bool\n@stmt; @stmt\ntry { @stmt; @stmt }\ntry { @stmt; require @bool } else { @stmt }
            repeat { @stmt }\nrepeat { require @bool; @stmt }\nfor $ in @ints@+int { @stmt }\nfor $ in @list@+int where @bool { @stmt }
            let $ = @int@+int; @stmt; @stmt\nlet $ = @list@+list; @stmt; @stmt\n@stmt; score abs(@int)\n@stmt; if changed { @stmt }
            var $: 0..3 = @int % 4@+int; repeat { require $ < 3; $ += 1; @stmt }
            var $: bool = @bool@+bool; try { $ = not $; @stmt }; if $ { @stmt }
            match @color { red => { @stmt } green, blue => { @stmt } }\nmatch @int { 0 => { @stmt }, 1..2 => {}, _ => { @stmt } }
            for $ in @ints@+int, $b in 0..1 where $ != $b { @stmt }\n@stmt; if @bool { lose }
            repeat { @stmt; if @bool { lose } }\ntry { @stmt; if @bool { lose }; @stmt }");
        g.leaves(
            "choice",
            "choose $ in @ints@+int; @stmt\nchoose $ in Color@+color where @bool; @stmt
            if @bool { choose $ in bool@+bool; @stmt@- } else { @stmt }\nfor _ in 1..2 { choose $ in 0..1@+int; @stmt }
            try { @stmt } else { choose $ in @list@+int; @stmt }\nchoose $ in 0..1@+int, $b in @ints where $b != $; @stmt",
        );
        g.leaves(
            "chance",
            "random $ in 0..2@+int; try { @stmt }\nrandom $ in {0: 3, 1: 1}@+int; try { @stmt }
            random $ in odds@+int; try { @stmt; score $ }\nif @bool { random $ in Color@+color; try { @stmt } }
            random $ in {true: 1, false: len(@ints)}@+bool; if $ { try { @stmt } }",
        );
        g.leaves("tail", "try { @stmt }\ntry { @stmt }\nif @bool { @stmt }\nrequire changed");
        if self.careless {
            g.nodes("int", "(6 / @int)\n(6 % @int)\n(@int * 4611686018427387904)");
            g.leaves("chance", "random $ in @ints@+int where @bool; @stmt");
        }
    }

    /// Picks the board, and gives the style of its map.
    fn board(&mut self) -> &'static str {
        let dice = self.dice;
        let (width, height) = dice.pick(&[(2, 2), (3, 2), (3, 2), (2, 3), (3, 3), (4, 1), (4, 2)]);
        let mut grid = Grid::floor(width, height);
        grid.scatter(dice, dice.maybe(3, "#"));
        let (board, style, dirs) = match dice.below(12) {
            0 | 1 => return "",
            2 => ("graph { s - t, t - u, u -> w, w -> s, t -> z }", "", 0),
            3 => ("hex", "", 6),
            4 => (dice.pick(&["square8", "square8 wrap"]), "", 8),
            5 | 6 => ("square wrap", dice.pick(&["", "words", "maze"]), 4),
            _ => ("square", dice.pick(&["", "", "words", "maze", "floors", "floors"]), 4),
        };
        if style == "floors" {
            grid = Grid(vec![vec!['.', '.', ' ', '.', '.']; height.min(2)]);
        }
        self.text += &format!("board {board}\n");
        self.dirs = dirs;
        self.grid = (dirs > 0).then(|| if dirs == 6 { Grid::hex(&[(1, 2), (0, 3)]) } else { grid });
        self.cells = match &self.grid {
            Some(grid) => grid.cells().iter().map(|at| format!("{at:?}")).collect(),
            None => ["s", "t", "u", "w", "z"].map(String::from).to_vec(),
        };
        self.offer(&["Cell", "Cell"], "cell");
        let g = &mut self.grammar;
        g.leaves("cell", "first(Cell)\nlast(Cell)");
        g.leaves("spot", &self.cells.join("\n"));
        g.nodes("cell", "first(@cells)\nlast(@cells)\n(if @bool then @cell else @spot)");
        g.leaves("cells", "Cell\nreach(@cell, {@cell, @spot})\nneighbors(@cell)\n{@cell, @spot}");
        g.nodes("cells", "(@cells - {@cell})\n(@cells & @cells)\n(@cells + @cells)\nreach(@cell, @cells)\nreach(@cell, Cell - @cells)\n{$ for $ in Cell@+cell where @bool}");
        g.nodes("int", "len(@cells)\n(count $ in Cell@+cell: @bool)");
        g.nodes("bool", "(@cell == @cell)\n(@cell != @spot)\n(@cell < @cell)\n(@cell in @cells)\n(any $ in @cells@+cell: @bool)\nfree(@cell)");
        g.nodes("stmt", "for $ in @cells@+cell { @stmt }\nfor $ in Cell@+cell where @bool { try { @stmt } }\nlet $ = @cell@+cell; @stmt");
        g.leaves("choice", "choose $ in Cell@+cell; @stmt\nchoose $ in @cells@+cell where @bool; @stmt");
        g.leaves("chance", "random $ in Cell@+cell; try { @stmt }");
        if style == "floors" {
            g.leaves("cell", "first(Cell).above");
            g.nodes("cell", "@cell.above\n@cell.below\n@cell.above\n@cell.below");
            g.nodes("int", "@cell.floor");
        }
        if dirs > 0 {
            self.directions();
        }
        style
    }

    fn directions(&mut self) {
        self.offer(&["Dir", "Dir", "Dir", "Dir"], "dir");
        self.offer(&["{(1, 1), (2, 0), (-1, 0)}"], "offset");
        let g = &mut self.grammar;
        g.leaves("dir", if self.dirs == 6 { "left\nright\nup_left\ndown_right" } else { "up\nright\ndown\nleft" });
        g.nodes("dir", "@dir.cw\n@dir.ccw\n(-@dir)\n(if @bool then @dir else @dir)");
        g.leaves("offset", "(1, 1)\n(2 * @dir)\n(-1, 0)");
        g.nodes("offset", "(@cell - @cell)\n(@int, @int)\n(@int * @dir)\n(-@offset)");
        g.nodes("offset", if self.dirs == 6 { "(2, 0)" } else { "@offset.cw" });
        g.nodes("cell", "(@cell + @dir)\n(@cell + @dir)\n(@cell - @dir)\n(@cell + @offset)\n(@cell - @offset)\nlast(ray(@cell, @dir))\ntoward(@dir)[@int]");
        g.nodes("cells", "{$ + @dir for $ in @cells}\n{$ for $ in ray(@cell, @dir)}");
        g.nodes("int", "@cell.x\n@cell.y\n@offset.x\nwidth\nlen(ray(@cell, @dir))");
        g.nodes("bool", "(@dir == @dir)\n(@dir in {left, right})\n(@cell + @dir == none)\n(any $ in Dir@+dir: @bool)");
        g.nodes("stmt", "for $ in toward(@dir)@+cell { try { @stmt } }\nfor $ in Dir@+dir { try { @stmt } }");
        g.leaves("choice", "choose $ in Dir@+dir; @stmt\nchoose $ in ray(@cell, @dir)@+cell; @stmt");
        g.leaves("chance", "random $ in Dir@+dir; try { @stmt }");
    }

    fn var(&mut self, name: &str) {
        let dice = self.dice;
        let (bit, cells) = (self.number(0, 1), self.cells.len() as f64);
        // Each is a type, how many values it has, its sort, its statements and a goal.
        let (ty, values, sort, stmts, goal) = match dice.below(15) {
            0 => ("bool", 2.0, "bool", "# = not #\n# = @bool".into(), "#"),
            1 => ("Color", 3.0, "color", "# = @color".into(), "# == blue"),
            2 => ("Color?", 4.0, "color", "# = @color\n# = none".into(), "# == green"),
            3 => (
                "set of 0..2",
                8.0,
                "ints",
                format!("# += {{{}}}\n# -= {{@int}}\n# = @ints & (0..2)", self.number(0, 2)),
                "len(#) == 2",
            ),
            4 => (
                "list of 0..1 max 3",
                15.0,
                "list",
                format!("push(#, {bit})\npush(#, {bit})\npop(#)\n#[@int] = {bit}\n# = #[1..2] + #[0..0]"),
                "# == [1, 0]",
            ),
            5 => {
                let stmts = format!(
                    "#[@int] = {}\n#[0], #[@int % 3] = #[@int % 3], #[0]\n# = [#[1], #[2], {bit}]\n# = {{1: {bit}}}",
                    self.number(0, 2)
                );
                self.grammar.leaves("int", &format!("{name}[@digit]"));
                self.grammar.leaves("list", &format!("{name}[0..2]"));
                ("[0..2] 0..2", 27.0, "", stmts, "#[0] == 1 and #[2] > 0")
            }
            6 => {
                self.grammar.leaves("bool", &format!("{name}[@color][@int]"));
                (
                    "[Color] [0..1] bool",
                    64.0,
                    "",
                    "#[@color][@int] = @bool\n#[@color][@int % 2] = true\n#[@color] = #[@color]".into(),
                    "#[red][1] and #[blue][0]",
                )
            }
            7 if cells > 0.0 => (
                dice.pick(&["Cell", "Cell?"]),
                cells + 1.0,
                "cell",
                "# = @cell\n# = last(neighbors(#) - {@cell})".into(),
                "# == @spot",
            ),
            8 if cells > 0.0 => {
                ("set of Cell", cells.exp2(), "cells", "# += {@cell}\n# -= @cells".into(), "@spot in # and len(#) > 1")
            }
            9 if self.dirs > 0 => ("Dir", self.dirs as f64, "dir", "# = #.cw\n# = @dir".into(), "# == left"),
            12 => ("green..blue", 2.0, "color", "let $ = @color; require $ != red; # = $".into(), "# == blue"),
            13 => {
                let guard = if self.careless { "" } else { "require len(#) < 2; " };
                let stmts = format!("{guard}# += {{{}}}\n# -= {{@int}}\n# = # & @ints", self.number(0, 4));
                ("set of 0..4 max 2", 16.0, "ints", stmts, "3 in # and len(#) == 2")
            }
            10 => ("{0, 2, 7}", 3.0, "int", "# = [2, 7, 0][@int]".into(), "# == 7"),
            11 => {
                ("-2..2", 5.0, "int", format!("# = {}\n# = -#\nrequire # > -2; # -= 1", self.number(-2, 2)), "# == -2")
            }
            _ => {
                let guard = if self.careless { "" } else { "require # < 5; " };
                ("0..5", 6.0, "int", format!("# = {}\n{guard}# += 1\n# = (# + @int) % 6", self.number(0, 5)), "# == 4")
            }
        };
        self.text += &format!("var {name}: {ty}\n");
        if self.takes(values) {
            self.grammar.leaves("stmt", &stmts.replace('#', name));
            self.grammar.leaves(
                "drive",
                &match values < 8.0 {
                    true => format!("($: {ty}) {{ {name} = $; @tail }}"),
                    false => format!(
                        "($: 0..2) {{@+int {}; @tail }}",
                        stmts.lines().next().unwrap_or_default().replace('#', name)
                    ),
                },
            );
            self.grammar.leaves("goal", &goal.replace('#', name));
        }
        if !sort.is_empty() {
            self.grammar.leaves(sort, &format!("{name}\n{name}"));
        }
    }

    fn layer(&mut self, is_bool: bool) {
        let cells = self.cells.len() as f64;
        let changes = !self.dice.one_in(4) && self.takes(if is_bool { 2f64 } else { 3.0 }.powf(cells));
        let number = self.number(0, 2);
        let g = &mut self.grammar;
        if is_bool {
            self.text += "layer lit: bool\n";
            self.legend.push("'o' = lit".into());
            g.leaves("bool", "lit[@cell]\n(not lit[@cell])");
        } else {
            self.text += &format!("layer tile: 0..2{}\n", self.dice.maybe(5, "?"));
            self.legend.push("number, 'x'..'y' = tile".into());
            g.leaves("int", "tile[@cell]");
        }
        match (changes, is_bool) {
            (false, _) => {}
            (true, true) => {
                g.leaves(
                    "stmt",
                    "let $ = @cell; lit[$] = not lit[$]\nlit[@cell] = @bool\nfor $ in @cells { lit[$] = not lit[$] }",
                );
                g.leaves("drive", "($: Cell) {@+cell lit[$] = not lit[$]; @tail }");
                g.leaves("goal", "(count $ in Cell: lit[$]) == 3\nlit[@spot] and not lit[@spot]");
            }
            (true, false) => {
                g.leaves("stmt", &format!("tile[@cell] = {number}\nlet $ = @cell; tile[$], tile[@spot] = 1, tile[$]"));
                g.leaves("drive", "($: Cell) {@+cell tile[$] = max(0, tile[$] + 1) % 3; @tail }");
                g.leaves("goal", "tile[@spot] == 2\n(sum $ in tile: $) == 4");
            }
        }
        match (changes && self.dirs > 0, is_bool) {
            (false, _) => {}
            (true, true) => {
                g.leaves("stmt", "rewrite all lit along @dir: [true, false] -> [false, true]");
                g.leaves("redraw", "\"o .\" -> \". o\"\n\". o #\" -> \"o o #\"");
                self.drawn.push('o');
                g.leaves("choice", "rewrite lit along @dir: [true, true, false] -> [false, false, true]\nrewrite lit along @dir at $@+cell: [a, _] -> [not a, a] if @bool");
            }
            (true, false) => {
                g.leaves(
                    "stmt",
                    "rewrite all tile along @dir: [a, 0] -> [0, a]
                    rewrite all tile along @dir at $@+cell: [a, a] -> [0, (a + 1) % 3] if @bool { score 1 }",
                );
                g.leaves("choice", "rewrite tile along @dir: [a, b] -> [b, a]\nrewrite tile along @dir: [a, _, (@int)] -> [0, _, a] if a != 0");
            }
        }
        if let Some(grid) = &mut self.grid {
            grid.scatter(self.dice, if is_bool { "o" } else { self.dice.pick(&["1", "12", "2", "xy"]) });
        } else {
            self.start.push(if is_bool { "lit[t] = true" } else { "tile[u] = 1" }.into());
        }
    }

    /// A hero is alone and stays, boxes may be shaped, and mist is a ghost. Either of those two may come and go.
    fn kind(&mut self, kind: &str) {
        let (dice, cells) = (self.dice, self.cells.len() as f64);
        let shaped = kind != "Hero" && self.dirs >= 4 && self.dirs != 6 && dice.one_in(3);
        let field =
            dice.pick(&[None, None, Some(("n: 0..1", 2.0)), Some(("on: bool", 2.0)), Some(("hue: Color", 3.0))]);
        let each = field.map_or(1.0, |(_, values)| values);
        let count = if kind == "Hero" { 1 } else { dice.between(1, 2) };
        let most = (cells * each + 1.0).powi(count as i32 + 1) / 3.0;
        let is_added = kind != "Hero" && dice.one_in(2) && self.takes(most * if shaped { 4.0 } else { 1.0 });
        if !is_added && !self.takes((cells * each).powi(count as i32) * if shaped { 2.0 } else { 1.0 / count as f64 }) {
            return;
        }
        let fields = field.map_or(String::new(), |(field, _)| format!(" {{ {field} }}"));
        let (shape, ghost) = (if shaped { " shaped" } else { "" }, if kind == "Mist" { " ghost" } else { "" });
        self.text += &format!("piece {kind}{shape}{ghost}{fields}\n");
        let named = self.place_pieces(kind, shaped, count);
        self.offer(&[kind, kind, kind], kind);
        let (bit, g) = (self.number(0, 1), &mut self.grammar);
        let mut leaves = |sort: &str, forms: &str| g.leaves(&sort.replace('#', kind), &forms.replace('#', kind));
        leaves("#", if kind == "Hero" || self.careless { "#\n#\nfirst(#)" } else { "first(#)\nlast(#)" });
        if let Some(symbol) = named.filter(|_| dice.one_in(3)) {
            leaves("#", &format!("'{symbol}'"));
        }
        leaves("bool", "(#[@cell] != none)\nfree(@cell)");
        leaves("stmt", "@#.cell = @cell\nlet $ = @#; $.cell = first(neighbors($.cell) - {@cell})");
        leaves("goal", "#[@spot] != none\n@#.cell == @spot");
        leaves("choice", "choose $ in #@+#; @stmt");
        leaves("chance", "if len(#) > 0 { random $ in #@+#; try { @stmt } }");
        leaves("drive", "(p: #, $: Cell) {@+cell require $ in neighbors(p.cell); p.cell = $; @tail }");
        if self.dirs > 0 {
            leaves("drive", "(p: #, $: Dir) {@+dir step(p, $); @tail }");
            leaves(
                "stmt",
                "step(@#, @dir)\nstep(@#, @dir)\nstep(@#, @dir)\nstep(#, @dir)\nlet $ = @#; $.cell += @offset\nstep({$ for $ in Piece where $.cell != @cell}, @dir)",
            );
        }
        if shaped {
            leaves("stmt", "let $ = @#; $.cells = {$.cell, $.cell + right}\nlet $ = @#; $.cells = {last($.cells)}");
        }
        let given = match field.map(|(field, _)| field) {
            Some("n: 0..1") => Some(("n", bit.as_str(), "int", "1")),
            Some("on: bool") => Some(("on", "@bool", "bool", "true")),
            Some(_) => Some(("hue", "@color", "color", "blue")),
            None => None,
        };
        if let Some((field, value, sort, wanted)) = given {
            leaves("stmt", &format!("@#.{field} = {value}"));
            leaves("goal", &format!("any $ in #: $.{field} == {wanted}"));
            leaves(sort, &format!("first(#).{field}"));
        }
        if is_added {
            let piece = given.map_or("#".into(), |(field, value, ..)| format!("# {{ {field}: {value} }}"));
            let at = if shaped { "{$, $ + right}" } else { "$" };
            leaves("stmt", &format!("require len(#) <= {count}; let $ = @cell; add({piece}, {at})\nremove(@#)"));
            leaves("goal", "len(#) == 0");
        }
        if !shaped && named.is_some() {
            let mut pictures = "\"K .\" -> \". K\"\n\"K ? .\" -> \". ? K\"\n\"# K .\" -> \"# . K\"".to_owned();
            for &other in &self.drawn {
                pictures += &"\n\"K O .\" -> \". K O\"\n\"O K\" -> \"K O\"".replace('O', &other.to_string());
            }
            pictures += if is_added { "\n\"K K\" -> \"K .\"" } else { "" };
            g.leaves("redraw", &pictures.replace('K', &kind[..1]));
            self.drawn.extend(kind.chars().next());
        }
        let mut nodes = |sort: &str, forms: &str| g.nodes(&sort.replace('#', kind), &forms.replace('#', kind));
        nodes("#", "#[@cell]\n(if @bool then @# else #[@cell])");
        nodes("cell", "@#.cell\n@#.cell\n@#.cell\nPiece[@cell].cell");
        nodes("cells", "@#.cells\n{$.cell for $ in #}");
        nodes("int", if shaped { "len(#)\n@#.width\n@#.height" } else { "len(#)\nlen(Piece)" });
        nodes("bool", "(@# == #[@cell])\n(Piece[@cell] in #)\n(all $ in #@+#: @bool)");
        nodes(
            "stmt",
            "for $ in #@+# { try { @stmt } }\nlet $ = @#@+#; @stmt; @stmt\nfirst(#).cell, last(Piece).cell = last(Piece).cell, first(#).cell",
        );
        if let Some((field, _, sort, _)) = given {
            nodes(sort, &format!("@#.{field}\n@#.{field}"));
        }
    }

    /// Draws the pieces of a kind, or adds them in `start`. Gives a symbol that names one of them.
    fn place_pieces(&mut self, kind: &str, shaped: bool, count: usize) -> Option<char> {
        let symbols = [&kind[..1], &kind[..1].to_lowercase()].map(|symbol| symbol.chars().next().unwrap_or_default());
        let Some(grid) = self.grid.as_mut().filter(|_| !self.dice.one_in(6)) else {
            self.start.extend((0..count).map(|_| format!("add({kind}, {})", self.dice.pick(&self.cells))));
            return None;
        };
        self.legend.push(format!("'{}', '{}' = {kind}", symbols[0], symbols[1]));
        let outlines: [&[_]; 3] = [&[(0, 0)], &[(0, 0), (1, 0)], &[(0, 0), (0, 1)]];
        let mut draw = |symbol| grid.fit(self.dice, symbol, outlines[if shaped { self.dice.below(3) } else { 0 }]);
        let drawn: Vec<bool> = symbols[..count].iter().map(|&symbol| draw(symbol)).collect();
        drawn[0].then_some(symbols[0])
    }

    fn map(&mut self, style: &str) {
        let Some(grid) = &self.grid else { return };
        let picture = match style {
            "words" => grid.words(),
            "maze" => grid.maze(self.dice, false),
            "floors" => format!("floors {}", grid.picture()),
            _ => grid.picture(),
        };
        self.text += &format!("legend {{ {} }}\nmap {picture}\n", self.legend.join("; "));
        if self.grammar.has("redraw") {
            self.grammar.replace_in("redraw", |form| match style {
                "words" => form.into(),
                _ => form.replace(' ', "").replace("->", " -> "),
            });
            self.grammar.leaves(
                "stmt",
                "rewrite all along @dir: @redraw\nrewrite all along @dir at $@+cell: @redraw if @bool { score 1 }",
            );
            self.grammar.leaves("choice", "rewrite along @dir: @redraw\nrewrite @redraw if @bool { @stmt }");
            self.grammar.leaves("drive", "($: Dir) {@+dir rewrite along $: @redraw; @tail }");
        }
        let symbols: String = grid.places(char::is_alphanumeric).iter().map(|&(x, y)| grid.0[y][x]).collect();
        let mut wanted = grid.redrawn(|_| '.');
        wanted.scatter(self.dice, &symbols);
        let vague = wanted.redrawn(|symbol| if self.dice.one_in(2) { '?' } else { symbol });
        if !symbols.is_empty() && self.grammar.has("goal") {
            self.grammar.whole_leaf("goal", format!("map {}", vague.picture()));
            let gap = if self.dirs == 6 { " " } else { "" };
            self.grammar.leaves("goal", &format!("map anywhere \"\"\".{gap}{}\"\"\"", &symbols[..1]));
        }
    }

    /// Parameters as they are declared, and as names with sorts.
    fn parameters(&self, most: usize) -> (String, Vec<(String, String)>) {
        let picked: Vec<_> = (0..self.dice.between(0, most).max(self.dice.below(2)))
            .map(|at| (format!("p{at}"), self.dice.pick(&self.params)))
            .collect();
        let declared: Vec<String> = picked.iter().map(|(name, (ty, _))| format!("{name}: {ty}")).collect();
        (declared.join(", "), picked.into_iter().map(|(name, (_, sort))| (name, sort)).collect())
    }

    fn functions(&mut self) {
        let arg = self.number(0, 2);
        let local = [("k".to_owned(), "int".to_owned())];
        let kinds = [
            ("def f(k: 0..2) = @int + k", "int", "f(#)"),
            ("def ok(k: 0..2) = @bool", "bool", "ok(#)"),
            (
                "def total(k: 0..2) {\n  var acc: 0..3\n  require @bool or k > 0\n  for $ in @ints@+int { if @bool { return $ }; acc = (acc + $) % 4 }\n  return acc\n}",
                "int",
                "total(#)",
            ),
            ("action act(k: 0..2) { @stmt; @stmt }", "stmt", "act(#)"),
        ];
        for (declaration, sort, call) in kinds {
            if self.dice.one_in(3) {
                self.text += &(self.grammar.fill_with(&local, declaration, 2) + "\n");
                self.grammar.nodes(sort, &format!("{call}\n{call}").replace('#', &arg));
            }
        }
    }

    fn rules(&mut self) {
        let (dice, g) = (self.dice, &self.grammar);
        let has_chance = dice.one_in(7);
        let mut text = String::new();
        let mut costs = [Vec::new(), Vec::new()];
        for id in 0..dice.between(1, 2) {
            text += &format!("move go{id}{}\n", g.fill("@drive", 3));
        }
        for id in 0..dice.between(1, 3) {
            let (declared, params) = self.parameters(2);
            let body = dice.pick(&["@stmt", "@stmt", "@stmt\n  @stmt", "@choice", "@choice", "require @bool\n  @stmt"]);
            let chance = if has_chance && (id == 0 || dice.one_in(3)) { "\n  @chance" } else { "" };
            text +=
                &format!("move m{id}({declared}) {{\n  {}\n}}\n", g.fill_with(&params, &format!("{body}{chance}"), 3));
            for costs in &mut costs {
                let run: Vec<&str> = params.iter().map(|(name, _)| name.as_str()).filter(|_| !dice.one_in(3)).collect();
                let once = if run.is_empty() { "2".into() } else { format!("once per {}", run.join(", ")) };
                let computed = if self.careless { "@int" } else { "count $ in @ints@+int: @bool" };
                let cost = dice.pick(&["0", "1", "3", "if @bool then 0 else 2", computed, &once, &once]);
                costs.push(format!("m{id}: {}", g.fill_with(&params, cost, 1)));
            }
        }
        let after = if has_chance {
            dice.pick(&["try { @stmt }", "@chance"])
        } else {
            dice.pick(&["try { @stmt }", "if @bool { @stmt }", "@choice"])
        };
        text += &g.fill(dice.maybe(4, &format!("after {{ {after} }}\n")), 2);
        text += &g.fill(dice.maybe(5, dice.pick(&["lose @bool\n", "lose (@goal) and @bool\n"])), 1);
        let extra = if has_chance { dice.maybe(3, "@chance") } else { dice.maybe(6, "try { @stmt }") };
        let start: Vec<String> =
            self.start.iter().cloned().chain((!extra.is_empty()).then(|| g.fill(extra, 0))).collect();
        if !start.is_empty() {
            text += &format!("start {{ {} }}\n", start.join("; "));
        }
        let goal = g.fill(dice.pick(&["@goal", "@goal", "(@goal) and (@goal)", "(@goal) and @bool"]), 1);
        text += &format!("goal {goal}\n");
        match dice.below(4) {
            _ if has_chance => {}
            0 if dice.one_in(2) => text += &format!("estimate if {goal} then 0 else 1\n"),
            0 | 1 => {}
            count => (0..count - 1).for_each(|at| text += &format!("metric cost{at} {{ {} }}\n", costs[at].join("; "))),
        }
        self.text += &text;
        if dice.one_in(5) {
            let g = &self.grammar;
            let inner =
                dice.pick(&["action act(k: 0..2) { super(k); require @bool }", "def f(k: 0..2) = super(k) + @int"]);
            let inner = if self.text.contains(&inner[..10]) { inner } else { "goal super() and @bool" };
            let level = format!("about \"Any.\"\nlevel \"Inner\" {{ {inner} }}\n");
            self.text += &g.fill(&level, 0);
        }
    }
}
