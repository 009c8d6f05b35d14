//! Plays an editor's part towards a real `puzl lsp` process.

use crate::common::Scratch;
use lsp_server::{Message, Notification, Request, Response, ResponseError};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::BufReader;
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

pub struct Editor {
    pub scratch: Scratch,
    server: Child,
    inbox: mpsc::Receiver<Message>,
    /// What arrived while something else was awaited.
    unread: VecDeque<Message>,
    requests: i32,
}

impl Editor {
    pub fn start(capabilities: Value) -> Editor {
        let scratch = Scratch::new();
        let mut server = scratch.command(&["lsp"]).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, inbox) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap()).try_for_each(|m| sender.send(m).ok())
        });
        let mut editor = Editor { scratch, server, inbox, unread: VecDeque::new(), requests: 0 };
        let answer = editor.request("initialize", json!({ "capabilities": capabilities })).unwrap();
        assert_eq!(answer["serverInfo"]["name"], "puzl");
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.scratch.path("").canonicalize().unwrap().join(name).display().to_string();
        let path = path.trim_start_matches(r"\\?\").replace('\\', "/").replace(' ', "%20");
        format!("file:///{}", path.trim_start_matches('/'))
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    /// The first message, new or unread, that `pick` takes.
    fn receive<T>(&mut self, pick: impl Fn(&Message) -> Option<T>) -> T {
        loop {
            if let Some((index, picked)) = self.unread.iter().enumerate().find_map(|(index, m)| Some((index, pick(m)?)))
            {
                self.unread.remove(index);
                return picked;
            }
            self.unread.push_back(self.inbox.recv_timeout(Duration::from_secs(120)).expect("the server fell silent"));
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.requests += 1;
        let id = self.requests.into();
        self.send(Request::new(self.requests.into(), method.into(), params));
        self.receive(|message| match message {
            Message::Response(response) if response.id == id => Some(response.response_result.clone()),
            _ => None,
        })
    }

    /// Asks about a place in a file. The whole file is the range, for requests that take one.
    pub fn ask(&mut self, what: &str, name: &str, line: u32, character: u32) -> Value {
        let params = json!({
            "textDocument": { "uri": self.uri(name) },
            "position": { "line": line, "character": character },
            "range": range(0, 0, 9999, 0),
            "options": { "tabSize": 4, "insertSpaces": true },
        });
        self.request(&format!("textDocument/{what}"), params).unwrap()
    }

    /// Opens a file, and gives its diagnostics.
    pub fn open(&mut self, name: &str, text: &str) -> Vec<Value> {
        let document = json!({ "uri": self.uri(name), "languageId": "puz", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics(name)
    }

    /// Changes a file, and gives its diagnostics.
    pub fn change(&mut self, name: &str, change: Value) -> Vec<Value> {
        let params = json!({ "textDocument": { "uri": self.uri(name), "version": 2 }, "contentChanges": [change] });
        self.notify("textDocument/didChange", params);
        self.diagnostics(name)
    }

    /// The errors among the next diagnostics for a file.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let uri = self.uri(name);
        let all = self.receive(|message| match message {
            Message::Notification(notice) if notice.params["uri"] == *uri => {
                notice.params["diagnostics"].as_array().cloned()
            }
            _ => None,
        });
        all.into_iter().filter(|diagnostic| diagnostic["severity"] == 1).collect()
    }

    /// Waits to be told to ask for hints again.
    pub fn refresh(&mut self) {
        let id = self.receive(|message| match message {
            Message::Request(request) if request.method == "workspace/inlayHint/refresh" => Some(request.id.clone()),
            _ => None,
        });
        self.send(Response::new_ok(id, Value::Null));
    }

    /// Says `exit`, and gives the server's exit code.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.server.wait();
    }
}

pub fn range(line: u32, character: u32, end_line: u32, end_character: u32) -> Value {
    json!({ "start": { "line": line, "character": character }, "end": { "line": end_line, "character": end_character } })
}
