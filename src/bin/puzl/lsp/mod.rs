//! `puzl lsp`: the language server, on standard input and output.

mod optima;
mod places;
mod requests;
mod server;

use super::{Error, Exit};
use lsp_server::{Connection, ErrorCode, Message};
use serde_json::{Value, json};
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc;
use std::thread;

const MAX_MESSAGE: u64 = 64 << 20;
const MAX_HEADER: u64 = 1 << 12;

#[derive(clap::Args)]
pub struct Args {
    /// Accepted because many editors pass it; there is no other transport
    #[arg(long)]
    stdio: bool,
}

pub fn run(_args: &Args) -> Result<Exit, Error> {
    let stopped = |error: &dyn std::error::Error| Error::new(format!("the language server stopped: {error}"));
    let (connection, Connection { sender, receiver }) = Connection::memory();
    let writer = thread::spawn(move || receiver.iter().try_for_each(|message| message.write(&mut io::stdout().lock())));
    let (misread, misreadings) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(Some(message)) = read_message(&mut io::stdin().lock()).map_err(|error| misread.send(error)) {
            let is_last = matches!(&message, Message::Notification(notice) if notice.method == "exit");
            if sender.send(message).is_err() || is_last {
                break;
            }
        }
    });
    let served = server::serve(connection);
    let _ = writer.join();
    if let Ok(error) = misreadings.try_recv() {
        return Err(stopped(&error));
    }
    // The protocol asks for 1 from a server that was never told to shut down.
    Ok(if served.map_err(|error| stopped(&*error))? { Exit::Done } else { Exit::No })
}

/// The next message, after answering any that cannot be parsed.
///
/// The reader of `lsp_server` would not do: it sets aside whatever length a header gives, and has one kind of error for a
/// bad message and for a stream that is out of step.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    while let Some(body) = read_body(input)? {
        let (code, error) = match serde_json::from_slice::<Value>(&body).map(serde_json::from_value) {
            Ok(Ok(message)) => return Ok(Some(message)),
            Ok(Err(_)) => (ErrorCode::InvalidRequest, "this is no request, response or notification".to_owned()),
            Err(error) => (ErrorCode::ParseError, error.to_string()),
        };
        // A `Response` cannot have the null id that JSON-RPC asks for here.
        let answer = json!({ "jsonrpc": "2.0", "id": null, "error": { "code": code as i32, "message": error } });
        let (answer, mut out) = (answer.to_string(), io::stdout().lock());
        write!(out, "Content-Length: {}\r\n\r\n{answer}", answer.len()).and_then(|()| out.flush())?;
    }
    Ok(None)
}

fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut header, mut limited) = (String::new(), input.take(MAX_HEADER));
    while limited.read_line(&mut header)? > 0 && !header.ends_with("\r\n\r\n") {}
    let mut fields = header.lines().filter_map(|line| line.split_once(':'));
    let length = fields.find(|(name, _)| name.eq_ignore_ascii_case("Content-Length"));
    match length.and_then(|(_, length)| length.trim().parse().ok()) {
        _ if header.trim().is_empty() => Ok(None),
        Some(length @ ..=MAX_MESSAGE) => {
            let mut body = vec![0; length as usize];
            input.read_exact(&mut body).map(|()| Some(body))
        }
        Some(_) => Err(io::Error::other(format!("a message is longer than the limit of {} MiB", MAX_MESSAGE >> 20))),
        None => Err(io::Error::other("a message has no Content-Length")),
    }
}
