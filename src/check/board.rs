//! Builds the board: its geometry, cells and walls.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported, Stage, both, every};
use super::limits;
use super::picture::{Drawing, Mark};
use super::scope::{Entry, Space};
use crate::model::{Board, CellId, Geometry, MapStyle, Offset};
use crate::source::Span;
use crate::syntax::ast::{self, DeclKind, Shape, Style};
use rustc_hash::FxHashMap;
use std::fmt::Display;

impl<'a> Checker<'a> {
    /// Fails if the cells are not known.
    pub fn need_board(&mut self, span: Span) -> Checked<()> {
        match self.board {
            Stage::Done(done) => done,
            _ => self.fail(span, Cause::MapDependsOnItself),
        }
    }

    /// Fails on a graph, which has no `what`.
    pub fn need_grid(&mut self, what: &str, span: Span) -> Checked<()> {
        if self.model.board.geometry == Geometry::Graph {
            self.fail(span, Cause::NotOnGraph { what: &what })
        } else {
            Ok(())
        }
    }

    pub fn need_map(&mut self, what: &dyn Display, span: Span) -> Checked<()> {
        self.need_grid("map", span)?;
        self.need_board(span)?;
        if self.model.board.width == 0 { self.fail_in_level(span, Cause::NoMap { what }) } else { Ok(()) }
    }

    /// Sets the geometry, which directions need before there are any cells.
    pub fn set_geometry(&mut self) -> Checked<()> {
        let Some(entry) = self.scope.get(Space::Section, "board") else { return Ok(()) };
        let DeclKind::Board { shape, wrap } = &entry.decl.kind else { return Ok(()) };
        let (geometry, name) = match shape {
            Shape::Square => (Geometry::Square, None),
            Shape::Square8 => (Geometry::Square8, None),
            Shape::Hex => (Geometry::Hex, Some("hex")),
            Shape::Graph(_) => (Geometry::Graph, Some("graph")),
        };
        self.model.board = Board::grid(geometry, wrap.is_some(), 0, 0, |_, _| false);
        if let Shape::Graph(links) = shape {
            self.graph(entry, links)?;
        }
        match (wrap, name) {
            (Some(wrap), Some(board)) => self.fail(*wrap, Cause::CannotWrap { board: &board }),
            _ => Ok(()),
        }
    }

    fn graph(&mut self, entry: &Entry, written: &'a [ast::GraphEntry]) -> Checked<()> {
        let (mut names, mut known, mut links) = (Vec::new(), FxHashMap::default(), Vec::new());
        for link in written {
            let mut cell = |name: &'a ast::Name| {
                *known.entry(name.text.as_str()).or_insert_with(|| {
                    let cell = CellId(names.len() as u32);
                    names.push(name.text.clone());
                    self.add_member(name, cell.into(), entry);
                    cell
                })
            };
            let (from, to) = (cell(&link.from), link.to.as_ref().map(&mut cell));
            links.extend(to.map(|to| (from, to)));
            links.extend(to.filter(|_| !link.one_way).map(|to| (to, from)));
        }
        self.within(names.len() as u64, limits::CELLS, &"this graph has too many cells", entry.span)?;
        self.model.board = Board::graph(names, &links);
        Ok(())
    }

    /// Makes the cells of the map, if there is one.
    pub fn make_cells(&mut self) -> Checked<()> {
        let map = self.scope.get(Space::Section, "map");
        let (style, drawings) = match (self.position, map.map(|entry| &entry.decl.kind)) {
            (Some(position), _) => self.position_drawing(position.picture).map(|(style, one)| (style, vec![one]))?,
            (None, Some(DeclKind::DrawnMap { style, pictures })) => {
                let drawings = every(pictures.iter().map(|picture| {
                    let drawing = self.drawing(picture, *style)?;
                    self.spend(drawing.marks.len() as u64, picture.span).map(|()| drawing)
                }));
                (*style, drawings?)
            }
            (None, Some(DeclKind::BlankMap { width, height })) => return self.blank(width, height),
            _ => return Ok(()),
        };
        self.model.map_style = match style {
            Style::Chars | Style::Floors => MapStyle::Cells,
            Style::Words => MapStyle::Words,
            Style::Maze => MapStyle::Maze,
        };
        let base = &drawings[0];
        every(drawings.iter().enumerate().map(|(at, drawing)| self.check_symbols(drawing, at > 0)))?;
        every(drawings[1..].iter().map(|overlay| self.check_overlay(base, overlay)))?;
        let Board { geometry, wrap, .. } = self.model.board;
        let is_cell = |x, y| !self.is_wall(base.marks[y * base.width + x]);
        self.model.board = Board::grid(geometry, wrap, base.width, base.height, is_cell);
        if self.model.board.cells.is_empty() {
            return self.fail(base.span, Cause::EmptyMap);
        }
        self.check_floors(&base.floors, base.span)?;
        self.model.board.floors.clone_from(&base.floors);
        self.add_thin_walls(base);
        self.drawings = drawings;
        Ok(())
    }

    fn blank(&mut self, width: &'a ast::Expr, height: &'a ast::Expr) -> Checked<()> {
        let span = width.span.to(height.span);
        self.need_grid("map", span)?;
        let Board { geometry, wrap, .. } = self.model.board;
        if geometry == Geometry::Hex {
            return self.fail(span, Cause::MapStyle { style: &"a blank map", board: &"hex" });
        }
        let mut side = |written: &'a ast::Expr| match self.constant_number(written, "the size of a map")? {
            size @ 1.. => Ok(size as u64),
            size => self.fail(written.span, Cause::Negative { what: &"the side of a map", value: &size }),
        };
        let (width, height) = both(side(width), side(height))?;
        self.within(width.saturating_mul(height), limits::CELLS, &"this map has too many cells", span)?;
        self.model.board = Board::grid(geometry, wrap, width as usize, height as usize, |_, _| true);
        Ok(())
    }

    pub fn is_wall(&self, mark: Mark) -> bool {
        match mark {
            Mark::Wall => true,
            Mark::Floor => false,
            Mark::Symbol(symbol, _) => self.legend.is_wall(symbol),
        }
    }

    pub fn check_symbols(&mut self, drawing: &Drawing<'a>, has_wildcards: bool) -> Checked<()> {
        let mut sound = Ok(());
        for &mark in &drawing.marks {
            if let Mark::Symbol(symbol, span) = mark
                && !(self.legend.knows(symbol) || (has_wildcards && symbol == "?"))
            {
                sound = self.unknown_symbol(symbol, span);
            }
        }
        sound
    }

    fn check_overlay(&mut self, base: &Drawing, overlay: &Drawing) -> Checked<()> {
        if (base.width, base.height) != (overlay.width, overlay.height) {
            return self.fail(overlay.span, Cause::PictureSize { given: &overlay.size(), wanted: &base.size() });
        }
        let span_of = |mark| if let Mark::Symbol(_, span) = mark { Some(span) } else { None };
        let pairs = base.marks.iter().zip(&overlay.marks).filter(|(_, over)| !matches!(over, Mark::Symbol("?", _)));
        let mut differing = pairs.filter(|(under, over)| self.is_wall(**under) != self.is_wall(**over));
        let cell = differing.next().map(|(under, over)| span_of(*over).or(span_of(*under)).unwrap_or(overlay.span));
        let between = (0..base.lines.len()).flat_map(|y| (0..=2 * base.width).map(move |x| (x, y)));
        let thin = between.filter(|(x, y)| (x + y) % 2 == 1).find_map(|(x, y)| {
            let is_inside =
                self.model.board.wrap || ((1..2 * base.width).contains(&x) && (1..2 * base.height).contains(&y));
            match (line_at(base, x, y), line_at(overlay, x, y)) {
                (None, Some(("?", _))) => None,
                (Some((_, span)), None) | (None, Some((_, span))) if is_inside => Some(span),
                _ => None,
            }
        });
        cell.or(thin).map_or(Ok(()), |span| Err::<(), Reported>(self.report(Cause::WallsDiffer.at(span))))
    }

    /// Adds a maze's thin walls. A position from outside that draws none keeps those of a map of its size.
    fn add_thin_walls(&mut self, drawing: &Drawing) {
        let board = &mut self.model.board;
        let usual = self.position.and_then(|position| position.usual.as_ref()).map(|(model, _)| &model.board);
        let usual = usual.filter(|usual| (usual.width, usual.height) == (board.width, board.height));
        if drawing.lines.is_empty() && usual.is_none() {
            return;
        }
        for (cell, dir) in
            board.cell_ids().flat_map(|cell| board.dirs().map(move |dir| (cell, dir))).collect::<Vec<_>>()
        {
            let (at, Offset { x, y }) = (board.position(cell), board.dir_offset(dir));
            let is_walled = match usual.filter(|_| drawing.lines.is_empty()) {
                Some(usual) => usual.cell_at(at).is_some_and(|cell| usual.has_thin_wall(cell, dir)),
                None => line_at(drawing, (2 * at.x + 1 + x) as usize, (2 * at.y + 1 + y) as usize).is_some(),
            };
            if is_walled {
                board.add_thin_wall(cell, dir);
            }
        }
    }
}

/// What a maze has at a column and row, unless it is blank.
fn line_at<'a>(maze: &Drawing<'a>, x: usize, y: usize) -> Option<(&'a str, Span)> {
    if let Mark::Symbol(drawn, span) = *maze.lines.get(y)?.get(x)? { Some((drawn, span)) } else { None }
}
