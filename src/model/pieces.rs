//! What a model says of a position's pieces: which are solid, and their order.

use super::{CellId, KindId, Model, Piece, PieceId, Property, State, Value};
use std::cmp::Ordering;
use std::sync::Arc;

impl State {
    /// The pieces of a kind, or of all kinds, in the language's order.
    pub fn pieces_in_order(&self, model: &Model, kind: Option<KindId>) -> Vec<PieceId> {
        let mut ids: Vec<PieceId> = self.live_pieces().filter(|(_, p)| p.is_of(kind)).map(|(id, _)| id).collect();
        ids.sort_by(|&a, &b| self.compare_pieces(model, a, b));
        ids
    }

    /// The first piece of a kind, or of any kind, that covers a cell.
    pub fn piece_at(&self, model: &Model, kind: Option<KindId>, cell: CellId) -> Option<PieceId> {
        let covering = self.live_pieces().filter(|(_, piece)| piece.is_of(kind) && piece.covers(cell));
        covering.map(|(id, _)| id).min_by(|&a, &b| self.compare_pieces(model, a, b))
    }

    /// The solid piece that covers a cell.
    #[inline]
    pub fn solid_at(&self, model: &Model, cell: CellId) -> Option<PieceId> {
        self.live_pieces().find(|(_, piece)| piece.covers(cell) && !piece.is_ghost(model)).map(|(id, _)| id)
    }

    /// The language's order: by `.cell`, then solid first, kind, fields and outline. Of ghosts that are equal in all
    /// that, those set apart come first, and then the oldest.
    pub fn compare_pieces(&self, model: &Model, a: PieceId, b: PieceId) -> Ordering {
        let rank = |id| {
            self.piece(id).map(|p| (p.cell(), p.is_ghost(model), p.kind, &p.fields, &p.cells[..], !p.set_apart, id))
        };
        rank(a).cmp(&rank(b))
    }

    /// The language's order of any two values of one sort, with pieces going by where they stand.
    pub fn compare(&self, model: &Model, a: &Value, b: &Value) -> Ordering {
        match (a, b) {
            (&Value::Piece(a), &Value::Piece(b)) => self.compare_pieces(model, a, b),
            (Value::Set(_), Value::Set(_)) | (Value::List(_), Value::List(_)) => {
                let (a, b) = (self.in_order(model, a), self.in_order(model, b));
                let mut pairs = a.members().iter().zip(b.members()).map(|(a, b)| self.compare(model, a, b));
                pairs.find(|order| order.is_ne()).unwrap_or(a.members().len().cmp(&b.members().len()))
            }
            _ => a.cmp(b),
        }
    }

    /// A collection whose members are in the language's order. A set that holds pieces becomes a list.
    pub fn in_order(&self, model: &Model, collection: &Value) -> Value {
        match collection {
            Value::Set(members) if members.len() > 1 && holds_pieces(collection) => {
                let mut members = members.to_vec();
                members.sort_by(|a, b| self.compare(model, a, b));
                Value::List(Arc::new(members))
            }
            _ => collection.clone(),
        }
    }
}

fn holds_pieces(value: &Value) -> bool {
    match value {
        Value::Piece(_) => true,
        // `none` comes first, so a set of scalars is told by its last member.
        Value::Set(members) if members.last().is_some_and(|last| last.members().is_empty()) => {
            members.last().is_some_and(holds_pieces)
        }
        _ => value.members().iter().any(holds_pieces),
    }
}

impl Piece {
    pub fn property(&self, model: &Model, property: Property) -> Value {
        match property {
            Property::Cell => self.cell().into(),
            Property::Cells => Value::set(self.cells.iter().map(|&cell| cell.into())),
            Property::Width => self.width(&model.board).into(),
            Property::Height => self.height(&model.board).into(),
            Property::Field(field) => self.fields[field].clone(),
        }
    }

    #[inline]
    pub fn is_ghost(&self, model: &Model) -> bool {
        model.kinds[self.kind.index()].ghost
    }
}
