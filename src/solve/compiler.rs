//! The one source of general code, for searches, graphs and games of chance alike.

use crate::level::{Error, Level};
use crate::machine::GeneralCode;
use crate::passes::Passes;
use crate::plain::MetricId;
use crate::source::Problem;
use std::sync::Arc;

/// Compiles a level when it is first asked to, and again with more room whenever a guessed capacity has run out.
pub struct Compiler<'l> {
    pub level: &'l dyn Level,
    pub metric: Option<MetricId>,
    passes: Passes,
    pub widenings: u32,
    pub(super) made: Option<Arc<dyn GeneralCode>>,
}

impl<'l> Compiler<'l> {
    pub fn new(level: &'l dyn Level, metric: Option<MetricId>, passes: Passes) -> Self {
        Compiler { level, metric, passes, widenings: 0, made: None }
    }

    pub fn code(&mut self) -> Arc<dyn GeneralCode> {
        self.made.get_or_insert_with(|| self.level.program(self.metric, self.passes, self.widenings)).clone()
    }

    /// Makes more room if the code so far has had too little, and says whether it did.
    pub fn widen(&mut self) -> bool {
        let is_too_narrow = self.made.take_if(|code| code.is_too_narrow()).is_some();
        self.widenings += u32::from(is_too_narrow);
        is_too_narrow
    }

    /// Does some work on the code, and again for as long as it fails for lack of room.
    pub fn run<T>(&mut self, mut work: impl FnMut(Arc<dyn GeneralCode>) -> Result<T, Error>) -> Result<T, Error> {
        loop {
            let result = work(self.code());
            if result.is_ok() || !self.widen() {
                return result;
            }
        }
    }

    pub fn warnings(&self) -> Vec<Problem> {
        self.made.iter().flat_map(|code| code.warnings()).collect()
    }
}
