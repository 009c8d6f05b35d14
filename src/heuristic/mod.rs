//! Lower bounds, dead ends and invariants derived from a [`Task`], and the searches that use them.

mod goal;
mod invariant;
mod system;
mod tokens;

use crate::task::Task;
use system::System;
use tokens::Tokens;

/// Says why no goal can be reached, if an invariant proves it without a search.
pub fn refute(task: &Task) -> Option<String> {
    let system = System::new(task);
    invariant::refute(&system, &Tokens::find(&system))
}
