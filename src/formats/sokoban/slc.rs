//! Finds the levels of an SLC file, which is XML with one `L` element a row.

use super::Written;
use crate::formats::text::Text;
use crate::source::Problem;
use roxmltree::{Document, Node, ParsingOptions};

/// Ten times the nodes of the largest published collections.
const MAX_NODES: u32 = 1_000_000;

/// The XML reader compares each attribute of an element with all the others.
const MAX_ATTRIBUTES: usize = 100;

/// And it copies all that are in force for each element that declares one.
const MAX_NAMESPACES: usize = 100;

pub fn levels(text: Text) -> Result<Vec<Written>, Problem> {
    let xml = text.all().trim_start();
    if let Some(entity) = xml.matches("<!ENTITY").next() {
        let problem = text.error(entity, "the file declares an XML entity, and the limit on those is none", "");
        return Err(problem.with_help("entities can expand without bound; write the text out in place"));
    }
    if let Some(tag) = xml
        .split('<')
        .find(|tag| tag.split('=').filter(|part| part.trim_start().starts_with(['"', '\''])).count() > MAX_ATTRIBUTES)
    {
        return Err(text.error(
            tag,
            format!("an XML element has more than the limit of {MAX_ATTRIBUTES} attributes"),
            "",
        ));
    }
    if let Some(extra) = xml.matches("xmlns").nth(MAX_NAMESPACES) {
        return Err(text.error(
            extra,
            format!("the XML declares more than the limit of {MAX_NAMESPACES} namespaces"),
            "",
        ));
    }
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document = Document::parse_with_options(xml, options).map_err(|error| malformed(text, xml, &error))?;

    let is = |node: &Node, name: &str| node.tag_name().name().eq_ignore_ascii_case(name);
    let span = |node: Node| text.span(xml.get(node.range()).unwrap_or(xml));
    let row = |node: Node| {
        let cells: String = node.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        (cells.trim_matches('\n').to_owned().into(), span(node.first_child().unwrap_or(node)))
    };
    let level = |node: Node| {
        let id = node.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case("id"));
        let title = id.map(|id| id.value().trim().to_owned()).filter(|id| !id.is_empty());
        Written { title, span: span(node), lines: node.children().filter(|child| is(child, "L")).map(row).collect() }
    };
    Ok(document.descendants().filter(|node| is(node, "Level")).map(level).collect())
}

fn malformed(text: Text, xml: &str, error: &roxmltree::Error) -> Problem {
    use roxmltree::Error::{NodesLimitReached, UnclosedRootNode, UnexpectedEndOfStream};
    let position = error.pos();
    let line = xml.lines().nth(position.row as usize - 1).unwrap_or(xml);
    let place = match error {
        NodesLimitReached => return Problem::error(format!("the XML has more than the limit of {MAX_NODES} nodes")),
        UnclosedRootNode | UnexpectedEndOfStream => &xml[xml.len()..],
        _ => &line[line.char_indices().nth(position.col as usize - 1).map_or(line.len(), |(at, _)| at)..][..0],
    };
    text.error(place, "the XML is not well formed", error.to_string().replace(&format!(" at {position}"), ""))
}
