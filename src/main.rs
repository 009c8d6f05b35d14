//! The `puzl` command.

fn main() -> std::process::ExitCode {
    puzl::cli::main()
}
