//! A state graph in other programs' formats.

mod drawing;

pub use drawing::svg;

use super::{Edge, Explored, Node, Selection, StateGraph};
use crate::reference::{RunError, print_label};
use crate::source::printable;
use crate::view::markup::escape;
use petgraph::dot::{Config, Dot};
use petgraph::visit::EdgeRef;
use petgraph_graphml::GraphMl;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::fmt::Write;

/// What an export says of the graph as a whole.
pub struct Summary {
    /// The puzzle and the level.
    pub name: String,
    pub metric: String,
    /// How many states were explored.
    pub states: usize,
    pub optimum: Option<u64>,
    /// The moves of the marked path, as `puzl apply` reads them.
    pub solution: Option<Vec<String>>,
    pub is_cut: bool,
    /// What was left out or folded, in words. Empty if nothing was.
    pub note: String,
}

impl Summary {
    pub fn new(explored: &Explored, selection: Selection) -> Result<Summary, RunError> {
        let model = explored.model();
        let line = explored.solution().map(|route| explored.replay(&route)).transpose()?;
        let notes = [
            explored.cut().map(|cut| cut.to_string()),
            selection.optimal.then(|| "optimal paths only".to_owned()),
            selection.fold.then(|| "reversible regions folded".to_owned()),
        ];
        Ok(Summary {
            name: crate::view::full_name(model),
            metric: explored.metric().map_or("moves", |id| &model.metrics[id.index()].name).to_owned(),
            states: explored.len(),
            optimum: explored.optimum(),
            solution: line.map(|line| {
                line.states.iter().zip(&line.moves).map(|(state, label)| print_label(model, state, label)).collect()
            }),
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
pub fn json(graph: &StateGraph, summary: &Summary) -> String {
    let object = |ids: &[(&'static str, usize)], attributes: Attributes| {
        let entries = ids.iter().map(|&(name, id)| (name, json!(id))).chain(attributes);
        Value::Object(entries.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>())
    };
    let mut out = format!("{{\"directed\":true,\"multigraph\":true,\"graph\":{},\n", object(&[], summary.attributes()));
    let mut list = |name: &str, entries: &mut dyn Iterator<Item = Value>, end: &str| {
        let _ = write!(out, "\"{name}\":[");
        entries.enumerate().for_each(|(i, entry)| _ = write!(out, "{}\n{entry}", if i == 0 { "" } else { "," }));
        let _ = writeln!(out, "\n]{end}");
    };
    list("nodes", &mut graph.node_indices().map(|id| object(&[("id", id.index())], node_attributes(&graph[id]))), ",");
    let mut edges = graph.edge_references().map(|edge| {
        object(&[("source", edge.source().index()), ("target", edge.target().index())], edge_attributes(edge.weight()))
    });
    list("edges", &mut edges, "}");
    out
}

/// GraphML, with typed attributes.
pub fn graphml(graph: &StateGraph, summary: &Summary) -> String {
    fn data<'a>(owner: &str, attributes: Attributes) -> Vec<(Cow<'static, str>, Cow<'a, str>)> {
        as_text(attributes).map(|(name, text)| (format!("{owner}_{name}").into(), text.into())).collect()
    }
    let mut out = GraphMl::new(graph)
        .export_node_weights(Box::new(|node| data("node", node_attributes(node))))
        .export_edge_weights(Box::new(|edge| data("edge", edge_attributes(edge))))
        .to_string();

    // The crate declares every key as a string, in no fixed order, and has no data for the graph itself.
    let mut head = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    head += "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";
    for (name, owner, ty) in KEYS {
        let _ = writeln!(head, r#"  <key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{ty}"/>"#);
    }
    head += "  <graph edgedefault=\"directed\">\n";
    for (key, text) in data("graph", summary.attributes()) {
        let lines: Vec<_> = text.lines().map(escape).collect();
        let _ = writeln!(head, "    <data key=\"{key}\">{}</data>", lines.join("\n"));
    }
    match out.find("    <node ") {
        Some(first_node) => out.replace_range(..first_node, &head),
        None => out = head + "  </graph>\n</graphml>",
    }
    out + "\n"
}

/// DOT. Shapes and line styles say what colours say.
pub fn dot(graph: &StateGraph, summary: &Summary) -> String {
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
    let node = |_, (_, node): (_, &Node)| {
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
        format!("label={} {looks}{}", quote(&label, "\\l"), listed(node_attributes(node)))
    };
    let edge = |_, edge: petgraph::graph::EdgeReference<Edge>| {
        let look = if edge.weight().on_path { "penwidth=3 color=\"#d9503f\" " } else { "" };
        format!("label={} {look}{}", quote(&caption(edge.weight()), ""), listed(edge_attributes(edge.weight())))
    };
    let config = [Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel];
    // Graphviz refuses a quoted string of over 16 kB, which a long solution would be.
    let whole = summary.attributes().into_iter().filter(|(name, _)| *name != "solution").collect();
    format!(
        "digraph {{\n    graph [ label={} labelloc=t fontname=Helvetica {}]\n    \
         node [ shape=box style=\"filled,rounded\" fillcolor=\"#faf8f2\" fontname=Courier ]\n    \
         edge [ color=\"#7d7468\" fontname=Helvetica fontsize=10 ]\n{:?}}}\n",
        quote(&format!("{}\n{}", printable(&summary.name), summary.line()), "\\n"),
        listed(whole),
        Dot::with_attr_getters(graph, &config, &edge, &node)
    )
}

/// A move, and whatever else about it is not the usual.
fn caption(edge: &Edge) -> String {
    let mut caption = printable(&edge.label).into_owned();
    if edge.cost != 1 {
        let _ = write!(caption, ", cost {}", edge.cost);
    }
    if let Some(probability) = edge.probability {
        let _ = write!(caption, ", p={}", (probability * 1e4).round() / 1e4);
    }
    if edge.moves > 1 {
        let _ = write!(caption, " and {} more", edge.moves - 1);
    }
    caption
}
