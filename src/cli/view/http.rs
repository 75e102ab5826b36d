//! A server for one page on this machine, which turns away what other sites have a browser send.

use std::any::Any;
use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use crate::diagnostic::{Context, Result};

const MOST_CONNECTIONS: usize = 64;
/// A browser sends the cookies of every other server on `localhost` too.
const HEAD_BYTES: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(60);

const GUARDS: &str = "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'none'; script-src 'self'; connect-src 'self'; \
    style-src 'self' 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'\r\n";

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    query: &'a str,
}

impl Request<'_> {
    /// Brackets are all that a variable's name needs escaped.
    pub fn text(&self, key: &str) -> Option<String> {
        let value = self.query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))?;
        Some(value.replace("%5B", "[").replace("%5D", "]"))
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.text(key)?.parse().ok()
    }
}

pub struct Response {
    status: &'static str,
    kind: &'static str,
    body: Cow<'static, [u8]>,
    /// With one, the response never ends, and this is dropped when the browser lets go of it.
    token: Option<Box<dyn Any>>,
}

impl Response {
    pub const EMPTY: Self =
        Self { status: "200 OK", kind: "text/plain", body: Cow::Borrowed(b""), token: None };

    pub fn new(kind: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { kind, body: body.into(), ..Self::EMPTY }
    }

    pub fn endless(token: impl Any) -> Self {
        Self { kind: "text/event-stream", token: Some(Box::new(token)), ..Self::EMPTY }
    }

    pub fn refusal(status: &'static str) -> Self {
        Self { status, body: status.as_bytes().into(), ..Self::EMPTY }
    }
}

/// Each connection has a thread, so one that is slow holds up nothing else.
pub fn serve(
    listener: TcpListener,
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Result<()> {
    let answer = Arc::new(answer);
    let accept = move || {
        for stream in listener.incoming() {
            match stream {
                Ok(stream) if Arc::strong_count(&answer) <= MOST_CONNECTIONS => {
                    let answer = answer.clone();
                    let _ = std::thread::Builder::new().spawn(move || converse(stream, &*answer));
                }
                _ => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    };
    std::thread::Builder::new().spawn(accept).map(drop).context(|| "cannot start the view".to_owned())
}

fn converse(mut stream: TcpStream, answer: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (mut received, mut piece) = (Vec::new(), [0; 4096]);
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let length = match head.parse(&received) {
            Ok(httparse::Status::Complete(length)) => length,
            Ok(httparse::Status::Partial) if received.len() < HEAD_BYTES => match stream.read(&mut piece)? {
                0 => return Ok(()),
                count => {
                    received.extend(&piece[..count]);
                    continue;
                }
            },
            _ => return send(&mut stream, &Response::refusal("400 Bad Request"), true),
        };
        if let Some(status) = objection(&head) {
            return send(&mut stream, &Response::refusal(status), true);
        }
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_last =
            head.version == Some(0) || values(&head, "connection").any(|it| it.eq_ignore_ascii_case("close"));
        send(
            &mut stream,
            &answer(&Request { method: head.method.unwrap_or_default(), path, query }),
            is_last,
        )?;
        if is_last {
            return Ok(());
        }
        received.drain(..length);
    }
}

fn values<'a>(head: &'a httparse::Request, name: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let named = head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
    named.map(|header| String::from_utf8_lossy(header.value))
}

/// Any other host is a name that somebody has pointed at this machine. The port may be a tunnel's.
fn objection(head: &httparse::Request) -> Option<&'static str> {
    let is_port = |rest: &str| {
        rest.is_empty() || rest.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok())
    };
    let is_local = |host: &str| {
        ["127.0.0.1", "localhost", "[::1]"].iter().any(|name| host.strip_prefix(name).is_some_and(is_port))
    };
    let hosts: Vec<_> = values(head, "host").map(|host| host.to_ascii_lowercase()).collect();
    let [host] = &hosts[..] else { return Some("400 Bad Request") };
    let is_own = values(head, "origin").all(|origin| origin.eq_ignore_ascii_case(&format!("http://{host}")));
    // A link from elsewhere may lead to the page, but no other site may use its parts.
    let is_asked_by_page = values(head, "sec-fetch-site").all(|site| site == "same-origin" || site == "none");
    if !(is_local(host) && is_own && (is_asked_by_page || head.path == Some("/"))) {
        return Some("403 Forbidden");
    }
    let has_body = values(head, "content-length").any(|length| length != "0")
        || values(head, "transfer-encoding").count() > 0;
    has_body.then_some("413 Content Too Large")
}

fn send(stream: &mut TcpStream, response: &Response, is_last: bool) -> io::Result<()> {
    let Response { status, kind, body, token } = response;
    let length = if token.is_some() { String::new() } else { format!("Content-Length: {}\r\n", body.len()) };
    let closing = if is_last || token.is_some() { "Connection: close\r\n" } else { "" };
    let head = format!("HTTP/1.1 {status}\r\nContent-Type: {kind}\r\n{length}{GUARDS}{closing}\r\n");
    stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(body))?;
    if token.is_some() {
        stream.set_read_timeout(None)?;
        io::copy(stream, &mut io::sink())?;
    }
    Ok(())
}
