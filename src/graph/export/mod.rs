//! A state graph in other programs' formats. The text formats are written as they are made, a node or edge at a time.

mod boards;
mod cloud;
mod drawing;
mod face;
mod summary;

pub use drawing::{Layout, svg};
pub use face::labels;
pub use summary::{Searched, Summary};

use super::values::brief;
use super::{Edge, Network, Node};
use crate::source::{printable, write_json};
use crate::view::markup::escape;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

/// Named values, of which `null` is a missing one.
type Attributes = Vec<(&'static str, Value)>;

/// Every attribute's name, what it belongs to, and its type in GraphML.
const KEYS: &[(&str, &str, &str)] = &[
    ("name", "graph", "string"),
    ("metric", "graph", "string"),
    ("explored", "graph", "long"),
    ("optimum", "graph", "long"),
    ("solution", "graph", "string"),
    ("cut", "graph", "boolean"),
    ("note", "graph", "string"),
    ("measure", "graph", "string"),
    ("value", "graph", "double"),
    ("algo", "graph", "string"),
    ("method", "graph", "string"),
    ("status", "graph", "string"),
    ("cost", "graph", "long"),
    ("optimal", "graph", "boolean"),
    ("expanded", "graph", "long"),
    ("largest_frontier", "graph", "long"),
    ("board", "node", "string"),
    ("label", "node", "string"),
    ("from_start", "node", "long"),
    ("to_goal", "node", "long"),
    ("start", "node", "boolean"),
    ("goal", "node", "boolean"),
    ("dead_end", "node", "boolean"),
    ("open", "node", "boolean"),
    ("on_path", "node", "boolean"),
    ("states", "node", "long"),
    ("g", "node", "long"),
    ("h", "node", "long"),
    ("order", "node", "long"),
    ("value", "node", "double"),
    ("best", "node", "string"),
    ("move", "edge", "string"),
    ("cost", "edge", "long"),
    ("probability", "edge", "double"),
    ("on_path", "edge", "boolean"),
    ("moves", "edge", "long"),
    ("tree", "edge", "boolean"),
    ("value", "edge", "double"),
    ("best", "edge", "boolean"),
];

fn node_attributes(node: &Node) -> Attributes {
    let mut all = vec![
        ("board", json!(node.board)),
        ("from_start", json!(node.from_start)),
        ("to_goal", json!(node.to_goal)),
        ("start", json!(node.start)),
        ("goal", json!(node.goal)),
        ("dead_end", json!(node.dead_end)),
        ("open", json!(node.open)),
        ("on_path", json!(node.on_path)),
        ("states", json!(node.states)),
    ];
    all.extend(node.label.as_ref().map(|label| ("label", json!(label))));
    all.extend(node.g.into_iter().flat_map(|g| [("g", json!(g)), ("h", json!(node.h)), ("order", json!(node.order))]));
    all.extend(node.value.into_iter().flat_map(|value| [("value", json!(value)), ("best", json!(node.best))]));
    all
}

fn edge_attributes(edge: &Edge, summary: &Summary) -> Attributes {
    let mut all = vec![
        ("move", json!(edge.label)),
        ("cost", json!(edge.cost)),
        ("probability", json!(edge.probability)),
        ("on_path", json!(edge.on_path)),
        ("moves", json!(edge.moves)),
    ];
    all.extend(summary.searches.first().map(|_| ("tree", json!(edge.tree))));
    all.extend(edge.value.into_iter().flat_map(|value| [("value", json!(value)), ("best", json!(edge.best))]));
    all
}

/// A value as text, with no control characters but the newlines between a list's entries, and then made safe by `escape`.
fn as_text(value: &Value, escape: impl Fn(&str) -> String) -> impl Display {
    let words =
        |value: &Value| printable(value.as_str().unwrap_or_default()).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    fmt::from_fn(move |f| match value {
        Value::String(_) => f.write_str(&escape(&words(value))),
        Value::Array(entries) => f.write_str(&escape(&entries.iter().map(words).collect::<Vec<_>>().join("\n"))),
        Value::Bool(flag) => flag.fmt(f),
        number => number.fmt(f),
    })
}

/// Node-link JSON, with a node or an edge on each line.
pub fn json(network: &Network, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    struct Object(Attributes);
    impl Serialize for Object {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
        }
    }
    write!(out, "{{\"directed\":true,\"multigraph\":true,\"graph\":")?;
    write_json(out, &Object(summary.attributes()))?;
    let mut list = |name: &str, entries: &mut dyn Iterator<Item = [Attributes; 2]>| {
        write!(out, ",\n\"{name}\":[")?;
        for (i, entry) in entries.enumerate() {
            writeln!(out, "{}", if i == 0 { "" } else { "," })?;
            write_json(out, &Object(entry.into_iter().flatten().collect()))?;
        }
        write!(out, "\n]")
    };
    let level = network.part.explored.level;
    let node = |(id, (node, state))| {
        let mut attributes = node_attributes(&node);
        attributes.insert(1, ("state", level.data(&state)));
        [vec![("id", json!(id))], attributes]
    };
    list("nodes", &mut network.nodes().enumerate().map(node))?;
    let edge =
        |(from, to, edge)| [vec![("source", json!(from)), ("target", json!(to))], edge_attributes(&edge, summary)];
    list("edges", &mut network.edges().map(edge))?;
    writeln!(out, "}}")
}

/// GraphML, with typed attributes.
pub fn graphml(network: &Network, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let data = |out: &mut dyn Write, indent: &str, owner: &str, attributes: Attributes| {
        let lines = |text: &str| text.split('\n').map(escape).collect::<Vec<_>>().join("\n");
        attributes.iter().filter(|(_, value)| !value.is_null()).try_for_each(|(name, value)| {
            writeln!(out, "{indent}<data key=\"{owner}_{name}\">{}</data>", as_text(value, lines))
        })
    };
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    for (name, owner, ty) in KEYS {
        writeln!(out, r#"  <key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{ty}"/>"#)?;
    }
    writeln!(out, r#"  <graph edgedefault="directed">"#)?;
    data(out, "    ", "graph", summary.attributes())?;
    for (id, (node, _)) in network.nodes().enumerate() {
        writeln!(out, r#"    <node id="n{id}">"#)?;
        data(out, "      ", "node", node_attributes(&node))?;
        writeln!(out, "    </node>")?;
    }
    for (id, (from, to, edge)) in network.edges().enumerate() {
        writeln!(out, r#"    <edge id="e{id}" source="n{from}" target="n{to}">"#)?;
        data(out, "      ", "edge", edge_attributes(&edge, summary))?;
        writeln!(out, "    </edge>")?;
    }
    writeln!(out, "  </graph>\n</graphml>")
}

/// DOT. Shapes and line styles say what colours say.
pub fn dot(network: &Network, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    // Graphviz reads entities in quoted strings too.
    let escape = |text: &str, newline: &str| {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', newline)
    };
    let quote = |text: &str, newline: &str| format!("\"{}\"", escape(text, newline));
    let listed = |attributes: Attributes| {
        let is_listed =
            |(name, value): &&(&str, Value)| !value.is_null() && !matches!(*name, "board" | "label" | "move");
        // Graphviz has an attribute `start` of its own, and pydot fails on `name`.
        let name = |name| match name {
            "start" => "is_start",
            "name" => "title",
            name => name,
        };
        fmt::from_fn(move |f| {
            let mut listed = attributes.iter().filter(is_listed);
            listed
                .try_for_each(|(key, it)| write!(f, "{}=\"{}\" ", name(*key), as_text(it, |text| escape(text, "\\n"))))
        })
    };
    // Graphviz refuses a quoted string of over 16 kB, which a long solution would be.
    let whole = summary.attributes().into_iter().filter(|(name, _)| *name != "solution").collect();
    writeln!(
        out,
        "digraph {{\n    graph [ label={} labelloc=t fontname=Helvetica {}]\n    \
         node [ shape=box style=\"filled,rounded\" fillcolor=\"#faf8f2\" fontname=Courier ]\n    \
         edge [ color=\"#7d7468\" fontname=Helvetica fontsize=10 ]",
        quote(&format!("{}\n{}", printable(&summary.name), summary.line(0)), "\\n"),
        listed(whole),
    )?;
    for (id, (node, _)) in network.nodes().enumerate() {
        let rows = node.label.as_ref().map_or(&node.board[..], std::slice::from_ref);
        let mut label: String = rows.iter().map(|row| format!("{}\n", printable(row))).collect();
        let order = node.order.map(|order| format!("#{order}"));
        let figures: Vec<String> = order.into_iter().chain(figures(&node, summary.searches.first())).collect();
        label.extend((!figures.is_empty()).then(|| figures.join(" ") + "\n"));
        let looks = [
            (node.dead_end, "style=\"filled,rounded,dashed\" fillcolor=\"#e4e2de\" "),
            (node.g.map_or(node.open, |_| node.order.is_none()), "style=\"filled,rounded,dotted\" "),
            (node.start, "style=filled fillcolor=\"#cfe2f7\" xlabel=start "),
            (node.goal, "peripheries=2 fillcolor=\"#d3eccf\" "),
            (node.on_path, "penwidth=2.5 color=\"#d9503f\" "),
        ];
        let looks: String = looks.into_iter().filter_map(|(applies, look)| applies.then_some(look)).collect();
        writeln!(out, "    {id} [ label={} {looks}{}]", quote(&label, "\\l"), listed(node_attributes(&node)))?;
    }
    for (from, to, edge) in network.edges() {
        let look = match () {
            _ if edge.on_path || edge.best => "penwidth=3 color=\"#d9503f\" ",
            _ if edge.tree => "penwidth=2 color=\"#38332d\" ",
            _ => "",
        };
        let label = quote(&caption(&edge, summary), "");
        writeln!(out, "    {from} -> {to} [ label={label} {look}{}]", listed(edge_attributes(&edge, summary)))?;
    }
    writeln!(out, "}}")
}

/// A move, and whatever else about it is not the usual.
fn caption(edge: &Edge, summary: &Summary) -> String {
    let mut caption = printable(&edge.label).into_owned();
    if edge.cost != 1 {
        let _ = write!(caption, ", cost {}", edge.cost);
    }
    caption.extend(edge.probability.map(|probability| format!(", p={}", brief(probability))));
    if edge.moves > 1 && summary.searches.is_empty() {
        let _ = write!(caption, " and {} more", edge.moves - 1);
    }
    caption
}

/// The numbers to show with a node: what a search goes by there, or its value, or the size of its region.
fn figures(node: &Node, search: Option<&Searched>) -> Option<String> {
    let h = node.h.map_or("∞".into(), |h| h.to_string());
    match (search.map(|search| search.algo), node.g, node.h) {
        (Some("astar"), Some(g), Some(h)) => Some(format!("{g}+{h}={}", g.saturating_add(h))),
        (Some("astar" | "greedy"), Some(_), _) => Some(format!("h={h}")),
        (_, Some(g), _) => Some(format!("g={g}")),
        _ if node.states > 1 => Some(format!("{} states", node.states)),
        _ => node.value.map(brief),
    }
}
