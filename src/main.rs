//! The `puzl` command.

/// It serves the first megabytes from one huge page, which saves a search of a millisecond a third of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    puzl::cli::main()
}
