//! What puzl's own front ends need beyond the documented API. Any of it may change in any release.

pub use crate::api::apply::{Applied, Illegal, Step};
pub use crate::api::draw::Print;
pub use crate::api::export::{Export, GraphFormat};
pub use crate::api::generate::Generated;
pub use crate::api::hint::Hinter;
pub use crate::api::paint::{Easel, Stroke};
pub use crate::api::play::tabletop::{Grasp, Tabletop};
pub use crate::api::play::{Focus, Key, Play, Question, Reply};
#[cfg(feature = "fs")]
pub use crate::api::puzzle::read_used;
pub use crate::api::puzzle::{EXAMPLES, example};
pub use crate::api::rewrite::{format_file, import};
pub use crate::api::test::{TestResult, Trial};
pub use crate::bundled::title_of;
pub use crate::chance::{Frame, Network, Objective, Played, Player, Tally, TrainingConfig};
pub use crate::formats::{Contest, Format, MAX_BYTES, decode_any_length, encoding_of};
pub use crate::generate::Wish;
pub use crate::graph::export::Layout;
#[cfg(feature = "fs")]
pub use crate::host::files;
pub use crate::host::{resident_memory, threads::DEEP_STACK};
pub use crate::ide::Analysis;
pub use crate::passes::Pass;
pub use crate::search::settings::Cluster;
pub use crate::source::{Source, Span, printable, printable_source, write_json};
pub use crate::view::color::Rgb;
pub use crate::view::terminal::{Area, Colors, Drawing};
pub use crate::view::words::{counted, grouped, indented, suggest};
