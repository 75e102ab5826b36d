//! The page of `generate --target web`, in headless Chromium, against the native results.

use serde_json::{Value, json};

use super::plain::{Dice, System};
use super::{example, in_tables, on_cpu, sketch, system};
use crate::support::{Browser, Scratch};

struct Page(Browser);

impl Page {
    /// Runs some JavaScript, waits for the page to finish its work, and gives its status and its results.
    fn perform(&mut self, script: &str) -> (String, Value) {
        let body = format!(
            "{script};
            await until(() => document.body.ariaBusy === 'false');
            return [part('status').textContent, JSON.parse(part('summary').textContent || 'null')];"
        );
        serde_json::from_value(self.0.evaluate(&body)).unwrap()
    }

    /// Generates the page of `model` and opens it. Gives its status.
    fn show(&mut self, scratch: &Scratch, options: &str) -> String {
        let page =
            scratch.run(&format!("generate model --target web {options}")).ok().stdout.trim().to_owned();
        self.0.visit_file(&scratch.path(page));
        self.perform("").0
    }

    #[track_caller]
    fn assert_run(&mut self, scratch: &Scratch, options: &str, seed: u64, limit: u32) {
        let (status, found) = self.perform(&format!(
            "part('seed').value = '{seed}'; part('limit').value = {limit}; part('run').click()"
        ));
        let (_, native) = on_cpu(scratch, &format!("{options} --seed {seed} --steps {limit}"));
        for key in ["halted", "steps", "outputs", "spikes"] {
            assert_eq!(found[key], native[key], "{key}: {status}");
        }
    }

    #[track_caller]
    fn assert_search(&mut self, scratch: &Scratch, options: &str, limit: u32) {
        let (status, found) =
            self.perform(&format!("part('limit').value = {limit}; part('explore').click()"));
        let (output, native) = on_cpu(scratch, &format!("{options} --method explore --steps {limit}"));
        for key in ["complete", "steps", "computations", "configurations"] {
            assert_eq!(found[key], native[key], "{key}: {status}");
        }
        let table = output.table();
        for row in &table.rows {
            let held = table.header.iter().zip(row).skip(2).filter(|held| *held.1 > 0.0);
            let spikes: Value = held.map(|(name, &count)| (name, count as u64)).collect();
            let expected = json!({"step": row[0] as u64, "computations": row[1] as u64, "spikes": spikes});
            assert!(found["finals"].as_array().unwrap().contains(&expected), "{expected} in {found}");
        }
    }
}

#[test]
fn the_page_agrees_with_the_native_program() {
    let Some(mut browser) = Browser::open().map(Page) else { return };
    let generator = example("snp-generator");
    assert_eq!(browser.show(&generator, ""), "Not halted after 0 steps.");
    let (status, first) = browser.perform("part('step').click()");
    assert_eq!((&status[..], &first["outputs"]), ("Not halted after 1 step.", &json!({"out": [1]})));
    let orange = "const { width, height } = part('raster');
        const { data } = part('raster').getContext('2d').getImageData(0, 0, width, height);
        part('summary').textContent = data.some((red, at) => at % 4 === 0 && red === 0xe8 && data[at + 1] === 0x59)";
    assert_eq!(browser.perform(orange).1, true, "the raster shows the output's spike");
    for seed in [1, 2, 3, u64::MAX - 5] {
        browser.assert_run(&generator, "", seed, 100);
    }
    browser.0.screenshots("spiking-web");
    browser.0.assert_quiet();

    let subset_sum = example("snp-subset-sum n=9");
    browser.show(&subset_sum, "");
    browser.assert_search(&subset_sum, "", 100);
    browser.0.screenshots("spiking-search");
    let sorter = example("snp-bitonic n=64");
    browser.show(&sorter, "");
    browser.assert_run(&sorter, "", 1, 1000);
    browser.0.screenshots("spiking-large");

    let mut dice = Dice(4);
    for (options, mode) in [("", 0), ("--semantics websnapse-v2", 0), ("", 3)] {
        let mut plain = System::random(&mut dice, mode > 0);
        plain.mode = mode;
        while plain.explore(8).0.len() < 2 {
            plain = System::random(&mut dice, mode > 0);
            plain.mode = mode;
        }
        let scratch = system(if mode > 0 { plain.plingua_in_tables() } else { in_tables(&plain.json()) });
        browser.show(&scratch, options);
        (1..4).for_each(|seed| browser.assert_run(&scratch, options, seed, 150));
        browser.assert_search(&scratch, options, 8);
    }

    let name = "</script><img/src=x>";
    let pump = system(sketch(&["pump 5 a^+/a->a", "tank 0"], "pump>tank*2000000000").replace("tank", name));
    browser.show(&pump, "");
    let (status, results) = browser.perform("part('run').click()");
    assert!(
        status.starts_with(&format!("Overflow at step 3: neuron {name} ")) && results.is_null(),
        "{status}"
    );
}

#[test]
#[ignore = "slow"]
fn in_firefox_the_page_runs_or_says_that_it_has_no_webgpu() {
    let Some(mut browser) = Browser::firefox().map(Page) else { return };
    let generator = example("snp-generator");
    let status = browser.show(&generator, "");
    if browser.0.evaluate("return !!(await navigator.gpu?.requestAdapter().catch(() => null))") == true {
        browser.assert_run(&generator, "", 1, 100);
    } else {
        assert!(status.contains("no WebGPU"), "{status}");
        let live =
            "return document.querySelectorAll('button:enabled, input:enabled, .card:not([hidden])').length";
        assert_eq!(browser.0.evaluate(live), 0);
    }
    browser.0.screenshots("spiking-web");
    browser.0.assert_quiet();
}

#[test]
fn keys_and_focus_survive_a_click_and_the_raster_follows_the_window() {
    let Some(mut page) = Browser::open().map(Page) else { return };
    // This system never halts.
    let scratch = system(sketch(&["ping 1 a->a", "pong 0 a->a", "out >"], "ping>pong pong>ping ping>out"));
    page.show(&scratch, "");
    page.0.screenshots("spiking-start");
    let assert_state = |page: &mut Page, status: &str, focused: &str| {
        assert_eq!(page.perform("").0, status);
        assert_eq!(page.0.evaluate("return document.activeElement.id"), focused);
    };
    page.0.click("#step");
    assert_state(&mut page, "Not halted after 1 step.", "step");
    for (key, steps) in [('\n', 2), ('.', 3), (' ', 1000)] {
        page.0.press(key);
        assert_state(&mut page, &format!("Not halted after {steps} steps."), "step");
    }
    page.0.screenshots("spiking-long");
    // A button that was reached with Tab keeps the space bar, and a field keeps the full stop.
    page.0.press('\t');
    page.0.press(' ');
    assert_state(&mut page, "Not halted after 0 steps.", "reset");
    page.0.click("#limit");
    page.0.press('.');
    assert_state(&mut page, "Not halted after 0 steps.", "limit");
    assert!(page.perform("part('run').click()").0.contains("must be a whole number"));
    page.0.screenshots("spiking-fault");

    page.0.evaluate("part('limit').value = 100000");
    page.0.click("#run");
    page.0.press(' ');
    let (status, results) = page.perform("");
    assert_state(&mut page, &format!("Stopped after {} steps.", results["steps"]), "run");
    assert!(results["steps"].as_u64() < Some(100_000), "{status}");

    page.perform("part('reset').click()");
    page.perform("part('limit').value = 9; part('run').click()");
    // The names at the raster's left are light on a dark page, and are not stretched.
    let follows = |is_dark: bool| {
        format!(
            "const raster = part('raster');
            await until(() => {{
                const {{ data }} = raster.getContext('2d').getImageData(0, 0, 100, raster.height);
                const ink = data.findIndex((alpha, at) => at % 4 === 3 && alpha > 128);
                return raster.width === raster.clientWidth && ink > 0 && data[ink - 1] > 128 === {is_dark};
            }})"
        )
    };
    page.0.evaluate(&follows(false));
    page.0.resize(600, 540);
    page.0.evaluate(&follows(false));
    page.0.set_dark(true);
    page.0.evaluate(&follows(true));
    page.0.screenshots("spiking-narrow");
    page.0.assert_quiet();
}

#[test]
fn a_page_is_one_file_that_keeps_its_edits_and_refuses_large_numbers() {
    let scratch = example("snp-generator");
    let generate = "generate model --target web -o site";
    assert_eq!(scratch.run(generate).ok().stdout.trim(), "site/index.html");
    scratch.run(generate).ok();
    assert_eq!(scratch.files("site"), ["index.html"]);
    assert!(
        !scratch.read("site/index.html").contains("http:")
            && !scratch.read("site/index.html").contains("https:")
    );
    scratch.edit("site/index.html", ">Run<", ">Go<");
    scratch.run(generate).fails(1, &["hand edits"]);
    scratch.run(&format!("{generate} --force")).ok();
    scratch.run(&format!("{generate} --set n1=5e9")).fails(1, &["32 bits", "5000000000"]);
}
