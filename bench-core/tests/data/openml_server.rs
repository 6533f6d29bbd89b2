//! A loopback HTTP server, which can replay recorded OpenML replies. It uses only `std`, so any
//! package's tests can include this file.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

/// Listens until it is dropped.
pub struct Server {
    /// `http://127.0.0.1:PORT`, for `BENCH_OPENML_URL`.
    pub url: String,
    requests: Arc<AtomicUsize>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// Answers each request with `respond(url, path)`: a whole HTTP response, as [`response`] makes.
    pub fn start(mut respond: impl FnMut(&str, &str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url: url.clone(), requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped) = (server.requests.clone(), server.stopped.clone());
        let mut serve = move |mut stream: TcpStream| -> io::Result<()> {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
            requests.fetch_add(1, SeqCst);
            stream.write_all(&respond(&url, path))
        };
        thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !stopped.load(SeqCst)) {
                _ = stream.and_then(&mut serve);
            }
        });
        server
    }

    /// Replays the recordings in `folder`: tasks 1, 59, 631 and 632, and suite 99, which is the
    /// specification's example and lists tasks 1, 2 and 3.
    pub fn openml(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        assert!(folder.is_dir(), "{} is missing", folder.display());
        Self::start(move |url, path| replay(&folder, url, path))
    }

    /// How many requests have come.
    pub fn requests(&self) -> usize {
        self.requests.load(SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        _ = TcpStream::connect(&self.url["http://".len()..]);
    }
}

/// An HTTP response.
pub fn response(status: u16, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} -\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    [head.as_bytes(), body].concat()
}

/// The response of the server at `url` to a request for `path`.
pub fn replay(folder: &Path, url: &str, path: &str) -> Vec<u8> {
    let file = match path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
        ["api", "v1", "json", "study", "99"] => "json/spec_example_study.json".into(),
        ["api", "v1", "xml", "task", id] => format!("tasks/{id}/task.xml"),
        ["api", "v1", "xml", "data", id] => format!("datasets/{id}/description.xml"),
        ["api_splits", "get", id, _] => format!("tasks/{id}/datasplits.arff"),
        // A file's id is not always its dataset's.
        ["data", "download", "3629", _] => "datasets/106/dataset.arff".into(),
        ["data", "download", id, _] => format!("datasets/{id}/dataset.arff"),
        _ => return response(404, b"Not found"),
    };
    let read = |base: &&str| fs::read(folder.join(base).join(&file)).ok();
    match ["", "xml", "xml/test-server"].iter().find_map(read) {
        Some(body) if file.ends_with(".xml") => {
            response(200, point_at(url, &String::from_utf8(body).unwrap()).as_bytes())
        }
        Some(body) => response(200, &body),
        None => response(412, &fs::read(folder.join("json/error_no_results.json")).unwrap()),
    }
}

/// Gives every address in a recording this server's host, so that no client leaves the machine.
fn point_at(url: &str, recording: &str) -> String {
    let plain = recording.replace(">https://", ">http://");
    let mut parts = plain.split(">http://");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        format!("{done}>{url}{}", &part[part.find(['/', '<']).unwrap_or(0)..])
    })
}
