//! Just enough of an editor to talk to rust-analyzer.

use std::{
    env,
    fs::{self, Permissions},
    io::{BufRead, BufReader, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, ChildStdout, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use bench_tests::Project;
use serde_json::{Value, json};

/// Only keeps a fault from hanging the tests.
const PATIENCE: Duration = Duration::from_secs(600);

/// The error code that asks for a request to be sent again.
const CONTENT_MODIFIED: i64 = -32801;

/// The test explorer sets a variable that only libtest needs, and for which cargo would rebuild the
/// dependencies that all projects share.
const CARGO: &str = r#"#!/bin/sh
case "$*" in *" --format=json"*) unset RUSTC_BOOTSTRAP ;; esac
exec cargo "$@"
"#;

pub struct Editor {
    server: Child,
    messages: Receiver<Value>,
    requests: u64,
}

pub fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

impl Editor {
    /// Starts `$RUST_ANALYZER`, or else the one on `PATH`, and waits until it has loaded the project.
    pub fn open(project: &Project, settings: Value) -> Self {
        let program = env::var_os("RUST_ANALYZER").unwrap_or("rust-analyzer".into());
        let mut command = project.program(program);
        // It misreads the standard library unless it may fetch that library's dependencies.
        command.env_remove("CARGO_NET_OFFLINE").env("RA_LOG", "error");
        let cargo = project.write("../cargo", CARGO);
        fs::set_permissions(&cargo, Permissions::from_mode(0o755)).unwrap();
        command.env("CARGO", cargo);
        let server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = server.expect("rust-analyzer is installed");
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            while read_message(&mut output).is_some_and(|message| sender.send(message).is_ok()) {}
        });

        let mut editor = Self { server, messages, requests: 0 };
        let commands = ["rust-analyzer.runSingle", "rust-analyzer.debugSingle"];
        let capabilities = json!({
            "textDocument": { "diagnostic": {} },
            "experimental": {
                "serverStatusNotification": true,
                "testExplorer": true,
                "commands": { "commands": commands },
            },
        });
        let root = uri(&project.root());
        editor.request(
            "initialize",
            json!({ "rootUri": root, "capabilities": capabilities, "initializationOptions": settings }),
        );
        editor.notify("initialized", json!({}));
        while editor.receive()["params"]["quiescent"] != true {}
        editor
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        loop {
            let mut message = self.receive();
            if message["id"] != id || message["method"].is_string() {
                continue;
            }
            let error = &message["error"];
            if error["code"] == CONTENT_MODIFIED || error["data"]["retriggerRequest"] == true {
                return self.request(method, params);
            }
            assert!(error.is_null(), "{method}: {error}");
            return message["result"].take();
        }
    }

    pub fn receive(&mut self) -> Value {
        self.messages.recv_timeout(PATIENCE).expect("rust-analyzer answers")
    }

    fn send(&mut self, message: Value) {
        let (body, input) = (message.to_string(), self.server.stdin.as_mut().unwrap());
        input
            .write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let headers = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let lengths = headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let length = lengths.last()?;
    serde_json::from_reader(output.take(length)).ok()
}
