//! `--view`: its server, and its page in a real browser.

mod relay;
mod states;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Browser, HAS_GPU, Model, Ongoing, Scratch};

/// A command with a view, and that view's port.
struct Viewed(Ongoing, u16);

impl Viewed {
    fn start(mut command: Command) -> Self {
        let mut ongoing = Ongoing::start(command.args(["--view", "--port", "0"]));
        let said = ongoing.until("the view is at http://127.0.0.1:");
        Self(ongoing, said.trim_end().trim_end_matches('/').rsplit(':').next().unwrap().parse().unwrap())
    }

    /// The status and the body.
    fn ask(&self, request: &str, headers: &str) -> (u16, Vec<u8>) {
        let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", self.1)).unwrap(), Vec::new());
        stream
            .write_all(format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").as_bytes())
            .unwrap();
        stream.read_to_end(&mut reply).unwrap();
        let body = reply.split_off(reply.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
        (String::from_utf8_lossy(&reply[9..12]).parse().unwrap(), body)
    }

    fn call(&self, request: &str) -> Vec<u8> {
        let (status, body) = self.ask(request, "Host: localhost");
        assert_eq!(status, 200, "{request}");
        body
    }

    /// The command takes this connection for an open page, and does not exit until it is dropped.
    fn keep_open(&self) -> TcpStream {
        let mut page = TcpStream::connect(("127.0.0.1", self.1)).unwrap();
        page.write_all(b"GET /presence HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        page.read_exact(&mut [0]).unwrap();
        page
    }

    fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        for _ in 0..6000 {
            let value = serde_json::from_slice(&self.call(&format!("GET {path}"))).unwrap();
            if holds(&value) {
                return value;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        panic!("{path} never came to hold");
    }

    /// The header and the numbers of a frame of at least that step.
    fn frame(&self, step: u64, query: &str) -> (Value, Vec<f32>) {
        let mut known = Value::Null;
        loop {
            let bytes = self.call(&format!("GET /agents?after={known}&{query}"));
            let Some((length, rest)) = bytes.split_first_chunk() else { continue };
            let (header, numbers) = rest.split_at(u32::from_le_bytes(*length) as usize);
            let header: Value = serde_json::from_slice(header).unwrap();
            if header["step"].as_u64() >= Some(step) {
                return (header, numbers.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect());
            }
            known = header["number"].clone();
        }
    }

    /// In a small window, as WebGL is drawn by the processor here.
    fn show_in(&self, browser: &mut Browser) {
        browser.resize(700, 540);
        browser.visit(&format!("http://127.0.0.1:{}/", self.1));
    }

    #[track_caller]
    fn assert_quiet(&self, browser: &mut Browser) {
        browser.evaluate("");
        assert!(browser.errors.is_empty(), "{:?}", browser.errors);
        let own = format!("http://127.0.0.1:{}/", self.1);
        assert!(browser.requests.iter().all(|address| address.starts_with(&own)), "{:?}", browser.requests);
        browser.visit("about:blank");
    }
}

/// Counts the canvas's pixels that lean to blue and to orange, and gives a checksum of all.
const PIXELS: &str = "const pixels = () => {
    const { width, height } = part('canvas'), paper = new OffscreenCanvas(width, height).getContext('2d');
    paper.drawImage(part('canvas'), 0, 0);
    const { data } = paper.getImageData(0, 0, width, height), found = { blue: 0, orange: 0, sum: 0 };
    for (let at = 0; at < data.length; at += 4) {
        found.blue += data[at + 2] > data[at] + 60;
        found.orange += data[at] > data[at + 2] + 60;
        found.sum = (found.sum * 31 + data[at] + data[at + 1]) % 1000003;
    }
    return found;
};
const drawn = (what) => until(() => part('canvas').dataset.drawn === what);";

fn flip() -> Model {
    Model::default().species("A", 0.0).reaction("in", "-> A", "1000").reaction("out", "A ->", "(times 1 A)")
}

#[test]
fn the_server_answers_its_own_page_alone() {
    let scratch = Scratch::with(flip().xml());
    let mut viewed =
        Viewed::start(scratch.quick_command("run model.xml --method ssa --end 1 --paused -o table.csv"));
    for (request, headers, status) in [
        ("GET /", "Host: 127.0.0.1:9", 200),
        ("GET /state", "Host: localhost:9000\r\nOrigin: http://localhost:9000", 200),
        ("GET /state", "Host: [::1]:9000", 200),
        ("GET /", "Host: localhost\r\nSec-Fetch-Site: cross-site", 200),
        ("GET /state", "Host: localhost\r\nSec-Fetch-Site: cross-site", 403),
        ("GET /", "Host: example.org", 403),
        ("GET /", "Host: localhost.example.org:9000", 403),
        ("GET /", "Accept: */*", 400),
        ("GET /", "Host: localhost\r\nHost: example.org", 400),
        ("POST /play", "Host: localhost:9000\r\nOrigin: http://example.org", 403),
        ("POST /play", "Host: localhost:9000\r\nOrigin: http://localhost:9001", 403),
        ("POST /play", "Host: localhost:9000\r\nOrigin: null", 403),
        ("GET /play", "Host: localhost", 404),
        ("GET /model.xml", "Host: localhost", 404),
        ("GET /../model.xml", "Host: localhost", 404),
        ("no request at all", "Host: localhost", 400),
    ] {
        assert_eq!(viewed.ask(request, headers).0, status, "{request} {headers}");
    }
    if let Ok(sockets) = std::fs::read_to_string("/proc/net/tcp") {
        assert!(
            sockets.contains(&format!(" 0100007F:{:04X} 00000000:0000 0A", viewed.1)),
            "it listens on loopback"
        );
    }
    scratch
        .run(&format!("run model.xml --view --port {}", viewed.1))
        .fails(1, &["cannot listen on port", "--port 0"]);
    assert_eq!(viewed.until("/state", |state| state["phase"] == "running")["isPaused"], true);
    assert!(!scratch.path("table.csv").exists());
    viewed.call("POST /play");
    // With no page open, it ends by itself.
    assert_eq!(viewed.0.finish(), Some(0));
    assert!(scratch.read("table.csv").starts_with("time,A\n0,0\n"));
}

#[test]
#[ignore = "slow"]
fn plots_grow_while_a_run_goes_on_and_the_table_is_the_same() {
    let scratch = Scratch::with(flip().xml());
    for example in ["two-valleys", "life width=4"] {
        scratch.run(&format!("example {example}")).ok();
    }
    scratch.write(
        "loop.pli",
        "@model<membrane_division>\ndef main() { @mu = []'1; @ms(1) = a; [a --> a, b]'1; }",
    );
    scratch.write(
        "loop.json",
        r#"{"neurons": [{"id": "n", "type": "regular", "content": 1, "rules": ["a\\to a;0"]},
            {"id": "m", "type": "regular", "content": 1, "rules": ["a\\to a;0"]}],
            "synapses": [{"from": "n", "to": "m"}, {"from": "m", "to": "n"}]}"#,
    );
    // None of these would end within the hour.
    for job in [
        "model.xml --method ssa --end 1e8 --steps 1000000",
        "model.xml --method ssa --end 0.5 --runs 100000000",
        "two-valleys.pli --steps 1000000000 --every 700 --runs 2 --select Hare{*}",
        "loop.pli --steps 1000000000000 --every 10000",
        "loop.json --steps 2000000000 --every 100000 --runs 64",
        "life/XMLModelFile.xml --steps 100000000000 --every 100",
    ] {
        let command = format!("run {job} --device cpu --threads 1 -o table.csv");
        let mut viewed = Viewed::start(if job.starts_with("life") {
            scratch.command(&command)
        } else {
            scratch.quick_command(&command)
        });
        let first = viewed.until("/figures", |reply| reply["figures"][0].is_object())["figures"].take();
        viewed.until("/figures", |reply| reply["figures"] != first);
        if job.ends_with("--runs 100000000") {
            assert!(first[0]["omissions"].to_string().contains("These are the first "), "{}", first[0]);
            let mean = first[0]["panels"][0]["series"][0]["curves"][0]["y"][100].as_f64().unwrap();
            assert!((mean - 1000.0 * (1.0 - (-0.5f64).exp())).abs() < 20.0, "{mean}");
        }
        assert_eq!(viewed.until("/state", |_| true)["phase"], "running", "{job}");
        assert_eq!(viewed.0.interrupt(), Some(130), "{job}");
    }
    let devices = ["cpu", "gpu"].into_iter().take(1 + usize::from(*HAS_GPU));
    let jobs = [
        "model.xml --method ssa --end 500 --steps 5000",
        "model.xml --method ssa --end 0.5 --runs 3000",
        "two-valleys.pli --steps 7000 --every 70 --runs 2 --select Hare{*}",
        "loop.json --steps 100000 --every 1000 --runs 64",
    ];
    for (device, job) in devices.flat_map(|device| jobs.map(|job| (device, job))) {
        let command = format!("run {job} --seed 1 --device {device}");
        let mut viewed = Viewed::start(scratch.quick_command(&format!("{command} -o table.csv")));
        viewed.0.until("the view stays");
        assert!(scratch.read("table.csv") == scratch.quick(&command).ok().stdout, "{command}");
    }
}

#[test]
fn frames_hold_the_agents_of_their_step_on_either_device() {
    let scratch = Scratch::new();
    scratch.run("example boids agents=500").ok();
    let run = "run boids/XMLModelFile.xml --seed 1 --paused --snapshots steps --snapshot-format csv --steps 2 -o table.csv";
    for command in [scratch.command(&format!("{run} --device cpu")), scratch.gpu_command(run)] {
        let mut viewed = Viewed::start(command);
        let (header, _) = viewed.frame(0, "");
        assert_eq!((&header["step"], &header["axes"]), (&json!(0), &json!(["x", "y", "z"])));
        viewed.call("POST /step");
        let (header, numbers) = viewed.frame(1, "z=vz&colour=id");
        assert_eq!((&header["step"], &header["groups"][0]["count"]), (&json!(1), &json!(500)));
        let name = scratch.files("steps").into_iter().find(|name| name.starts_with('1')).unwrap();
        let snapshot = scratch.read(&format!("steps/{name}"));
        let mut rows = snapshot
            .lines()
            .map(|line| line.split(',').collect::<Vec<_>>())
            .skip_while(|row| !row.contains(&"vz"));
        let names = rows.next().unwrap();
        let places = ["x", "y", "vz", "id"].map(|name| names.iter().position(|&own| own == name).unwrap());
        let truth: Vec<f32> =
            rows.flat_map(|row| places.map(|place| row[place].parse::<f32>().unwrap())).collect();
        assert_eq!(numbers, truth);
        viewed.call("POST /play");
        viewed.0.until("the view stays");
        std::fs::remove_dir_all(scratch.path("steps")).unwrap();
    }
}

#[test]
fn a_viewer_that_stops_reading_holds_nothing_up() {
    let scratch = Scratch::new();
    scratch.run("example life width=256").ok();
    let mut viewed = Viewed::start(
        scratch.command("run life/XMLModelFile.xml --steps 3 --paused --device cpu -o table.csv"),
    );
    viewed.until("/state", |state| state["phase"] == "running");
    let page = viewed.keep_open();
    // Fifty frames of a megabyte fit no socket's buffer.
    let mut stalled = TcpStream::connect(("127.0.0.1", viewed.1)).unwrap();
    stalled.write_all(&b"GET /agents HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(50)).unwrap();
    viewed.call("POST /play");
    viewed.0.until("3 steps in");
    assert_eq!(viewed.frame(3, "").1.len(), 4 << 16);
    drop((page, stalled));
    assert_eq!(viewed.0.finish(), Some(0));
}

#[test]
fn the_page_draws_agents_and_its_controls_work() {
    let Some(mut browser) = Browser::open() else { return };
    let scratch = Scratch::new();
    scratch.run("example life width=32").ok();
    let run = "run life/XMLModelFile.xml --steps 30 --seed 1 --paused --select sum(cell.alive) --device cpu -o table.csv";
    let mut viewed = Viewed::start(scratch.command(run));
    viewed.show_in(&mut browser);
    let mut page = |body: &str| browser.evaluate(&format!("{PIXELS} {body}"));
    let start = page(
        "await drawn('0 alive'); return [pixels(), part('status').textContent, part('census').textContent]",
    );
    assert_eq!((&start[1], &start[2]), (&json!("Paused"), &json!("Step 0, 1,024 agents")));
    let stepped = page("part('step').click(); await drawn('1 alive'); return pixels()");
    let end = page(
        "part('play').click(); await drawn('30 alive');
        await until(() => part('status').textContent === 'Finished' && document.querySelector('.figure .js-line'));
        return pixels()",
    );
    // The blue area is in step with the living cells.
    let table = scratch.read("table.csv");
    let alive = crate::support::Table::parse(&table).column("sum(cell.alive)");
    let area = |pixels: &Value, step: usize| pixels["blue"].as_f64().unwrap() / alive[step];
    for share in [area(&stepped, 1), area(&end, 30)] {
        assert!(share > 4.0 && (share / area(&start[0], 0) - 1.0).abs() < 0.05, "{share} {start}");
    }
    let written = std::fs::metadata(scratch.path("table.csv")).unwrap().modified().unwrap();
    let again = page("part('again').click(); await drawn('0 alive'); return pixels()");
    assert_eq!(again, start[0]);
    page("await until(() => !part('step').disabled); part('play').click(); await drawn('30 alive')");
    browser.screenshot("view-life");
    viewed.assert_quiet(&mut browser);
    assert_eq!(viewed.0.interrupt(), Some(0));
    assert_eq!(std::fs::metadata(scratch.path("table.csv")).unwrap().modified().unwrap(), written);

    scratch.run("example boids agents=500").ok();
    let viewed =
        Viewed::start(scratch.command("run boids/XMLModelFile.xml --paused --device cpu -o table.csv"));
    viewed.show_in(&mut browser);
    let look = |browser: &mut Browser, before: &Value| {
        browser.evaluate(&format!(
            "{PIXELS} await drawn('0 vx'); await until(() => pixels().sum !== {}); return pixels()",
            before["sum"]
        ))
    };
    let first = look(&mut browser, &Value::Null);
    assert!(first["blue"].as_u64() > Some(1000) && first["orange"].as_u64() > Some(50), "{first}");
    assert_eq!(browser.evaluate("return part('census').textContent"), "Step 0, 500 agents");
    let (x, y) = browser.centre("#canvas");
    browser.drag((x, y), (x + 40, y));
    let turned = look(&mut browser, &first);
    browser.scroll((x, y), 400);
    let far = look(&mut browser, &turned);
    assert!(far["blue"].as_u64().unwrap() * 2 < turned["blue"].as_u64().unwrap(), "{far} {turned}");
    let recoloured = browser.evaluate(&format!(
        "{PIXELS} part('colour').value = '-type'; part('colour').onchange(); await drawn('0 -type');
        return [pixels().orange, part('key').textContent]"
    ));
    assert_eq!(recoloured, json!([0, "boid"]));
    viewed.assert_quiet(&mut browser);
}

#[test]
fn the_key_the_agents_the_plot_and_a_saved_picture_give_a_name_one_colour() {
    let Some(mut browser) = Browser::open() else { return };
    let scratch = crate::agents::tissue::tissue();
    let run =
        "run model.xml --steps 3 --paused --select LAST,mature=0,stem --device cpu -o table.csv --radius 2";
    let viewed = Viewed::start(
        scratch.command(&format!("{run} --length-unit µm --axes x,y --grid-extent -5:40,-5:15")),
    );
    viewed.show_in(&mut browser);
    let mut page = |body: &str| browser.evaluate(&format!("{PIXELS} {body}"));
    let start = page("await drawn('0 type'); return [pixels(), part('key').textContent]");
    assert!(start[0]["blue"].as_u64() > Some(500) && start[0]["orange"] == 0, "{start}");
    assert_eq!(start[1], "typeSTEM5oxygen03");
    let end = page(
        "part('play').click(); await drawn('3 type');
        await until(() => document.querySelector('.legend input'));
        const digits = (colour) => colour.match(/\\d+/g).slice(0, 3).map(Number);
        const key = [...part('key').querySelectorAll('i:not(.ramp)')].map((swatch) => [swatch.parentNode.textContent, digits(swatch.style.backgroundColor)]);
        const legend = [...document.querySelectorAll('.legend input')].map((box) => [box.parentNode.textContent, digits(box.style.getPropertyValue('--colour'))]);
        let saved;
        HTMLAnchorElement.prototype.click = function () { saved = this.href; };
        part('save').click();
        return [pixels(), Object.fromEntries([...key, ...legend]), saved]",
    );
    let (colours, blue, orange) = (&end[1], json!([0, 114, 178]), json!([213, 94, 0]));
    assert_eq!(
        [&colours["STEM"], &colours["stem"], &colours["MATURE"], &colours["mature"]],
        [&blue, &blue, &orange, &orange]
    );
    assert!(
        colours["LAST"].is_array() && ![&blue, &orange, &colours["5"]].contains(&&colours["LAST"]),
        "{colours}"
    );
    assert!(end[0]["orange"].as_u64() > Some(500), "{}", end[0]);
    // No stem cell is left, so their colour in the saved picture is the key's.
    let saved = BASE64_STANDARD.decode(end[2].as_str().unwrap().split_once(',').unwrap().1).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(&saved)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    assert!(bytes.chunks(4).filter(|pixel| pixel[..3] == [0, 114, 178]).count() > 50);
    browser.screenshot("view-tissue");
    viewed.assert_quiet(&mut browser);
}

#[test]
fn the_page_follows_watch_through_errors_and_shows_markup_as_text() {
    let Some(mut browser) = Browser::open() else { return };
    let (scratch, name) = (Scratch::new(), "<i>m.json");
    let system = |spikes: &str| {
        let neuron = |id: &str| {
            format!(
                r#"{{"id": "{id}", "type": "regular", "content": {spikes}, "rules": ["a^{{+}}/a\\to a;0"]}}"#
            )
        };
        scratch.write(
            name,
            format!(r#"{{"neurons": [{}, {}], "synapses": []}}"#, neuron("<img src=x>"), neuron("<b>n</b>")),
        );
    };
    system("5");
    let viewed = Viewed::start(scratch.quick_command(&format!("watch {name} --device cpu -o table.csv")));
    viewed.show_in(&mut browser);
    let mut shows = |status: &str, text: &str| {
        browser.evaluate(&format!(
            "await until(() => part('status').textContent === '{status}' && document.body.textContent.includes('{text}'));
            return document.querySelectorAll('body img, body b, h1 i, pre *').length"
        ))
    };
    assert_eq!(shows("Finished", "<img src=x>"), 0);
    assert_eq!(shows("Finished", name), 0);
    system("\"<b>many</b>\"");
    assert_eq!(shows("Failed", "<b>many</b>"), 0);
    system("9");
    assert_eq!(shows("Finished", "9 steps"), 0);
    browser.screenshot("view-watch");
    viewed.assert_quiet(&mut browser);
}

#[test]
fn the_view_of_watch_outlives_a_crash() {
    let scratch = Scratch::new();
    scratch.run("example life width=4").ok();
    let options = "--steps 2 --device cpu -o table.csv --report page.html --plot plot.svg";
    let mut viewed = Viewed::start(scratch.command(&format!("watch life/XMLModelFile.xml {options}")));
    viewed.0.until("done in");
    let first = viewed.frame(2, "");
    for picture in ["page.html", "plot.svg"] {
        std::fs::remove_file(scratch.path(picture)).unwrap();
    }
    scratch.edit("life/functions.c", "living = 0", "living = *(volatile int*)16");
    viewed.0.until("the run ended its process");
    // The new worker takes over the view a moment after the terminal has said so.
    let state = viewed.until("/state", |state| state["phase"] == "failed");
    assert!(state["error"].as_str().unwrap().contains("crashed: it used a stray pointer"), "{state}");
    scratch.edit("life/functions.c", "living = *(volatile int*)16", "living = 0");
    viewed.0.until("done in");
    assert!(scratch.read("page.html").contains("living = 0") && scratch.read("plot.svg").contains("<svg"));
    viewed.call("POST /again");
    viewed.0.until("done in");
    let last = viewed.frame(2, "");
    assert!(last.1 == first.1 && last.0["run"] != first.0["run"]);
}

#[test]
#[ignore = "slow"]
fn the_page_follows_a_hundred_thousand_agents() {
    let Some(mut browser) = Browser::open() else { return };
    let scratch = Scratch::new();
    scratch.run("example boids agents=100000").ok();
    let viewed = Viewed::start(scratch.command("run boids/XMLModelFile.xml --steps 5 --paused -o table.csv"));
    viewed.show_in(&mut browser);
    let shown = browser.evaluate(&format!(
        "{PIXELS} await drawn('0 vx'); part('play').click(); await drawn('5 vx');
        return [part('census').textContent, pixels().blue > 3000]"
    ));
    assert_eq!(shown, json!(["Step 5, 100,000 agents", true]));
    browser.screenshot("view-boids");
    viewed.assert_quiet(&mut browser);
}
