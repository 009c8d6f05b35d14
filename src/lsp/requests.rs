//! Answers about a place in a file.

use super::analysis::OWN;
use super::places::{Lines, uri_of};
use super::{Server, completion};
use crate::source::{Source, Span};
use crate::syntax;
use gen_lsp_types::{self as lsp, TextDocumentPositionParams as At};

impl Server {
    /// What the name is, and the comment above its declaration.
    pub(super) fn hover(&self, at: &At) -> Option<lsp::Hover> {
        let analysis = self.analysis(&at.text_document.uri)?;
        let name = analysis.use_at(at.position)?;
        let comment = name.definition.map(|span| comment_above(&analysis.source(span.file).text, span.start as usize));
        // All of it stands in a fence longer than any in it, so that the author's words are never taken as Markdown.
        let code = comment.unwrap_or_default() + &name.description;
        let fence = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 3);
        let contents =
            lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: format!("{fence}puz\n{code}\n{fence}") };
        Some(lsp::Hover { contents: contents.into(), range: Some(analysis.lines().range(name.span)) })
    }

    pub(super) fn definition(&mut self, at: &At) -> Option<lsp::Location> {
        let analysis = self.analysis(&at.text_document.uri)?;
        let span = analysis.definition_at(at.position)?;
        let source = analysis.source(span.file).clone();
        let uri = match source.name.strip_suffix(" (bundled)").filter(|name| crate::bundled::get(name).is_some()) {
            _ if span.file == OWN => at.text_document.uri.clone(),
            Some(name) => self.bundled_copy(name, &source)?,
            None => uri_of(&source.name),
        };
        Some(lsp::Location { uri, range: Lines::of(&source.text).range(span) })
    }

    fn bundled_copy(&mut self, name: &str, source: &Source) -> Option<lsp::Uri> {
        if self.bundled_copies.is_none() {
            self.bundled_copies = tempfile::Builder::new().prefix("puzl-bundled-").tempdir().ok();
        }
        let path = self.bundled_copies.as_ref()?.path().join(format!("{name}.puz"));
        if !path.exists() {
            std::fs::write(&path, &*source.text).ok()?;
        }
        Some(uri_of(path.to_str()?))
    }

    pub(super) fn completion(&self, at: &At) -> Option<Vec<lsp::CompletionItem>> {
        let analysis = self.analysis(&at.text_document.uri)?;
        Some(completion::items(&analysis.document, analysis.lines().byte(at.position)))
    }

    /// One edit that replaces the whole text, or none if it is formatted or has a syntax error.
    pub(super) fn formatting(&self, params: &lsp::DocumentFormattingParams) -> Option<Vec<lsp::TextEdit>> {
        let text = &self.files.get(&params.text_document.uri)?.text;
        let new_text = syntax::format(OWN, text).ok()?;
        let range = Lines::of(text).range(Span::new(OWN, 0..text.len()));
        Some(if new_text == *text { Vec::new() } else { vec![lsp::TextEdit { range, new_text }] })
    }
}

/// The comment lines just above a name, if it is what its line declares.
fn comment_above(text: &str, name: usize) -> String {
    let mut lines = text[..name].rsplit('\n').map(str::trim);
    if !lines.next().is_some_and(|lead| lead.chars().all(char::is_alphabetic)) {
        return String::new();
    }
    let comment: Vec<&str> = lines.take_while(|line| line.starts_with("//")).collect();
    comment.iter().rev().flat_map(|line| [*line, "\n"]).collect()
}
