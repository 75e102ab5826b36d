//! A stand-in for an SSH tunnel: one address that can lead to one command after another, and can be slow.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

pub struct Relay {
    pub address: String,
    /// The port of the view to which new connections lead. Without one they are closed.
    target: Arc<Mutex<Option<u16>>>,
}

impl Relay {
    /// `on_request` gets the bytes of each request, which is passed on only when it returns.
    pub fn new(on_request: impl Fn(&[u8]) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let relay =
            Self { address: format!("http://{}/", listener.local_addr().unwrap()), target: Arc::default() };
        let (target, on_request) = (relay.target.clone(), Arc::new(on_request));
        spawn(move || {
            for page in listener.incoming().flatten() {
                let port = *target.lock().unwrap();
                let Some(Ok(view)) = port.map(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port))) else {
                    continue;
                };
                let (requests, on_request) = (Arc::new((page, view)), on_request.clone());
                let replies = requests.clone();
                spawn(move || copy(&requests.0, &requests.1, &*on_request));
                spawn(move || copy(&replies.1, &replies.0, &|_| {}));
            }
        });
        relay
    }

    pub fn lead_to(&self, port: Option<u16>) {
        *self.target.lock().unwrap() = port;
    }
}

fn copy(mut from: &TcpStream, mut to: &TcpStream, on_bytes: &dyn Fn(&[u8])) {
    let mut bytes = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut bytes) {
        on_bytes(&bytes[..length]);
        if to.write_all(&bytes[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}
