//! All that is known about one version of an open file.

use super::optima::{Search, Solver};
use super::places::{Lines, uri_of};
use crate::check::{Document, Overrides, Use};
use crate::source::{FileId, Problem, Severity, Source, Span};
use crate::syntax::ast::{DeclKind, Name};
use gen_lsp_types as lsp;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Levels are checked in order for this long, so that a huge pack does not stall typing.
const CHECK_TIME: Duration = Duration::from_secs(2);

/// The open file itself, among the sources of its document.
pub const OWN: FileId = FileId(0);

pub struct Analysis {
    pub document: Arc<Document>,
    problems: Vec<Problem>,
    uses: BTreeMap<Span, Use>,
    pub search: Search,
    /// The hint of each level that has been searched, in order.
    pub optima: Vec<Option<String>>,
}

impl Analysis {
    /// Checks a document, and sets the solver to work on it.
    pub fn new(document: Document, solver: &mut Solver) -> Analysis {
        let (started, overrides) = (Instant::now(), Overrides::default());
        let (mut problems, mut seen, mut uses) = (Vec::new(), HashSet::new(), BTreeMap::new());
        for level in (0..document.level_names().len()).take_while(|level| *level == 0 || started.elapsed() < CHECK_TIME)
        {
            let (_, found, names) = document.level_with_uses(level, &overrides);
            problems.extend(found.into_iter().filter(|problem| seen.insert(problem.clone())));
            for name in names.into_iter().filter(|name| name.span.file == OWN) {
                uses.entry(name.span).or_insert(name);
            }
        }
        if started.elapsed() < CHECK_TIME && problems.iter().all(|problem| problem.severity == Severity::Warning) {
            let warnings = document.warnings(&overrides, &|| started.elapsed() > 2 * CHECK_TIME);
            problems.extend(warnings.into_iter().filter(|problem| !seen.contains(problem)));
        }
        let document = Arc::new(document);
        Analysis { search: solver.search(document.clone()), document, problems, uses, optima: Vec::new() }
    }

    pub fn source(&self, file: FileId) -> &Source {
        &self.document.sources.files[file.0 as usize]
    }

    pub fn lines(&self) -> Lines<'_> {
        Lines::of(&self.source(OWN).text)
    }

    /// Whether it rests on the text of this file.
    pub fn reads(&self, name: &str) -> bool {
        self.document.sources.files.iter().any(|source| &*source.name == name)
    }

    /// Whether a `use` of a file is among its rules.
    pub fn uses_files(&self) -> bool {
        self.used_paths().any(|path| crate::bundled::get(&path.text).is_none())
    }

    fn used_paths(&self) -> impl Iterator<Item = &Name> {
        let decls = self.document.tree().decls.iter().flat_map(|decl| match &decl.kind {
            DeclKind::Level { decls, .. } => decls,
            _ => std::slice::from_ref(decl),
        });
        decls.filter_map(|decl| if let DeclKind::Use { path, .. } = &decl.kind { Some(path) } else { None })
    }

    /// Where the name at the cursor is declared, or the start of the file that the path at the cursor names.
    pub fn definition_at(&self, position: lsp::Position) -> Option<Span> {
        let at = self.lines().byte(position);
        match self.used_paths().find(|path| path.span.range().contains(&at)) {
            Some(path) => Some(Span::new(self.document.used_file(path.span)?, 0..0)),
            None => self.use_at(position)?.definition,
        }
    }

    /// The name that the cursor is in or just after.
    pub fn use_at(&self, position: lsp::Position) -> Option<&Use> {
        let at = self.lines().byte(position) as u32;
        let before = self.uses.range(..=Span { file: OWN, start: at, end: u32::MAX });
        before.map(|(_, name)| name).next_back().filter(|name| at <= name.span.end)
    }

    pub fn diagnostics(&self, uri: &lsp::Uri) -> Vec<lsp::Diagnostic> {
        let sources = &self.document.sources.files;
        let lines: Vec<Lines> = sources.iter().map(|source| Lines::of(&source.text)).collect();
        let related = |(span, label): &(Span, String)| {
            let name = &sources.get(span.file.0 as usize)?.name;
            let uri = match span.file {
                OWN => uri.clone(),
                _ if std::path::Path::new(&**name).is_absolute() => uri_of(name),
                _ => return None,
            };
            let location = lsp::Location { uri, range: lines[span.file.0 as usize].range(*span) };
            Some(lsp::DiagnosticRelatedInformation { location, message: label.clone() })
        };
        // A problem that lies wholly in a used file is shown at the first `use`.
        let first_use = self.document.tree().decls.iter().find(|decl| matches!(decl.kind, DeclKind::Use { .. }));
        let diagnostic = |problem: &Problem| {
            let main = problem.labels.iter().find(|(span, _)| span.file == OWN);
            let elsewhere = problem.labels.first().and_then(|(span, _)| sources.get(span.file.0 as usize));
            let label = main.map(|(_, label)| label.clone()).or(elsewhere.map(|source| format!("in {}", source.name)));
            let label = label.filter(|label| !problem.message.starts_with(label));
            let parts = [Some(problem.message.clone()), label, problem.help.clone()];
            let message: Vec<String> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
            lsp::Diagnostic {
                range: lines[0]
                    .range(main.map(|(span, _)| *span).or(first_use.map(|decl| decl.span)).unwrap_or_default()),
                severity: Some(match problem.severity {
                    Severity::Error => lsp::DiagnosticSeverity::Error,
                    Severity::Warning => lsp::DiagnosticSeverity::Warning,
                }),
                code: None,
                code_description: None,
                source: Some("puzl".into()),
                message: lsp::Message::String(message.join("\n")),
                tags: None,
                related_information: Some(
                    problem.labels.iter().filter(|label| Some(*label) != main).filter_map(related).collect(),
                ),
                data: None,
            }
        };
        self.problems.iter().map(diagnostic).collect()
    }

    pub fn is_searched(&self) -> bool {
        self.optima.len() == self.document.level_names().len()
    }

    /// Each optimum found so far, after its level's name. With no level it follows the title or the goal.
    pub fn hints(&self, within: lsp::Range) -> Vec<lsp::InlayHint> {
        let (lines, decls) = (self.lines(), &self.document.tree().decls);
        let anchor = |level: usize| match self.document.level_decl(level).map(|decl| &decl.kind) {
            Some(DeclKind::Level { name, .. }) => Some(name.span),
            _ => {
                let heading = decls.iter().find(|decl| matches!(decl.kind, DeclKind::Puzzle(_) | DeclKind::Goal(_)));
                heading.or(decls.last()).map(|decl| decl.span)
            }
        };
        let hint = |(level, optimum): (usize, &Option<String>)| {
            let position = lines.position(anchor(level)?.end as usize);
            (within.start..=within.end).contains(&position).then_some(lsp::InlayHint {
                position,
                label: lsp::Label::String(optimum.clone()?),
                kind: None,
                text_edits: None,
                tooltip: None,
                padding_left: Some(true),
                padding_right: None,
                data: None,
            })
        };
        self.optima.iter().enumerate().filter_map(hint).collect()
    }
}
