//! A state graph in other programs' formats. The text formats are written as they are made, a node or edge at a time.

mod drawing;

pub use drawing::svg;

use super::{Edge, Explored, Network, Node, Selection};
use crate::level::{Error, Line};
use crate::plain::Amount;
use crate::source::{printable, write_json};
use crate::view::markup::escape;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::fmt::Write as _;
use std::io::{self, Write};

/// What an export says of the graph as a whole.
pub struct Summary {
    /// The puzzle and the level.
    pub name: String,
    pub metric: String,
    /// How many states were explored.
    pub states: usize,
    pub optimum: Option<u64>,
    /// The moves of the marked path, as `puzl apply` reads them.
    pub solution: Option<Line>,
    pub is_cut: bool,
    /// What was left out or folded, in words. Empty if nothing was.
    pub note: String,
}

impl Summary {
    pub fn new(explored: &Explored, selection: Selection) -> Result<Summary, Error> {
        let about = explored.level.about();
        let line = explored.solution().map(|route| explored.replay(&route)).transpose()?;
        let notes = [
            explored.cut().map(|cut| cut.to_string()),
            selection.optimal.then(|| "optimal paths only".to_owned()),
            selection.fold.then(|| "reversible regions folded".to_owned()),
        ];
        Ok(Summary {
            name: about.full_name(),
            metric: explored.metric().map_or("moves", |id| about.metrics[id.index()]).to_owned(),
            states: explored.len(),
            optimum: explored.optimum(),
            solution: line,
            is_cut: explored.cut().is_some(),
            note: notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
        })
    }

    /// The figures in a line.
    pub fn line(&self) -> String {
        let mut line = format!("{} {}", self.states, if self.states == 1 { "state" } else { "states" });
        let _ = match self.optimum {
            Some(cost) if self.is_cut => write!(line, ", best here: {} = {cost}", self.metric),
            Some(cost) => write!(line, ", optimum: {} = {cost}", self.metric),
            None if self.is_cut => write!(line, ", no goal among them"),
            None => write!(line, ", no goal can be reached"),
        };
        if self.note.is_empty() { line } else { format!("{line} ({})", self.note) }
    }

    fn attributes(&self) -> Attributes {
        vec![
            ("name", json!(self.name)),
            ("metric", json!(self.metric)),
            ("explored", json!(self.states)),
            ("optimum", json!(self.optimum)),
            ("solution", json!(self.solution)),
            ("cut", json!(self.is_cut)),
            ("note", json!(self.note)),
        ]
    }
}

/// Named values, of which `null` is a missing one.
type Attributes = Vec<(&'static str, Value)>;

/// Every attribute's name, what it belongs to, and its type in GraphML.
const KEYS: [(&str, &str, &str); 21] = [
    ("name", "graph", "string"),
    ("metric", "graph", "string"),
    ("explored", "graph", "long"),
    ("optimum", "graph", "long"),
    ("solution", "graph", "string"),
    ("cut", "graph", "boolean"),
    ("note", "graph", "string"),
    ("board", "node", "string"),
    ("from_start", "node", "long"),
    ("to_goal", "node", "long"),
    ("start", "node", "boolean"),
    ("goal", "node", "boolean"),
    ("dead_end", "node", "boolean"),
    ("open", "node", "boolean"),
    ("on_path", "node", "boolean"),
    ("states", "node", "long"),
    ("move", "edge", "string"),
    ("cost", "edge", "long"),
    ("probability", "edge", "double"),
    ("on_path", "edge", "boolean"),
    ("moves", "edge", "long"),
];

fn node_attributes(node: &Node) -> Attributes {
    vec![
        ("board", json!(node.board)),
        ("from_start", json!(node.from_start)),
        ("to_goal", json!(node.to_goal)),
        ("start", json!(node.start)),
        ("goal", json!(node.goal)),
        ("dead_end", json!(node.dead_end)),
        ("open", json!(node.open)),
        ("on_path", json!(node.on_path)),
        ("states", json!(node.states)),
    ]
}

fn edge_attributes(edge: &Edge) -> Attributes {
    vec![
        ("move", json!(edge.label)),
        ("cost", json!(edge.cost)),
        ("probability", json!(edge.probability)),
        ("on_path", json!(edge.on_path)),
        ("moves", json!(edge.moves)),
    ]
}

/// The attributes that are there, as text with no control characters but the newlines between a list's entries.
fn as_text(attributes: Attributes) -> impl Iterator<Item = (&'static str, String)> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(string) => printable(string).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"),
            Value::Array(entries) => entries.iter().map(text).collect::<Vec<_>>().join("\n"),
            other => other.to_string(),
        }
    }
    attributes.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name, text(&value)))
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
    list(
        "nodes",
        &mut network.nodes().enumerate().map(|(id, node)| [vec![("id", id.into())], node_attributes(&node)]),
    )?;
    let edge = |(from, to, edge)| [vec![("source", json!(from)), ("target", json!(to))], edge_attributes(&edge)];
    list("edges", &mut network.edges().map(edge))?;
    writeln!(out, "}}")
}

/// GraphML, with typed attributes.
pub fn graphml(network: &Network, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let data = |out: &mut dyn Write, indent: usize, owner: &str, attributes: Attributes| {
        as_text(attributes).try_for_each(|(name, text)| {
            let lines: Vec<_> = text.split('\n').map(escape).collect();
            writeln!(out, "{:indent$}<data key=\"{owner}_{name}\">{}</data>", "", lines.join("\n"))
        })
    };
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    for (name, owner, ty) in KEYS {
        writeln!(out, r#"  <key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{ty}"/>"#)?;
    }
    writeln!(out, r#"  <graph edgedefault="directed">"#)?;
    data(out, 4, "graph", summary.attributes())?;
    for (id, node) in network.nodes().enumerate() {
        writeln!(out, r#"    <node id="n{id}">"#)?;
        data(out, 6, "node", node_attributes(&node))?;
        writeln!(out, "    </node>")?;
    }
    for (id, (from, to, edge)) in network.edges().enumerate() {
        writeln!(out, r#"    <edge id="e{id}" source="n{from}" target="n{to}">"#)?;
        data(out, 6, "edge", edge_attributes(&edge))?;
        writeln!(out, "    </edge>")?;
    }
    writeln!(out, "  </graph>\n</graphml>")
}

/// DOT. Shapes and line styles say what colours say.
pub fn dot(network: &Network, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    // Graphviz reads entities in quoted strings too.
    let quote = |text: &str, newline: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', newline))
    };
    let listed = |attributes: Attributes| {
        let attributes = as_text(attributes).filter(|(name, _)| !matches!(*name, "board" | "move"));
        // Graphviz has an attribute `start` of its own.
        let name = |name| if name == "start" { "is_start" } else { name };
        attributes.map(|(key, text)| format!("{}={} ", name(key), quote(&text, "\\n"))).collect::<String>()
    };
    // Graphviz refuses a quoted string of over 16 kB, which a long solution would be.
    let whole = summary.attributes().into_iter().filter(|(name, _)| *name != "solution").collect();
    writeln!(
        out,
        "digraph {{\n    graph [ label={} labelloc=t fontname=Helvetica {}]\n    \
         node [ shape=box style=\"filled,rounded\" fillcolor=\"#faf8f2\" fontname=Courier ]\n    \
         edge [ color=\"#7d7468\" fontname=Helvetica fontsize=10 ]",
        quote(&format!("{}\n{}", printable(&summary.name), summary.line()), "\\n"),
        listed(whole),
    )?;
    for (id, node) in network.nodes().enumerate() {
        let mut label: String = node.board.iter().map(|row| format!("{}\n", printable(row))).collect();
        if node.states > 1 {
            let _ = writeln!(label, "{} states", node.states);
        }
        let looks = [
            (node.dead_end, "style=\"filled,rounded,dashed\" fillcolor=\"#e4e2de\" "),
            (node.open, "style=\"filled,rounded,dotted\" "),
            (node.start, "style=filled fillcolor=\"#cfe2f7\" xlabel=start "),
            (node.goal, "peripheries=2 fillcolor=\"#d3eccf\" "),
            (node.on_path, "penwidth=2.5 color=\"#d9503f\" "),
        ];
        let looks: String = looks.into_iter().filter_map(|(applies, look)| applies.then_some(look)).collect();
        writeln!(out, "    {id} [ label={} {looks}{}]", quote(&label, "\\l"), listed(node_attributes(&node)))?;
    }
    for (from, to, edge) in network.edges() {
        let look = if edge.on_path { "penwidth=3 color=\"#d9503f\" " } else { "" };
        let label = quote(&caption(&edge), "");
        writeln!(out, "    {from} -> {to} [ label={label} {look}{}]", listed(edge_attributes(&edge)))?;
    }
    writeln!(out, "}}")
}

/// A move, and whatever else about it is not the usual.
fn caption(edge: &Edge) -> String {
    let mut caption = printable(&edge.label).into_owned();
    if edge.cost != 1 {
        let _ = write!(caption, ", cost {}", edge.cost);
    }
    if let Some(probability) = edge.probability {
        let _ = match probability {
            ..1e-4 => write!(caption, ", p={}", Amount::Real(probability).to_text(4)),
            _ => write!(caption, ", p={}", (probability * 1e4).round() / 1e4),
        };
    }
    if edge.moves > 1 {
        let _ = write!(caption, " and {} more", edge.moves - 1);
    }
    caption
}
