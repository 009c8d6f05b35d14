//! `map """…"""` as an expression.

use super::cause::Cause;
use super::checker::{Checked, Checker, Reported};
use super::expr::truth;
use super::infer::member_type;
use super::picture::Mark;
use super::wording::quoted;
use crate::model::{CellTest, Expr, ExprKind, Offset, Sort, Wanted};
use crate::source::Span;
use crate::syntax::ast::{Picture, Style};

impl<'a> Checker<'a> {
    pub fn picture_test(&mut self, style: Style, anywhere: bool, picture: &'a Picture, span: Span) -> Checked<Expr> {
        self.need_map(&"a picture", span)?;
        self.need_layout(span)?;
        self.frame.effects.looks.get_or_insert(span);
        if style == Style::Maze {
            return self.fail(span, Cause::MazeTest);
        }
        let drawing = self.drawing(picture, style)?;
        self.check_symbols(&drawing, true)?;
        let (width, height, wrap) = (self.model.board.width, self.model.board.height, self.model.board.wrap);
        if !anywhere && (drawing.width, drawing.height) != (width, height) {
            let wanted = format!("{width} by {height}");
            return self.fail_in_level(picture.span, Cause::PictureSize { given: &drawing.size(), wanted: &wanted });
        }
        let mut tests = Vec::new();
        for (at, &mark) in drawing.marks.iter().enumerate() {
            if let Mark::Symbol(symbol, span) = mark
                && symbol != "?"
                && !self.is_wall(mark)
            {
                self.conditions(symbol, span, |wanted| tests.push((at % drawing.width, at / drawing.width, wanted)))?;
            }
        }
        let offsets = |size: usize, drawn: usize| {
            if anywhere && wrap && drawn <= size { size } else { (size + 1).saturating_sub(drawn) }
        };
        let (across, down) = (offsets(width, drawing.width), offsets(height, drawing.height));
        let size = (across * down) as u64 * tests.len().max(1) as u64;
        self.copies(size, span)?;
        self.spend(size, span)?;
        let place = |(dx, dy): (usize, usize)| {
            let test = |(x, y, wanted): &(usize, usize, Wanted)| {
                let at = Offset { x: ((x + dx) % width) as i32, y: ((y + dy) % height) as i32 };
                Some(CellTest { cell: self.model.board.cell_at(at)?, wanted: wanted.clone() })
            };
            tests.iter().map(test).collect::<Option<Vec<_>>>()
        };
        let placements: Vec<_> =
            (0..down).flat_map(|dy| (0..across).map(move |dx| (dx, dy))).filter_map(place).collect();
        if placements.is_empty() || tests.is_empty() {
            return Ok(truth(!placements.is_empty(), span));
        }
        Ok(Expr { kind: ExprKind::Picture(placements), sort: Sort::Bool, span })
    }

    /// What a symbol asks of its cell.
    fn conditions(&mut self, symbol: &'a str, span: Span, mut ask: impl FnMut(Wanted)) -> Checked<()> {
        let meaning = self.meaning(symbol, span)?;
        self.spend((meaning.pieces.len() + self.legend.layers.len()) as u64, span)?;
        if meaning.pieces.is_empty() && !self.model.kinds.is_empty() {
            ask(Wanted::NoSolid);
        }
        for (kind, fields) in &meaning.pieces {
            let shaped = self.model.kinds[kind.index()].shaped;
            if shaped {
                let drawn = self.drawn.get(symbol).into_iter().flat_map(|(pieces, _)| pieces);
                let Some(&piece) = drawn
                    .into_iter()
                    .find(|&&id| self.model.laid_out.piece(id).is_some_and(|piece| piece.kind == *kind))
                else {
                    return self.fail_in_level(span, Cause::NotDrawn { symbol: &quoted(symbol) });
                };
                self.frame.effects.named.entry(piece).or_insert(span);
                ask(Wanted::Piece(piece));
            }
            if !shaped || !fields.is_empty() {
                ask(Wanted::Kind(*kind, fields.clone()));
            }
        }
        let mut asked = !meaning.pieces.is_empty() || !self.model.kinds.is_empty();
        for &layer in self.legend.layers.iter().filter(|layer| self.model.vars[layer.index()].changing) {
            let given = meaning.layers.iter().rfind(|(set, _)| *set == layer).map(|(_, value)| value.clone());
            let ty = member_type(&self.model.vars[layer.index()].ty).ok_or(Reported)?;
            self.frame.effects.reads.entry(layer).or_insert(span);
            ask(Wanted::Layer(layer, given.unwrap_or_else(|| ty.default(&self.model))));
            asked = true;
        }
        // The cell must at least not be a wall, which takes some test to say.
        if !asked {
            ask(Wanted::NoSolid);
        }
        Ok(())
    }
}
