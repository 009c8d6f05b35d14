//! The text that a level's meaning rests on, by which a search on disk knows its own files.

use super::{Document, Overrides};
use crate::model::Model;
use crate::source::FileId;
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::token_texts;

impl Document {
    /// Levels with the same canonical source are the same puzzle. It leaves out spacing, comments, titles,
    /// `about`, `show`, `expect` and the other levels, so those may be edited. Checkpoints hold its hash, so it is part of their format.
    pub fn canonical_source(&self, level: usize, overrides: &Overrides) -> String {
        let mut files = vec![FileId(0)];
        let (own, at) = (&self.files[0], self.levels.get(level));
        let decls =
            own.tree.decls.iter().enumerate().filter(|(i, _)| Some(i) == at || own.rules.binary_search(i).is_ok());
        decls.for_each(|(_, decl)| self.add_used(decl, &mut files));
        self.canonical_source_of(files.into_iter(), level, overrides)
    }

    /// The canonical source, and then the one that release 0.1 stored, which took in the files that only other levels use.
    ///
    /// That release took each map's shape from its text, so its search of a reshaped one was of another puzzle.
    pub fn canonical_sources(&self, level: usize, overrides: &Overrides, model: &Model) -> Vec<String> {
        if model.is_reshaped {
            return vec![format!(
                "{}{} by {}",
                self.canonical_source(level, overrides),
                model.board.width,
                model.board.height
            )];
        }
        let all = (0..self.files.len() as u32).map(FileId);
        vec![self.canonical_source(level, overrides), self.canonical_source_of(all, level, overrides)]
    }

    /// Adds the files that a declaration takes in, in the order in which they are read.
    fn add_used(&self, decl: &Decl, files: &mut Vec<FileId>) {
        if let DeclKind::Level { decls, .. } = &decl.kind {
            decls.iter().for_each(|decl| self.add_used(decl, files));
        } else if let DeclKind::Use { path, .. } = &decl.kind
            && let Some(used) = self.used_file(path.span).filter(|used| !files.contains(used))
        {
            files.push(used);
            let file = &self.files[used.0 as usize];
            file.rules.iter().for_each(|&at| self.add_used(&file.tree.decls[at], files));
        }
    }

    fn canonical_source_of(&self, files: impl Iterator<Item = FileId>, level: usize, overrides: &Overrides) -> String {
        let mut canonical_source = String::new();
        for file in files.map(|id| &self.files[id.0 as usize]) {
            self.add_tokens(file.rules.iter().map(|&at| &file.tree.decls[at]), &mut canonical_source);
        }
        self.add_tokens(self.level_decls(level).iter(), &mut canonical_source);
        for (flag, text) in overrides.texts() {
            canonical_source += &format!("{flag} {} {text}\n", text.len());
        }
        canonical_source
    }

    fn add_tokens<'d>(&self, decls: impl Iterator<Item = &'d Decl>, canonical_source: &mut String) {
        let matters = |decl: &&Decl| {
            !matches!(decl.kind, DeclKind::Puzzle(_) | DeclKind::About(_) | DeclKind::Show(_) | DeclKind::Expect(_))
        };
        for decl in decls.filter(matters) {
            let text = &self.sources.files[decl.span.file.0 as usize].text[decl.span.range()];
            for token in token_texts(text).filter(|token| !token.starts_with("//")).chain(["\n"]) {
                if !token.starts_with(['\n', '\r']) {
                    canonical_source.extend([token.replace("\r\n", "\n").as_str(), " "]);
                } else if !canonical_source.ends_with('\n') {
                    canonical_source.push('\n');
                }
            }
        }
        canonical_source.push_str("}\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "const table = [1, 2]\nvar n: 0..9\nmove go() {\n  n += table[n % 2]\n}
        level \"a\" { goal n == 4 }\nlevel \"b\" { goal n == 6 }";

    fn canonical_source(text: &str) -> String {
        Document::from_text("a.puz", text).canonical_source(0, &Overrides::default())
    }

    #[test]
    fn only_what_changes_the_puzzle_changes_it() {
        let harmless = [
            ("n += table", "// more\n\n n+=table"),
            ("\n", "\r\n"),
            ("var", "puzzle \"Title\"\nvar"),
            ("\"a\" {", "\"c\" { expect moves = 3;"),
            ("== 6", "== 7"),
            ("\"b\" {", "\"b\" { use \"jugs\";"),
        ];
        for (old, new) in harmless {
            assert_eq!(canonical_source(&TEXT.replace(old, new)), canonical_source(TEXT), "{new}");
        }
        for (old, new) in [("[1, 2]", "[1, 3]"), ("== 4", "== 5"), ("0..9", "0..8")] {
            assert_ne!(canonical_source(&TEXT.replace(old, new)), canonical_source(TEXT), "{new}");
        }
        let document = Document::from_text("a.puz", TEXT);
        let flagged = Overrides { set: vec![("table".into(), "[2, 2]".into())], ..Overrides::default() };
        assert_ne!(document.canonical_source(0, &flagged), canonical_source(TEXT));
        assert_ne!(document.canonical_source(1, &Overrides::default()), canonical_source(TEXT));
    }

    #[test]
    fn a_reshaped_map_is_not_known_by_its_text_alone() {
        let document = Document::from_text("a.puz", "piece P\nlegend { 'P' = P }\nmap 2 by 2\ngoal true");
        for (board, is_reshaped) in [("P./..", false), ("P..", false), ("P...", true)] {
            let overrides = Overrides { board: Some(board.into()), ..Overrides::default() };
            let texts = document.canonical_sources(0, &overrides, &document.level(0, &overrides).0.unwrap());
            assert_eq!(texts.contains(&document.canonical_source(0, &overrides)), !is_reshaped, "{board}");
        }
    }
}
