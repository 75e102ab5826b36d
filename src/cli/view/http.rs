//! A small HTTP server for the live view. It serves only this machine, and refuses requests that other sites make a
//! browser send.

use std::any::Any;
use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::device::locked;
use crate::diagnostic::{Context, Result};

const MAX_CONNECTIONS: usize = 64;
/// The limit on a request's headers. It is generous, as a browser also sends the cookies of every other server on
/// `localhost`.
const MAX_HEADER_BYTES: usize = 64 << 10;
const IO_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a page that has stopped reading may delay a broadcast.
const BROADCAST_TIMEOUT: Duration = Duration::from_millis(200);

/// The connections whose responses never end.
static EVENT_STREAMS: Mutex<Vec<Weak<TcpStream>>> = Mutex::new(Vec::new());

const EVENT_STREAM: &str = "text/event-stream";
const SECURITY_HEADERS: &str = "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'none'; script-src 'self'; connect-src 'self'; \
    style-src 'self' 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'\r\n";

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    query: &'a str,
}

impl Request<'_> {
    /// The value of a query parameter. Only brackets are decoded, as a variable's name has no other special characters.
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
    content_type: &'static str,
    body: Cow<'static, [u8]>,
    /// Dropped when the connection closes.
    guard: Option<Box<dyn Any>>,
}

impl Response {
    pub const EMPTY: Self =
        Self { status: "200 OK", content_type: "text/plain", body: Cow::Borrowed(b""), guard: None };

    pub fn new(content_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { content_type, body: body.into(), ..Self::EMPTY }
    }

    /// A response that never ends, and carries the messages of [`broadcast`].
    pub fn event_stream() -> Self {
        // Firefox reports a stream as open only once its body has begun, so it begins with an empty comment.
        Self::new(EVENT_STREAM, &b":\n\n"[..])
    }

    /// Keeps `guard` until the browser closes the connection, or the connection has been idle for [`IO_TIMEOUT`].
    pub fn holding(self, guard: impl Any) -> Self {
        Self { guard: Some(Box::new(guard)), ..self }
    }

    pub fn refusal(status: &'static str) -> Self {
        Self { status, body: status.as_bytes().into(), ..Self::EMPTY }
    }
}

/// Sends a message of one line to every event stream. It does not allocate, so a signal handler may call it.
pub fn broadcast(parts: &[&str]) {
    for stream in locked(&EVENT_STREAMS).iter().filter_map(Weak::upgrade) {
        let mut all = ["data: "].iter().chain(parts).chain(&["\n\n"]);
        let _ = all.try_for_each(|part| (&*stream).write_all(part.as_bytes()));
    }
}

/// Serves each connection on a thread of its own, so that a slow client holds up no other.
pub fn serve(
    listener: TcpListener,
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Result<()> {
    let answer = Arc::new(answer);
    let accept = move || {
        for stream in listener.incoming() {
            match stream {
                Ok(stream) if Arc::strong_count(&answer) <= MAX_CONNECTIONS => {
                    let answer = answer.clone();
                    let _ = std::thread::Builder::new().spawn(move || serve_connection(stream, &*answer));
                }
                _ => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    };
    std::thread::Builder::new().spawn(accept).map(drop).context(|| "cannot start the view".to_owned())
}

fn serve_connection(mut stream: TcpStream, answer: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(IO_TIMEOUT))?;
    stream.set_write_timeout(Some(IO_TIMEOUT))?;
    let (mut received, mut piece, mut _guard) = (Vec::new(), [0; 4096], None);
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let length = match head.parse(&received) {
            Ok(httparse::Status::Complete(length)) => length,
            Ok(httparse::Status::Partial) if received.len() < MAX_HEADER_BYTES => {
                match stream.read(&mut piece)? {
                    0 => return Ok(()),
                    count => {
                        received.extend(&piece[..count]);
                        continue;
                    }
                }
            }
            _ => return send(&stream, &Response::refusal("400 Bad Request"), true),
        };
        if let Some(status) = refusal_status(&head) {
            return send(&stream, &Response::refusal(status), true);
        }
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_last =
            head.version == Some(0) || values(&head, "connection").any(|it| it.eq_ignore_ascii_case("close"));
        let response = answer(&Request { method: head.method.unwrap_or_default(), path, query });
        if response.content_type == EVENT_STREAM {
            return serve_events(Arc::new(stream), &response);
        }
        send(&stream, &response, is_last)?;
        _guard = response.guard.or(_guard);
        if is_last {
            return Ok(());
        }
        received.drain(..length);
    }
}

/// Keeps an event stream open until the browser closes it.
fn serve_events(stream: Arc<TcpStream>, response: &Response) -> io::Result<()> {
    stream.set_read_timeout(None)?;
    stream.set_write_timeout(Some(BROADCAST_TIMEOUT))?;
    // The lock is held while the head is sent, so a page that has the head gets every later broadcast.
    let mut streams = locked(&EVENT_STREAMS);
    send(&stream, response, true)?;
    streams.retain(|other| other.strong_count() > 0);
    streams.push(Arc::downgrade(&stream));
    drop(streams);
    io::copy(&mut &*stream, &mut io::sink()).map(drop)
}

fn values<'a>(head: &'a httparse::Request, name: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let named = head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
    named.map(|header| String::from_utf8_lossy(header.value))
}

/// The error status for a request that must be refused. A `Host` that is not local means DNS rebinding. Any port is
/// accepted, as it may be a tunnel's.
fn refusal_status(head: &httparse::Request) -> Option<&'static str> {
    let is_port = |rest: &str| {
        rest.is_empty() || rest.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok())
    };
    let is_local = |host: &str| {
        ["127.0.0.1", "localhost", "[::1]"].iter().any(|name| host.strip_prefix(name).is_some_and(is_port))
    };
    let hosts: Vec<_> = values(head, "host").map(|host| host.to_ascii_lowercase()).collect();
    let [host] = &hosts[..] else { return Some("400 Bad Request") };
    let is_own = values(head, "origin").all(|origin| origin.eq_ignore_ascii_case(&format!("http://{host}")));
    // Another site may link to the page, but may not fetch anything else.
    let is_asked_by_page = values(head, "sec-fetch-site").all(|site| site == "same-origin" || site == "none");
    if !(is_local(host) && is_own && (is_asked_by_page || head.path == Some("/"))) {
        return Some("403 Forbidden");
    }
    let has_body = values(head, "content-length").any(|length| length != "0")
        || values(head, "transfer-encoding").count() > 0;
    has_body.then_some("413 Content Too Large")
}

fn send(mut stream: &TcpStream, response: &Response, is_last: bool) -> io::Result<()> {
    let Response { status, content_type, body, .. } = response;
    let is_endless = *content_type == EVENT_STREAM;
    let length = if is_endless { String::new() } else { format!("Content-Length: {}\r\n", body.len()) };
    let closing = if is_last { "Connection: close\r\n" } else { "" };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\n{length}{SECURITY_HEADERS}{closing}\r\n"
    );
    stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(body))
}
