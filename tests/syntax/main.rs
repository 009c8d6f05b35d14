//! Tests of the commands that read and write text: fmt, import, judge, lsp and completions.

#[path = "../common/mod.rs"]
mod common;
mod editor;
mod fmt;
mod formats;
mod lsp;

#[test]
fn completions_name_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        common::puzl(&["completions", shell]).exits(0).says("judge").says("timeout");
    }
    common::puzl(&["completions", "sh"]).exits(2);
}
