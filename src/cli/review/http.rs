//! As much of HTTP as one page on this machine needs: one request to a connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Of a request. The longest lists the indices of a group's cases.
const MOST_BYTES: u64 = 1 << 20;
const MOST_HEADERS: usize = 100;
const PATIENCE: Duration = Duration::from_secs(10);
/// No other page may frame this one, embed what is served, or learn its address.
const HEADERS: &str = "Connection: close\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: same-origin\r\nCross-Origin-Resource-Policy: same-origin\r\nContent-Security-Policy: \
    default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; \
    connect-src 'self'; frame-ancestors 'none'\r\n";

pub struct Request {
    pub method: String,
    pub path: String,
    pub host: Option<String>,
    pub origin: Option<String>,
    pub body: Vec<u8>,
}

pub struct Response {
    status: &'static str,
    /// The one that says what it is.
    header: String,
    body: String,
}

impl Response {
    pub fn of(media_type: &str, body: String) -> Self {
        Self { status: "200 OK", header: format!("Content-Type: {media_type}; charset=utf-8"), body }
    }

    pub fn refusal(status: &'static str, reason: impl ToString) -> Self {
        Self { status, ..Self::of("text/plain", reason.to_string()) }
    }

    pub fn redirect(path: &str) -> Self {
        Self { status: "303 See Other", header: format!("Location: {path}"), body: String::new() }
    }

    pub fn send(self, mut stream: TcpStream) -> io::Result<()> {
        let Self { status, header, body } = self;
        stream.set_write_timeout(Some(PATIENCE))?;
        let length = body.len();
        stream.write_all(
            format!("HTTP/1.1 {status}\r\n{header}\r\nContent-Length: {length}\r\n{HEADERS}\r\n{body}").as_bytes(),
        )
    }
}

/// Each connection is read on a thread of its own, since browsers open some that they never use.
pub fn requests(listener: TcpListener) -> Receiver<(Request, TcpStream)> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let sender = sender.clone();
            _ = std::thread::Builder::new()
                .spawn(move || read(&stream).map(|request| _ = sender.send((request, stream))));
        }
    });
    receiver
}

/// `None` for whatever is no whole request.
fn read(stream: &TcpStream) -> Option<Request> {
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    let mut reader = BufReader::new(stream.take(MOST_BYTES));
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        reader.read_until(b'\n', &mut head).ok().filter(|&length| length > 0)?;
    }
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).ok()?;
    let header = |name: &str| {
        let found = parsed.headers.iter().filter(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value).into_owned()).reduce(|all, next| all + ", " + &next)
    };
    let length = header("content-length").map_or(Ok(0), |length| length.parse()).ok()?;
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body).ok().filter(|&read| read as u64 == length)?;
    Some(Request {
        method: parsed.method?.into(),
        path: parsed.path?.into(),
        host: header("host"),
        origin: header("origin"),
        body,
    })
}
