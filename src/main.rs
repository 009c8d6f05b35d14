//! The `puzl` command.

#[allow(unsafe_code)]
mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> std::process::ExitCode {
    puzl::cli::main()
}
