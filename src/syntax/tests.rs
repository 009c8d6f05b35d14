//! Tests of the parser: precedence, line rules, mistakes and limits.

use super::ast::*;
use super::*;
use crate::source::{Sources, render};

/// An expression with every grouping made plain.
fn grouped(text: &str) -> String {
    fn show(expr: &Expr, text: &str) -> String {
        match &expr.kind {
            ExprKind::Unary(op, operand) => format!("({op:?} {})", show(operand, text)),
            ExprKind::Binary { op, left, right, .. } => format!("({} {op:?} {})", show(left, text), show(right, text)),
            ExprKind::If { otherwise, .. } => format!("(if … {})", show(otherwise, text)),
            ExprKind::Quantifier { kind, body, .. } => format!("({kind:?} … {})", show(body, text)),
            ExprKind::Paren(inner) => show(inner, text),
            _ => text[expr.span.range()].to_owned(),
        }
    }
    show(&parse_expr(FileId(0), text).unwrap(), text)
}

fn declarations(text: &str) -> Vec<Decl> {
    assert_eq!(problems(text), "");
    parse(FileId(0), text).0.decls
}

fn statements(body: &str) -> Vec<StmtKind> {
    match declarations(&format!("start {{ {body} }}")).remove(0).kind {
        DeclKind::Start(block) => block.stmts.into_iter().map(|stmt| stmt.kind).collect(),
        other => panic!("{other:?}"),
    }
}

fn problems(text: &str) -> String {
    let mut sources = Sources::default();
    let file = sources.add("mine.puz", text);
    parse(file, text).1.iter().map(|problem| render(&sources, problem, false)).collect()
}

#[test]
fn every_example_parses() {
    for (name, text) in crate::bundled::ALL.iter().chain(&[("corners", crate::testing::CORNERS)]) {
        assert_eq!(problems(text), "", "{name}");
        assert_eq!(problems(&text.replace('\n', " // note\r\n")), "", "{name}");
    }
}

#[test]
fn operators_bind_as_listed() {
    for (text, expected) in [
        ("a or b and not c == d", "(a Or (b And (Not (c Eq d))))"),
        ("not a and b", "((Not a) And b)"),
        ("a in 1..b + c * d", "(a In (1 Range (b Add (c Mul d))))"),
        ("a - b - c & d", "((a Sub b) Sub (c Intersect d))"),
        ("-a ^ -b ^ c * d", "((Neg (a Pow (Neg (b Pow c)))) Mul d)"),
        ("-a.b[c].d / 2", "((Neg a.b[c].d) Div 2)"),
        ("a not in b", "(Not (a In b))"),
        ("a and b and c and d and e", "(((a And b) And c) And (d And e))"),
        ("2 * sum k in S: k + 1", "(2 Mul (Sum … (k Add 1)))"),
        ("1 + if a then b else c or d", "(1 Add (if … (c Or d)))"),
        ("(a\n  + b // note\n  * c\n)", "(a Add (b Mul c))"),
        ("count + min(max, sum) - all", "((count Add min(max, sum)) Sub all)"),
    ] {
        assert_eq!(grouped(text), expected);
    }
}

#[test]
fn a_lone_expression_has_nothing_after_it() {
    assert!(parse_expr(FileId(0), "\n a // note\n").is_ok());
    for text in ["", "a b", "a; b", "a\nb", "a }", "a +"] {
        assert!(parse_expr(FileId(0), text).is_err(), "{text}");
    }
}

#[test]
fn lines_end_and_go_on() {
    for (body, count) in [
        ("a = 1\nb = 2; c = 3", 3),
        ("a,\nb =\n1 +\n2,\n3", 1),
        ("require a\n\n// why\nand b\nor c", 1),
        ("if a { }\nelse if b { }\nelse { }", 1),
        ("try { }\nelse { } a = 1", 2),
        ("choose x in S\nwhere x > 1", 1),
        ("f(\na\n,\nb,\n)\ng([\n1\n], {\n1\n:\n2\n})", 2),
        ("rewrite t along d:\n[a] ->\n[0]\nif a { }", 2),
        ("for b in Box { }\nadd(Box {\nn: 1,\n}, c)", 2),
    ] {
        assert_eq!(statements(body).len(), count, "{body}");
    }
}

#[test]
fn most_words_are_known_by_position() {
    use StmtKind::{Assign, Score};
    let kinds =
        statements("score = 1; score += 1; score[0] = 1; score, goal = 1, 2; score (a) ^ 2; score -a; score score");
    assert!(matches!(
        kinds[..],
        [Assign { .. }, Assign { .. }, Assign { .. }, Assign { .. }, Score(_), Score(_), Score(_)]
    ));
    let kinds = statements("rewrite all along d: [a] -> [0]; rewrite all all along at at at: [a] -> [0]");
    assert!(matches!(&kinds[..], [StmtKind::Rewrite(one), StmtKind::Rewrite(every)] if !one.all && every.all));
    for word in DECLARATION_WORDS.into_iter().filter(|word| *word != "var") {
        assert!(matches!(declarations(&format!("{word} = {word}"))[0].kind, DeclKind::Set { .. }), "{word}");
    }
    assert!(matches!(declarations("map words by by")[0].kind, DeclKind::BlankMap { .. }));
    assert_eq!(declarations("const iffy = note\nconst 曹 = _x").len(), 2);
}

#[test]
fn the_optional_mark_binds_to_the_nearest_type() {
    fn show(ty: &Type) -> String {
        match &ty.kind {
            TypeKind::Expr(_) => "T".to_owned(),
            TypeKind::Array { index, element } => format!("array({}, {})", show(index), show(element)),
            TypeKind::Set { element, max: None } => format!("set({})", show(element)),
            TypeKind::Set { element, .. } => format!("few({})", show(element)),
            TypeKind::List { element, .. } => format!("list({})", show(element)),
            TypeKind::Optional(inner) => format!("maybe({})", show(inner)),
        }
    }
    for (text, expected) in [
        ("0..n - 1?", "maybe(T)"),
        ("[Dir] set of Turn?", "array(T, set(maybe(T)))"),
        ("(set of Dir)?", "maybe(set(T))"),
        ("([Dir] bool)?", "maybe(array(T, T))"),
        ("list of [0..1] Cell? max 2?", "maybe(list(array(T, maybe(T))))"),
        ("set of Cell max 2?", "maybe(few(T))"),
        ("list of set of Cell max 2", "list(set(T))"),
        ("list of set of Cell max 2?", "maybe(list(set(T)))"),
        ("list of set of Cell\n  max 2", "list(set(T))"),
        ("list of set of Cell max 2 max 3", "list(few(T))"),
        ("list of (set of Cell max 2) max 3", "list(few(T))"),
        ("list of [Dir] set of Cell max 2", "list(array(T, set(T)))"),
        ("list of list of set of Cell max 2 max 3", "list(list(set(T)))"),
        ("list of set of list of Cell max 2 max 3", "list(set(list(T)))"),
        ("set of list of Cell max 2", "set(list(T))"),
    ] {
        let DeclKind::Type { ty, .. } = declarations(&format!("type X = {text}")).remove(0).kind else { panic!() };
        assert_eq!(show(&ty), expected);
    }
}

#[test]
fn spans_stop_at_the_last_token() {
    let text = "goal a.b  // c\npiece Box   \nmove m() { }  // d \"\nuse \"a//b\" // e";
    let written: Vec<&str> = declarations(text).iter().map(|decl| &text[decl.span.range()]).collect();
    assert_eq!(written, ["goal a.b", "piece Box", "move m() { }", "use \"a//b\""]);
}

#[test]
fn strings_come_back_from_quote() {
    for title in ["", "a\"b", "\\", "\"\"\"", "C:\\new\\\"", "// 曹"] {
        let DeclKind::Puzzle(name) = declarations(&format!("puzzle {}", quote(title))).remove(0).kind else { panic!() };
        assert_eq!(name.text, title);
    }
}

#[test]
fn show_takes_kinds_symbols_and_layers() {
    let text = "show { Box, 'B' = \"red\", '曹'; Knight { side: white } = '♘'\n tile: 2048 = \"gold\" }";
    let DeclKind::Show(entries) = declarations(text).remove(0).kind else { panic!() };
    let looks = entries.iter().map(|entry| if let Shown::Look(look) = entry { look } else { panic!() });
    let shapes: Vec<_> =
        looks.map(|e| (e.things.len(), e.symbols.len(), e.color.is_some(), e.glyph.is_some())).collect();
    assert_eq!(shapes, [(1, 1, true, true), (1, 0, false, true), (1, 0, true, false)]);
}

#[test]
fn what_is_broken_keeps_its_name_and_the_rest_is_read() {
    let (file, problems) = parse(FileId(0), "var n 0..3\nstart {\n  let k = 1 +* 2\n  n = k\n}\ngoal n == 1");
    assert_eq!(problems.len(), 2);
    let [broken, start, goal] = &file.decls[..] else { panic!("{file:?}") };
    assert!(matches!(&broken.kind, DeclKind::Error { name: Some(name) } if name.text == "n"));
    let DeclKind::Start(block) = &start.kind else { panic!() };
    assert!(matches!(&block.stmts[0].kind, StmtKind::Error { name: Some(name) } if name.text == "k"));
    assert!(matches!((&block.stmts[1].kind, &goal.kind), (StmtKind::Assign { .. }, DeclKind::Goal(_))));
}

/// Each is one slip, and must give one error.
const MISTAKES: &[(&str, &str)] = &[
    ("misspelt_declaration", "peice Box\ngoal true"),
    ("foreign_declaration", "fn twice(n: 0..9) {\n  return 2 * n\n}"),
    ("statement_outside_a_block", "let size = 4"),
    ("misspelt_statement", "move m() {\n  requier n > 0\n  n -= 1\n}"),
    ("while_loop", "move m() {\n  while n > 0 {\n    n -= 1\n  }\n}"),
    ("elif", "start {\n  if a { n = 1 } elif b { n = 2 }\n}"),
    ("assignment_in_a_condition", "move m() {\n  if n = 1 { n = 2 }\n}"),
    ("comparison_as_a_statement", "move m() { n == 2 }"),
    ("condition_with_no_require", "move m() { n < 2 }"),
    ("c_and", "goal a && b"),
    ("c_not", "goal !lit[c]"),
    ("c_increment", "move m() { n++ }"),
    ("c_conditional", "const n = a ? 1 : 2"),
    ("hash_comment", "# my puzzle\ngoal true"),
    ("rust_range", "var n: 0..=9"),
    ("chained_comparison", "goal 0 < n < 5"),
    ("leading_operator", "const n = 1\n  + 2"),
    ("brace_on_the_next_line", "move m()\n{\n  n = 1\n}"),
    ("no_parameter_list", "move wait { }"),
    ("parameter_with_no_type", "move walk(d) { step(Player, d) }"),
    ("var_with_no_type", "var fuel = 9"),
    ("list_with_no_bound", "var stack: list of Dir"),
    ("reserved_name", "var random: bool"),
    ("unclosed_call", "move m(d: Dir) {\n  step(Player, d\n}\ngoal true"),
    ("unclosed_inner_block", "move m() {\n  if n > 0 {\n    n = 0\n}\n\nmove other() { }"),
    ("unclosed_level", "level \"One\" {\n  map 2 by 2\n\nlevel \"Two\" { map 3 by 3 }"),
    (
        "unclosed_picture",
        "level \"One\" {\n  map \"\"\"\n    ..\n}\nlevel \"Two\" {\n  map \"\"\"\n    ..\n  \"\"\"\n}",
    ),
    ("unclosed_last_picture", "map \"\"\"\n  ..\ngoal true"),
    ("unclosed_string", "puzzle \"Mine\ngoal true"),
    ("brace_too_many", "move m() { }\n}"),
    ("enum_with_no_commas", "enum Turn {\n  L\n  R\n  F\n}\ngoal true"),
    ("table_with_no_comma", "sign = {\n  (0, 0): {L}\n  (1, 0): {R},\n}\ngoal true"),
    ("legend_with_commas", "legend { 'a' = Box, 'b' = Cat }"),
    ("legend_with_no_quotes", "legend {\n  $ = Box\n  '@' = Player\n}"),
    ("word_in_single_quotes", "legend { 'king' = Man }"),
    ("curly_quotes", "level “One” { }"),
    ("title_with_no_quotes", "use sokoban"),
    ("if_with_no_else", "const n = if a then 1"),
    ("python_comprehension", "const odd = {k for k in 1..9 if k % 2 == 1}"),
    ("quantifier_with_no_colon", "goal all b in Box target[b.cell]"),
    ("match_with_thin_arrows", "const n = match t { L -> 1, R -> 2 }"),
    ("uneven_rewrite", "move m(d: Dir) { rewrite tile along d: [a, 0] -> [a] }"),
    ("uneven_assignment", "move m() { a, b = 1 }"),
    ("size_with_x", "map 4x4"),
    ("misspelt_board", "board hexx"),
    ("misspelt_modifier", "piece Car shape"),
    ("record", "struct Truck { fuel: 0..9 }"),
    ("bare_return", "move m() {\n  if n == 0 { return }\n}"),
    ("lose_with_a_condition", "move m() { lose n == 0 }"),
    ("match_arm_with_no_block", "move m(d: Dir) {\n  match d {\n    left => n = 1\n  }\n}"),
    ("about_with_no_quotes", "about pushing"),
    ("decimal_number", "const odds = 0.9"),
    ("huge_number", "const n = 99999999999999999999"),
];

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../../snapshots/syntax", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, format!("{text}\n\n{}", problems(text)));
    });
}

#[test]
fn one_slip_gives_one_error_in_an_authors_words() {
    for (name, text) in MISTAKES {
        snapshot(name, text);
    }
    for (name, text) in MISTAKES {
        assert_eq!(parse(FileId(0), text).1.len(), 1, "{name}");
    }
}

#[test]
fn several_errors_come_in_one_run() {
    snapshot("several", "var n 0..3\nmove m() {\n  require n <> 1\n  n += \n}\nlevel \"One\" {\n  gaol n == 1\n}");
    assert_eq!(parse(FileId(0), "goal (1\nvar x\n").1.len(), 2);
    assert_eq!(parse(FileId(0), &"?\n".repeat(1000)).1.len(), 20);
}

/// Every way to nest: what comes first, what opens a level, the core, what closes a level, and what comes last.
const NESTS: &[[&str; 5]] = &[
    ["goal ", "(", "1", ")", ""],
    ["goal ", "[", "1", "]", ""],
    ["goal ", "{1: ", "1", "}", ""],
    ["goal ", "{1 for x in ", "S", "}", ""],
    ["goal ", "f(", "1", ")", ""],
    ["goal ", "a[", "1", "]", ""],
    ["goal ", "P { f: ", "1", " }", ""],
    ["goal ", "-", "1", "", ""],
    ["goal ", "not ", "a", "", ""],
    ["goal ", "", "1", "+1", ""],
    ["goal ", "", "1", "^1", ""],
    ["goal ", "", "a", ".b", ""],
    ["goal ", "", "a", "[0]", ""],
    ["goal ", "if ", "a", " then 1 else 2", ""],
    ["goal ", "if a then 1 else ", "2", "", ""],
    ["goal ", "all x in S: ", "a", "", ""],
    ["goal ", "match a { _ => ", "1", " }", ""],
    ["var v: ", "set of ", "bool", "", ""],
    ["var v: ", "[Dir] ", "bool", "", ""],
    ["start { ", "repeat { ", "", "}", "}"],
    ["start { ", "if a { } else { ", "", "}", "}"],
    ["start { ", "rewrite t along d: [a] -> [0] { ", "", "}", "}"],
    ["start { ", "if a { } else ", "{ }", "", "}"],
];

#[test]
fn nesting_is_taken_up_to_the_limit_and_refused_past_it_on_a_small_stack() {
    let run = || {
        for [first, open, core, close, last] in NESTS {
            let text = |depth: usize| format!("{first}{}{core}{}{last}", open.repeat(depth), close.repeat(depth));
            assert_eq!(problems(&text(MAX_DEPTH - 4)), "", "{}", text(2));
            for depth in [MAX_DEPTH + 1, 3000] {
                assert!(problems(&text(depth)).contains("deeper than the limit of 100"), "{} at {depth}", text(2));
            }
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn depth_on_the_left_and_the_right_adds_up() {
    let chain = "+1".repeat(60);
    assert!(problems(&format!("goal (1{chain}){chain}")).contains("deeper"));
    assert_eq!(problems(&format!("goal (1{chain}) + (1{chain})")), "");
    assert_eq!(problems(&format!("goal a{}", " and a or b".repeat(2000))), "");
}

#[test]
fn huge_inputs_are_refused_by_name() {
    assert!(problems(&format!("goal {}", "(".repeat(100_000))).contains("deeper than the limit"));
    assert!(problems(&format!("? {}", "{".repeat(100_000))).contains("deeper than the limit"));
    // This would take many minutes if each escaped quote were tried as the start of a string.
    assert!(problems(&format!("puzzle \"{}", "\\\"".repeat(50_000))).contains("not closed on its line"));
    assert!(problems(&" ".repeat(MAX_BYTES + 1)).contains("limit of 2 MiB"));
}

#[test]
fn tokens_are_counted_before_they_are_parsed() {
    let text = " goal  a =\"\"\"1 2\n3\"\"\" // b c\n";
    let starts: Vec<_> = (0..7).map(|count| grammar::token_after(text, count)).collect();
    assert_eq!(starts, [Some(1), Some(7), Some(9), Some(10), Some(22), Some(28), None]);
    assert!(problems(&",".repeat(MAX_TOKENS + 1)).contains("limit of 500000"));
}
