//! Parses a puzzle and follows its `use` lines.

use super::cause::Cause;
use super::{Document, Loader, limits};
use crate::bundled;
use crate::source::{FileId, Source, closest};
use crate::syntax::{self, ast};
use rustc_hash::FxHashMap;

/// One text of a document.
#[derive(Clone, Debug, Default)]
pub struct ParsedFile {
    pub tree: ast::File,
    /// Where the declarations that are not levels stand, so that checking one level never walks past the others.
    pub rules: Vec<usize>,
    /// The file that each `use` names, by where its path starts.
    pub uses: FxHashMap<u32, FileId>,
    /// A bit for itself and for each file that it uses, directly or not.
    pub sees: u64,
    /// How many files it takes in, with itself and with repeats; 0 while its `use` lines are being followed.
    taken_in: usize,
}

impl Document {
    /// Parses a puzzle and whatever it uses.
    pub fn load(source: Source, loader: &mut Loader) -> Document {
        let mut document = Document::default();
        document.add(source, loader);
        document.find_levels();
        document.problems.truncate(limits::PROBLEMS);
        document
    }

    fn add(&mut self, source: Source, loader: &mut Loader) -> FileId {
        let id = self.sources.add(source.name.clone(), source.text.clone());
        let (tree, problems) = syntax::parse(id, &source.text);
        self.problems.extend(problems);
        self.files.push(ParsedFile::default());
        let mut file = ParsedFile { sees: 1 << id.0, taken_in: 1, ..ParsedFile::default() };
        for (at, decl) in tree.decls.iter().enumerate() {
            let (decls, in_level) = match &decl.kind {
                ast::DeclKind::Level { decls, .. } if id.0 == 0 => (&decls[..], true),
                ast::DeclKind::Level { .. } => continue,
                _ => (std::slice::from_ref(decl), false),
            };
            file.rules.extend((!in_level).then_some(at));
            let mut taken_in = file.taken_in;
            for decl in decls {
                let ast::DeclKind::Use { path, .. } = &decl.kind else { continue };
                let Some(used) = self.follow(&source.name, path, loader) else { continue };
                let other = &self.files[used.0 as usize];
                if taken_in + other.taken_in > limits::FILES {
                    self.problems.push(TOO_MANY_FILES.at(path.span));
                    continue;
                }
                taken_in += other.taken_in;
                file.sees |= other.sees;
                file.uses.insert(path.span.start, used);
            }
            if !in_level {
                file.taken_in = taken_in;
            }
        }
        self.files[id.0 as usize] = ParsedFile { tree, ..file };
        id
    }

    fn follow(&mut self, from: &str, path: &ast::Name, loader: &mut Loader) -> Option<FileId> {
        if self.problems.len() >= limits::PROBLEMS {
            return None;
        }
        let written = &path.text;
        let found = match bundled::get(written) {
            Some(text) => Ok(Source { name: format!("{written} (bundled)").into(), text: text.into() }),
            None if written.contains(['/', '\\', '.']) => {
                loader(from, written).map_err(|why| Cause::Unreadable { path: written, why: &why }.at(path.span))
            }
            None => Err(Cause::NotBundled { name: written }.suggesting(path.span, closest(written, bundled::names()))),
        };
        let problem = match found {
            Ok(source) => match self.sources.files.iter().position(|known| known.name == source.name) {
                Some(known) if self.files[known].taken_in > 0 => return Some(FileId(known as u32)),
                Some(_) => Cause::UseCycle { path: written }.at(path.span),
                None if self.files.len() < limits::FILES => return Some(self.add(source, loader)),
                None => TOO_MANY_FILES.at(path.span),
            },
            Err(problem) => problem,
        };
        self.problems.push(problem);
        None
    }

    fn find_levels(&mut self) {
        let mut title: Option<&ast::Name> = None;
        for (at, decl) in self.files[0].tree.decls.iter().enumerate() {
            match (&decl.kind, title) {
                (ast::DeclKind::Level { name, .. }, _) => {
                    self.levels.push(at);
                    self.names.push(name.text.clone());
                }
                (ast::DeclKind::Puzzle(name), None) => title = Some(name),
                (ast::DeclKind::Puzzle(name), Some(first)) => {
                    self.problems.push(Cause::Twice { what: &"the title" }.at(name.span).at(first.span, "first here"));
                }
                _ => {}
            }
        }
        self.title = title.map(|name| name.text.clone());
        if self.names.is_empty() {
            let path = std::path::Path::new(&*self.sources.files[0].name);
            let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            self.names.push(self.title.clone().unwrap_or_else(stem));
        }
    }
}

const TOO_MANY_FILES: Cause = Cause::Limit { what: &"too many files are used", limit: &limits::FILES };
