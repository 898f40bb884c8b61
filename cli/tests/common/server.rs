//! A web server on this machine, which can misbehave.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, mem, thread};

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The requests before it.
    pub(crate) number: usize,
    /// The path and the query, or for a proxy the whole URL.
    pub(crate) target: String,
    /// With their names in lower case.
    pub(crate) headers: Vec<(String, String)>,
    /// The length of the answer's body.
    pub(crate) answered: usize,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }

    /// Its first and its last byte.
    pub(crate) fn range(&self) -> Option<(usize, usize)> {
        let (first, last) = self.header("range")?.strip_prefix("bytes=")?.split_once('-')?;
        Some((first.parse().ok()?, last.parse().ok()?))
    }
}

pub(crate) struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    /// How many bytes are sent before the connection is closed, or with `true` left waiting.
    stop: Option<(usize, bool)>,
}

impl Reply {
    pub(crate) fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), stop: None }
    }

    pub(crate) fn redirect(location: impl Into<String>) -> Self {
        Self::status(302).with("Location", location)
    }

    /// The `range` of the file at `path`, or all of it.
    pub(crate) fn file(path: &Path, range: Option<(usize, usize)>) -> Self {
        let Ok(body) = fs::read(path) else { return Self::status(404) };
        let size = body.len();
        let Some((first, last)) = range else { return Self { body, ..Self::status(200) } };
        if first >= size {
            return Self::status(416).with("Content-Range", format!("bytes */{size}"));
        }
        let last = last.min(size - 1);
        Self { body: body[first..=last].to_vec(), ..Self::status(206) }
            .with("Content-Range", format!("bytes {first}-{last}/{size}"))
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(crate) fn cut_after(self, len: usize) -> Self {
        Self { stop: Some((len, false)), ..self }
    }

    pub(crate) fn stalled_after(self, len: usize) -> Self {
        Self { stop: Some((len, true)), ..self }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut head =
            format!("HTTP/1.1 {} X\r\nContent-Length: {}\r\n", self.status, self.body.len());
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        [head.as_bytes(), b"\r\n", &self.body].concat()
    }
}

type Rule = dyn Fn(&Request, &Path) -> Reply + Send + Sync;

/// It runs until the tests end.
pub(crate) struct Server {
    /// `http://127.0.0.1:PORT`
    pub(crate) url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Serves the files in `root` as it should.
    pub(crate) fn new(root: PathBuf) -> Self {
        Self::with(root, |request, path| Reply::file(path, request.range()))
    }

    /// Answers by `rule`, which is also given the file in `root` that the URL ends with.
    pub(crate) fn with(
        root: PathBuf,
        rule: impl Fn(&Request, &Path) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (log, rule) = (server.log.clone(), Arc::new(rule));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (root, log, rule) = (root.clone(), log.clone(), rule.clone());
                thread::spawn(move || serve(&stream, &root, &log, &*rule));
            }
        });
        server
    }

    /// The requests since the last call. Their numbers then start again.
    pub(crate) fn take(&self) -> Vec<Request> {
        mem::take(&mut self.log.lock().unwrap())
    }
}

fn serve(
    mut stream: &TcpStream,
    root: &Path,
    log: &Mutex<Vec<Request>>,
    rule: &Rule,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let target = first.split(' ').nth(1).unwrap().to_owned();
        let path = root.join(target.split('?').next().unwrap().rsplit('/').next().unwrap());
        let header =
            |line: String| line.split_once(": ").map(|it| (it.0.to_lowercase(), it.1.into()));
        let headers = lines.by_ref().map_while(header).collect();
        let reply = {
            let mut log = log.lock().unwrap();
            let request = Request { number: log.len(), target, headers, answered: 0 };
            let reply = rule(&request, &path);
            log.push(Request { answered: reply.body.len(), ..request });
            reply
        };
        let bytes = reply.to_bytes();
        match reply.stop.filter(|stop| stop.0 < bytes.len()) {
            None => stream.write_all(&bytes)?,
            Some((len, true)) => stream.write_all(&bytes[..len])?,
            Some((len, false)) => return stream.write_all(&bytes[..len]),
        }
    }
    Ok(())
}
