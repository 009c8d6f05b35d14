//! Puts the first values and the map's symbols into the state.

use super::cause::Cause;
use super::checker::{Checked, Checker, Stage};
use super::legend::Meaning;
use super::picture::Mark;
use crate::model::{CellId, KindId, Offset, Piece, PieceId, Type, Value, VarId};
use crate::source::Span;
use smallvec::smallvec;
use std::sync::Arc;

impl<'a> Checker<'a> {
    /// Fails if the pieces are not known.
    pub fn need_layout(&mut self, span: Span) -> Checked<()> {
        match self.layout {
            Stage::Done(done) => done,
            _ => self.fail(span, Cause::NotLaidOut),
        }
    }

    pub fn lay_out(&mut self) -> Checked<()> {
        for var in 0..self.model.vars.len() {
            // A faulty first value is reported, and the pieces can still be laid out.
            let _ = self.first_value(VarId(var as u32), self.scope.entries[self.first_values[var].0].span);
        }
        self.check_legend();
        self.need_board(Span::default())?;
        let mut solid: Vec<Option<Span>> = vec![None; self.model.board.cells.len()];
        let mut drawn_layers = vec![false; self.model.vars.len()];
        let mut sound = Ok(());
        for (layer, drawing) in std::mem::take(&mut self.drawings).into_iter().enumerate() {
            for (at, &mark) in drawing.marks.iter().enumerate() {
                let at = Offset { x: (at % drawing.width) as i32, y: (at / drawing.width) as i32 };
                let (Mark::Symbol(symbol, span), Some(cell)) = (mark, self.model.board.cell_at(at)) else { continue };
                if layer == 0 || symbol != "?" {
                    let drawn = self.meaning(symbol, span).and_then(|meaning| {
                        meaning.layers.iter().for_each(|(var, _)| drawn_layers[var.index()] = true);
                        self.draw(&meaning, symbol, span, cell, &mut solid[cell.index()])
                    });
                    sound = drawn.and(sound);
                }
            }
        }
        if self.is_sound() {
            self.keep_static(&drawn_layers);
        }
        sound
    }

    fn draw(
        &mut self,
        meaning: &Meaning,
        symbol: &'a str,
        span: Span,
        cell: CellId,
        solid: &mut Option<Span>,
    ) -> Checked<()> {
        for (layer, value) in &meaning.layers {
            if let Value::List(entries) = &mut self.model.laid_out.vars[layer.index()] {
                Arc::make_mut(entries)[cell.index()] = value.clone();
            }
        }
        for (kind, given) in &meaning.pieces {
            if !self.model.kinds[kind.index()].ghost
                && let Some(first) = solid.replace(span)
            {
                let mut problem = Cause::Overlap.at(span);
                problem.labels.extend((first != span).then(|| (first, "over this".to_owned())));
                return Err(self.report(problem));
            }
            self.draw_piece(*kind, given, symbol, span, cell)?;
        }
        Ok(())
    }

    fn draw_piece(
        &mut self,
        kind: KindId,
        given: &[(usize, Value)],
        symbol: &'a str,
        span: Span,
        cell: CellId,
    ) -> Checked<()> {
        let declared = &self.model.kinds[kind.index()];
        let known = self.drawn.get(symbol).map_or(&[][..], |(pieces, _)| pieces);
        let pieces = &self.model.laid_out;
        if declared.shaped
            && let Some(id) = known.iter().find(|&&id| pieces.piece(id).is_some_and(|piece| piece.kind == kind))
            && let Some(piece) = &mut self.model.laid_out.pieces[id.index()]
        {
            let cells = &mut Arc::make_mut(piece).cells;
            if let Err(at) = cells.binary_search(&cell) {
                cells.insert(at, cell);
            }
            return Ok(());
        }
        self.need_room()?;
        let mut fields: Vec<Value> = declared.fields.iter().map(|(_, ty)| ty.default(&self.model)).collect();
        for (field, value) in given {
            fields[*field] = value.clone();
        }
        // As with `add`, a ghost does nothing where an identical one stands.
        if declared.ghost && !declared.shaped && !self.ghosts.insert((kind, cell, fields.clone())) {
            return Ok(());
        }
        self.spend(declared.fields.iter().map(|(_, ty)| self.entries_of(ty)).sum::<u64>() + 8, span)?;
        let pieces = &mut self.model.laid_out.pieces;
        self.drawn.entry(symbol).or_insert_with(|| (smallvec![], span)).0.push(PieceId(pieces.len() as u32));
        pieces.push(Some(Arc::new(Piece {
            kind,
            cells: smallvec![cell],
            fields,
            symbol: Some(symbol.into()),
            set_apart: false,
        })));
        Ok(())
    }

    /// A position from outside keeps the static values of a level of its size. A layer that it draws is its own, but
    /// for cells under a piece that no symbol can show together with that layer.
    fn keep_static(&mut self, drawn_layers: &[bool]) {
        let Some((usual, started)) = self.position.and_then(|position| position.usual.as_ref()) else { return };
        let (board, state) = (&self.model.board, &mut self.model.laid_out);
        let same_size = (usual.board.width, usual.board.height) == (board.width, board.height);
        let mut covering = vec![None; board.cells.len()];
        for (_, piece) in state.live_pieces() {
            piece.cells.iter().for_each(|cell| covering[cell.index()] = Some(piece.kind));
        }
        for (at, (var, old)) in self.model.vars.iter().zip(&usual.vars).enumerate() {
            let kept = &started.vars[at];
            let names_cells =
                super::infer::member_type(&var.ty).filter(|_| var.is_layer).map_or_else(|| has_cell(&var.ty), has_cell);
            if var.changing || old.changing || var.ty != old.ty || (names_cells && usual.board.cells != board.cells) {
                continue;
            }
            match &mut state.vars[at] {
                Value::List(entries) if var.is_layer => {
                    let is_hidden = |kind: KindId| !self.legend.combines(kind, VarId(at as u32));
                    for cell in board.cell_ids().filter(|cell| {
                        same_size && (!drawn_layers[at] || covering[cell.index()].is_some_and(is_hidden))
                    }) {
                        if let Some(was) = usual.board.cell_at(board.position(cell)) {
                            Arc::make_mut(entries)[cell.index()] = kept.members()[was.index()].clone();
                        }
                    }
                }
                value if *kept != usual.laid_out.vars[at] => *value = kept.clone(),
                _ => {}
            }
        }
    }
}

fn has_cell(ty: &Type) -> bool {
    match ty {
        Type::Array(index, entry) => has_cell(index) || has_cell(entry),
        Type::Set(inner, _) | Type::List(inner, _) | Type::Optional(inner) => has_cell(inner),
        _ => *ty == Type::Cell,
    }
}
