//! Ctrl-C. The first asks the work to stop and report what it has; the second ends the process.

use super::Exit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static PRESSED: AtomicBool = AtomicBool::new(false);

/// The flag that Ctrl-C sets. Until this is first called, Ctrl-C ends the process at once.
pub fn flag() -> Arc<AtomicBool> {
    let install = || {
        let flag = Arc::new(AtomicBool::new(false));
        let cancel = flag.clone();
        // If no handler can be set, Ctrl-C still ends the process, only without a report.
        let _ = ctrlc::set_handler(move || {
            if PRESSED.swap(true, Relaxed) {
                std::process::exit(Exit::Interrupted as i32);
            }
            cancel.store(true, Relaxed);
        });
        flag
    };
    FLAG.get_or_init(install).clone()
}

/// Whether Ctrl-C has been pressed.
pub fn pressed() -> bool {
    PRESSED.load(Relaxed)
}

/// Whether the flag is set: by Ctrl-C, or under `--watch` by a save.
pub fn is_cancelled() -> bool {
    FLAG.get().is_some_and(|flag| flag.load(Relaxed))
}
