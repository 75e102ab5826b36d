//! The routes of the live view. No response is read from the disk.

use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use super::edits;
use super::http::{Request, Response};
use super::state::{OpenRequest, Phase, SharedState, View};
use crate::report::page::{BASE_STYLE, FIGURE_STYLE, PLOTLY_JS, bundle, figure_script};

macro_rules! view_file {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/view/", $name))
    };
}

const SCRIPT: &str = "text/javascript; charset=utf-8";
/// The longest that a request waits for a change (long polling).
const IDLE_POLL_TIMEOUT: Duration = Duration::from_secs(1);
/// The same limit while the simulation runs, so that the progress bar moves.
const RUNNING_POLL_TIMEOUT: Duration = Duration::from_millis(150);

pub fn answer(view: &Arc<View>, request: &Request) -> Response {
    let open_request = OpenRequest::to(view);
    let control = |change: &dyn Fn(&mut SharedState)| {
        view.change(change);
        Response::EMPTY
    };
    match (request.method, request.path) {
        ("GET", "/") => Response::new("text/html; charset=utf-8", view_file!("page.html").as_bytes())
            .holding(view.lock().begin_loading()),
        ("GET", "/page.css") => Response::new(
            "text/css; charset=utf-8",
            [BASE_STYLE, FIGURE_STYLE, view_file!("page.css")].concat().into_bytes(),
        ),
        ("GET", "/plotly.js") => Response::new(SCRIPT, PLOTLY_JS.as_bytes()),
        ("GET", "/page.js") => {
            let modules = [
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/report/web/controls.js")),
                view_file!("camera.js"),
                view_file!("painter.js"),
                view_file!("key.js"),
                view_file!("lettering.js"),
                view_file!("stage.js"),
                view_file!("connection.js"),
                view_file!("results.js"),
                view_file!("page.js"),
            ];
            Response::new(SCRIPT, (figure_script() + &bundle(&modules)).into_bytes())
        }
        ("GET", "/presence") => {
            view.lock().end_loading();
            Response::event_stream().holding(open_request)
        }
        ("GET", "/state") => state(view, request.number("after")),
        // The page has not yet learnt that another command serves this address.
        _ if request.number("session").is_some_and(|session| session != view.session) => {
            Response::refusal("410 Gone")
        }
        ("GET", "/agents") => agents(view, request),
        ("GET", "/figures") => figures(view),
        ("POST", "/pause") => control(&|shared| shared.is_paused = true),
        ("POST", "/play") => control(&|shared| (shared.is_paused, shared.steps_requested) = (false, 0)),
        ("POST", "/step") => {
            control(&|shared| (shared.is_paused, shared.steps_requested) = (true, shared.steps_requested + 1))
        }
        ("POST", "/pace") => {
            control(&|shared| shared.steps_per_second = request.number("steps").unwrap_or(0))
        }
        ("POST", "/again") => {
            let response = control(&|shared| {
                shared.wants_again = shared.is_over();
                shared.is_paused |= shared.is_over() && view.starts_paused;
            });
            (view.on_again)();
            response
        }
        _ => Response::refusal("404 Not Found"),
    }
}

fn as_json(json: serde_json::Result<Vec<u8>>) -> Response {
    let failed = |_| Response::refusal("500 Internal Server Error");
    json.map_or_else(failed, |json| Response::new("application/json", json))
}

fn wait_while(
    view: &View,
    timeout: Duration,
    is_stale: impl Fn(&SharedState) -> bool,
) -> MutexGuard<'_, SharedState> {
    let (started, mut shared) = (Instant::now(), view.lock());
    while let Some(rest) = timeout.checked_sub(started.elapsed()).filter(|_| is_stale(&shared)) {
        shared = view.wait(shared, rest);
    }
    shared
}

/// Responds with the view's state once its revision differs from `known`, or else after a timeout.
fn state(view: &View, known: Option<u64>) -> Response {
    let timeout = if view.lock().phase == Phase::Running { RUNNING_POLL_TIMEOUT } else { IDLE_POLL_TIMEOUT };
    let shared = wait_while(view, timeout, |shared| Some(shared.revision) == known);
    let is_over = shared.is_over();
    let mut state = view.describe(shared);
    if is_over {
        state["editedSinceRun"] = edits::since_run().into();
    }
    as_json(serde_json::to_vec(&state))
}

/// Responds with a frame that the page does not have yet, or with an empty body after a timeout.
fn agents(view: &View, request: &Request) -> Response {
    let known = request.number("after");
    let is_stale = |shared: &SharedState| shared.frame().is_none_or(|frame| Some(frame.number) == known);
    view.lock().wants_frame = true;
    let shared = wait_while(view, IDLE_POLL_TIMEOUT, is_stale);
    let frame = shared.frame().cloned().filter(|_| !is_stale(&shared));
    drop(shared);
    frame.map_or(Response::EMPTY, |frame| {
        Response::new("application/octet-stream", frame.encode(|role| request.text(role)))
    })
}

fn figures(view: &View) -> Response {
    let results = view.lock().results.clone();
    as_json(results.unwrap_or_default().figures())
}
