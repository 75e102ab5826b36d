//! What the page says of a run as it finishes, fails, is stopped or is replaced, and which controls then work.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::Viewed;
use super::relay::Relay;
use crate::support::{Browser, Model, Scratch};

const HELPERS: &str = "const text = (id) => (part(id).checkVisibility() ? part(id).textContent : '');
    const curve = (id = 'courses') =>
        part(`figure-${id}`)?.querySelector('.plot').data?.flatMap(({ y }) => y).filter(Number.isFinite);
    const live = () => [...document.querySelectorAll('header :enabled:not(option), #stage select:enabled')]
        .filter((control) => control.checkVisibility()).map(({ id }) => id).join(' ');";

/// Waits for a status and a notice that matches a pattern in full, and gives the value of `wanted`.
#[track_caller]
fn when(browser: &mut Browser, status: &str, notice: &str, wanted: &str) -> Value {
    browser.evaluate(&format!(
        "{HELPERS} await until(() => text('status') === '{status}' && /^{notice}$/.test(text('notice')));
        await until(() => {wanted}); return {wanted}"
    ))
}

/// `A` settles near `k`. A `k` that is not whole makes the rate negative, which fails the run.
fn filling() -> Scratch {
    let model = Model::default().species("A", 0.0).parameter("k", 1.0).reaction("in", "-> A", "(minus k A)");
    Scratch::with(model.xml())
}

/// The command, which stays for as long as the connection does.
fn start(scratch: &Scratch, options: &str) -> (Viewed, std::net::TcpStream) {
    let run = "run model.xml --method ssa --layout scalar --threads 1 --end 100 --steps 20 -o table.csv";
    let viewed = Viewed::start(scratch.quick_command(&format!("{run} {options}")));
    let page = viewed.keep_open();
    (viewed, page)
}

fn follow_runs_and_commands(browser: &mut Browser) {
    let (scratch, relay) = (filling(), Relay::new(|_| {}));
    scratch.write("sets.csv", "k\n30\n");
    let (mut viewed, _page) = start(&scratch, "--params sets.csv");
    relay.lead_to(Some(viewed.1));
    browser.resize(900, 600);
    browser.visit(&relay.address);
    assert_eq!(when(browser, "Finished", "", "curve()?.at(-1)"), 30);
    assert_eq!(when(browser, "Finished", "", "live()"), "again");
    browser.screenshots("view-finished");
    let table = scratch.read("table.csv");

    // A run that fails on its way, and one that cannot start, leave the last good plot.
    scratch.write("sets.csv", "k\n5.5\n");
    when(browser, "Finished", "“Run again” will use the edited sets.csv.", "true");
    browser.click("#again");
    let kept = "The results below are from the last good run. The latest run uses the edited";
    when(
        browser,
        "Failed",
        &format!("{kept} sets.csv, and writes no files."),
        "/negative/.test(text('error'))",
    );
    assert_eq!(when(browser, "Failed", ".*", "curve().at(-1)"), 30);
    browser.screenshots("view-failed");
    scratch.edit("model.xml", "<ci>k</ci>", "<ci>typo</ci>");
    // The button has its focus back.
    browser.press('\n');
    when(browser, "Failed", &format!("{kept} model.xml and sets.csv, .*"), "/`typo`/.test(text('error'))");
    browser.visit(&relay.address);
    assert_eq!(when(browser, "Failed", &format!("{kept} .*"), "curve()?.at(-1)"), 30);
    scratch.edit("model.xml", "<ci>typo</ci>", "<ci>k</ci>");
    scratch.write("sets.csv", "k\n40\n");
    browser.click("#again");
    when(browser, "Finished", "The latest run uses the edited .*", "curve().at(-1) === 40 && !text('error')");
    assert_eq!(scratch.read("table.csv"), table);

    relay.lead_to(None);
    assert_eq!(viewed.0.interrupt(), Some(0));
    when(browser, "Finished", "The program has exited.*", "!live() && curve().at(-1) === 40");
    browser.screenshots("view-exited");

    // The next command at this address has no results, so the page has none.
    scratch.write("broken.xml", scratch.read("model.xml").replace("<ci>k</ci>", "<ci>typo</ci>"));
    let mut broken = Viewed::start(scratch.command("run broken.xml"));
    let _page = broken.keep_open();
    relay.lead_to(Some(broken.1));
    let shown = when(browser, "Failed", "", "[text('title'), /`typo`/.test(text('error')), text('figures')]");
    assert_eq!(shown, json!(["broken.xml", true, ""]));
    browser.screenshots("view-broken");
    relay.lead_to(None);
    assert_eq!(broken.0.interrupt(), Some(130));

    let sweep = "--sweep k=20001:120000:100000 --paused";
    let (mut viewed, _page) = start(&scratch, sweep);
    relay.lead_to(Some(viewed.1));
    assert_eq!(when(browser, "Paused", "", "!text('error') && live()"), "play");
    browser.screenshots("view-paused");
    browser.press(' ');
    when(browser, "Running", "", "curve('sweep')");
    relay.lead_to(None);
    assert_eq!(viewed.0.interrupt(), Some(130));
    let note = when(
        browser,
        "Stopped",
        "The program has exited. The results below are incomplete.",
        "!live() && !part('progress').checkVisibility() && text('figure-sweep')",
    );
    let sets = when(browser, "Stopped", ".*", "curve('sweep').length");
    // A set gets its point in the figure when the rows of the next set begin.
    let is_marked = |finished| {
        let mark =
            format!("The sweep is not complete: {finished} of its 100000 parameter sets have finished.");
        note.as_str().unwrap().contains(&mark)
    };
    assert!((1..=sets.as_u64().unwrap() + 1).any(is_marked), "{sets} {note}");
    browser.screenshots("view-stopped");

    let scratch = filling();
    let (viewed, _page) = start(&scratch, sweep);
    relay.lead_to(Some(viewed.1));
    when(browser, "Paused", "", "!text('figures')");
    relay.lead_to(None);
    drop(viewed);
    when(browser, "Disconnected", "The program does not answer.*", "!live()");
    browser.screenshots("view-killed");
    browser.visit("about:blank");
}

fn load_over_a_slow_link(browser: &mut Browser) {
    let scratch = filling();
    let (mut viewed, page) = start(&scratch, "--sweep k=10:20:2");
    viewed.0.until("the view stays");
    // Each script takes longer than the 4 s for which a command waits without a page.
    let page = Mutex::new(Some(page));
    let relay = Relay::new(move |request| {
        if request.starts_with(b"GET /page.js") || request.starts_with(b"GET /plotly.js") {
            page.lock().unwrap().take();
            std::thread::sleep(Duration::from_secs(5));
        }
    });
    relay.lead_to(Some(viewed.1));
    browser.visit(&relay.address);
    when(browser, "Finished", "", "document.querySelector('.figure .js-line') && live() === 'again'");
    assert!(!browser.evaluate("return part('figures').textContent").to_string().contains("not complete"));
    assert!(browser.errors.is_empty(), "{:?}", browser.errors);
    browser.visit("about:blank");
    relay.lead_to(None);
    assert_eq!(viewed.0.finish(), Some(0));
}

fn step_through_a_sweep_of_agents(browser: &mut Browser) {
    let scratch = crate::agents::tissue::tissue();
    let run = "run model.xml --steps 3 --sweep RISE=0.5:2:2 --runs 2 --paused --device cpu -o table.csv";
    let viewed = Viewed::start(scratch.command(run));
    viewed.show_in(browser);
    let assert_at = |browser: &mut Browser, status: &str, subject: &str, step: u32| {
        let at = format!("text('subject') === '{subject}' && part('canvas').dataset.drawn === '{step} type'");
        when(browser, status, "", &at);
    };
    let first = "Set 1 of 2 (RISE = 0.5), run 1 of 2";
    assert_at(browser, "Paused", first, 0);
    browser.click("#step");
    assert_at(browser, "Paused", first, 1);
    browser.press('.');
    assert_at(browser, "Paused", first, 2);
    browser.click("#canvas");
    browser.press('.');
    assert_at(browser, "Paused", "Set 1 of 2 (RISE = 0.5), run 2 of 2", 0);
    // The space bar presses a button that was reached with Tab, but not one that was clicked.
    browser.click("#step");
    browser.screenshots("view-agents-paused");
    browser.press(' ');
    assert_at(browser, "Finished", "Set 2 of 2 (RISE = 2), run 2 of 2", 3);
    assert_eq!(when(browser, "Finished", "", "curve() && live()"), "pace again colour ground x y z");
    browser.screenshots("view-agents-finished");
    let save = "let name; HTMLAnchorElement.prototype.click = function () { name = this.download; };
        part('save').click(); return name";
    assert_eq!(browser.evaluate(save), "model-set-2-run-2-step-3.png");
    browser.click("#again");
    let at_start = format!("text('subject') === '{first}' && text('census').startsWith('Step 0,')");
    when(browser, "Paused", "The figures below are from the last good run.", &at_start);
    browser.evaluate("part('play').focus()");
    browser.press('\t');
    browser.press(' ');
    when(
        browser,
        "Paused",
        ".*",
        "text('census').startsWith('Step 1,') && document.activeElement.id === 'step'",
    );
    viewed.assert_quiet(browser);
}

fn outlive_a_crash(browser: &mut Browser, command: &str, notice: &str) {
    let (scratch, model) = Scratch::example("life width=4");
    let viewed =
        Viewed::start(scratch.command(&format!("{command} {model} --steps 2 --device cpu -o table.csv")));
    let _page = viewed.keep_open();
    viewed.show_in(browser);
    let shown = "curve() && text('census') === 'Step 2, 16 agents' && curve().length";
    assert_eq!(when(browser, "Finished", "", shown), 3);
    scratch.edit("life/functions.c", "living = 0", "living = *(volatile int*)16");
    if command == "run" {
        browser.click("#again");
    }
    assert_eq!(
        when(
            browser,
            "Failed",
            notice,
            &format!("/crashed: it used a stray/.test(text('error')) && {shown}")
        ),
        3
    );
    browser.screenshots(&format!("view-crash-{command}"));
    browser.visit("about:blank");
}

#[test]
fn the_page_says_how_each_run_ended_and_whose_results_it_shows() {
    Browser::open().iter_mut().for_each(follow_runs_and_commands);
}

#[test]
fn the_command_waits_for_a_page_that_loads_slowly() {
    Browser::open().iter_mut().for_each(load_over_a_slow_link);
}

#[test]
fn the_stage_names_the_set_and_the_run_and_keys_survive_a_click() {
    Browser::open().iter_mut().for_each(step_through_a_sweep_of_agents);
}

#[test]
#[ignore = "slow"]
fn a_crash_is_named_and_leaves_the_last_good_results() {
    let Some(mut browser) = Browser::open() else { return };
    let kept = "The results below are from the last good run.";
    outlive_a_crash(&mut browser, "run", &format!("The program has exited. {kept}.*"));
    outlive_a_crash(&mut browser, "watch", kept);
}

#[test]
#[ignore = "slow"]
fn the_page_does_the_same_in_firefox() {
    let Some(mut browser) = Browser::firefox() else { return };
    step_through_a_sweep_of_agents(&mut browser);
    load_over_a_slow_link(&mut browser);
    follow_runs_and_commands(&mut browser);
}
