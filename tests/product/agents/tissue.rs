//! Named values, step numbers and pictures, in a tissue whose every state is known.

use serde_json::json;

use super::xmml::Xmml;
use crate::support::{Output, Scratch};

const BLUE: [u8; 3] = [0, 114, 178];
const ORANGE: [u8; 3] = [213, 94, 0];
const GREEN: [u8; 3] = [0, 158, 115];

/// Cell i starts at (10 i, i², 0), moves 1 along x and `RISE` up in each step, and matures at step i + 1. The fourth has a
/// type without a name. A grid of 2 by 2 sites lies under them, and the run ends at step `LAST`.
pub fn tissue() -> Scratch {
    (Xmml::default().constants("int LAST=1000, int stem=7, float RISE"))
        .agent("cell continuous 8 default", "int type, float x, float y, float z, int wait", &["live"])
        .agent("site discrete 4 default", "float oxygen", &["rest"])
        .layers("live rest")
        .host("init", "seed")
        .host("step", "check")
        .with(
            r#"
enum { STEM, MATURE, DEAD };
__FLAME_GPU_INIT_FUNC__ void seed() {
    xmachine_memory_cell* cell = h_allocate_agent_cell();
    xmachine_memory_site* site = h_allocate_agent_site();
    for (int i = 0; i < 4; ++i) {
        cell->x = 10 * i, cell->y = i * i, cell->wait = i + 1, cell->type = i == 3 ? 5 : STEM, site->oxygen = i;
        if (get_agent_cell_default_count() < 4) h_add_agent_cell_default(cell);
        if (get_agent_site_default_count() < 4) h_add_agent_site_default(site);
    }
    h_free_agent_cell(&cell);
    h_free_agent_site(&site);
}
__FLAME_GPU_STEP_FUNC__ void check() { if (getIterationNumber() == unsigned(*get_LAST())) set_exit_early(); }
__FLAME_GPU_FUNC__ int live(xmachine_memory_cell* cell) {
    cell->x += 1, cell->z += RISE;
    if (--cell->wait == 0 && cell->type == STEM) cell->type = MATURE;
    return 0;
}
__FLAME_GPU_FUNC__ int rest(xmachine_memory_site*) { return 0; }"#,
        )
}

fn run(scratch: &Scratch, options: &str) -> Output {
    scratch.run(&format!("run model.xml --seed 1 --device cpu {options}"))
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn attribute<'a>(element: &'a str, name: &str) -> &'a str {
    element.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap()
}

/// The colour of the mark that an SVG draws just before a text, as a legend and a key do.
fn colour_before(svg: &str, text: &str) -> String {
    let before = svg.split_once(&format!(">{text}</text>")).unwrap().0.lines().nth_back(1).unwrap();
    attribute(before, if before.starts_with("<polyline") { "stroke" } else { "fill" }).to_owned()
}

/// The agents of a flat SVG's first panel from the left: their x and y as its axes read, and their colours.
fn discs(svg: &str) -> Vec<([f64; 2], String)> {
    let number = |element: &str, name: &str| attribute(element, name).parse::<f64>().unwrap();
    let (circles, axes) = svg.split_once("<g ").unwrap().1.split_once("</g>").unwrap();
    let lines = Vec::from_iter(axes.lines());
    // An axis is its line, its ticks, their labels, and then its name.
    let parts = lines.split(|line| line.ends_with(">x</text>") || line.ends_with(">y</text>"));
    let mut scales = parts.zip(0..2).map(|(own, axis)| {
        let marks = own.iter().filter(|line| line.starts_with("<polyline")).skip(1);
        let place = |mark: &&str| {
            attribute(mark, "points").split([',', ' ']).nth(axis).unwrap().parse::<f64>().unwrap()
        };
        let value =
            |label: &&str| label.split(['>', '<']).nth(2).unwrap().replace('−', "-").parse::<f64>().unwrap();
        let ticks = Vec::from_iter(
            marks.map(place).zip(own.iter().filter(|line| line.starts_with("<text")).map(value)),
        );
        (ticks[0], (ticks[1].1 - ticks[0].1) / (ticks[1].0 - ticks[0].0))
    });
    let scales = [scales.next().unwrap(), scales.next().unwrap()];
    assert!((scales[0].1 / scales[1].1 + 1.0).abs() < 0.01, "both axes have one scale, with y upwards");
    let read = |circle, axis: usize| {
        let ((at, value), slope) = scales[axis];
        (10.0 * (value + slope * (number(circle, ["cx", "cy"][axis]) - at))).round() / 10.0
    };
    let disc = |circle| ([read(circle, 0), read(circle, 1)], attribute(circle, "fill").to_owned());
    let mut discs = Vec::from_iter(circles.lines().skip(1).map(disc));
    discs.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    discs
}

/// The width of a PNG, and the pixels of each of its frames.
fn frames(scratch: &Scratch, name: &str) -> (usize, Vec<Vec<[u8; 3]>>) {
    let file = std::io::Cursor::new(std::fs::read(scratch.path(name)).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let (width, count) =
        (reader.info().width, reader.info().animation_control.map_or(1, |all| all.num_frames));
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = |_| reader.next_frame(&mut bytes).map(|_| bytes.as_chunks().0.to_vec()).unwrap();
    (width as usize, (0..count).map(frame).collect())
}

#[test]
fn names_serve_formulas_and_give_columns_their_colours() {
    let scratch = tissue();
    let select = "--steps 3 --select LAST,count(cell.type==MATURE),young=count(STEM==cell.type),stem,dead=0";
    let table = run(&scratch, &format!("{select} --summary summary.json --plot plot.svg -o table.csv"));
    table.ok();
    let table = crate::support::Table::parse(&scratch.read("table.csv"));
    assert_eq!(table.column("young"), [3.0, 2.0, 1.0, 0.0]);
    assert_eq!(table.column("count(cell.type==MATURE)"), [0.0, 1.0, 2.0, 3.0]);
    let result = scratch.summary()["result"].take();
    assert_eq!(result["value_names"], json!({"cell.type": {"0": "STEM", "1": "MATURE", "2": "DEAD"}}));
    scratch.run("report table.csv --summary summary.json --plot again.svg").ok();
    for svg in ["plot.svg", "again.svg"].map(|name| scratch.read(name)) {
        for (column, colour) in
            [("young", BLUE), ("stem", BLUE), ("count(cell.type==MATURE)", ORANGE), ("dead", GREEN)]
        {
            assert_eq!(
                (colour_before(&svg, column), &result["colours"][column]),
                (hex(colour), &json!(hex(colour)))
            );
        }
        assert!(![BLUE, ORANGE, GREEN].map(hex).contains(&colour_before(&svg, "LAST")));
    }

    // Beside its variable, `stem` is the value 0 and not the constant 7.
    let renamed = "--steps 3 --value-names type=stem,5:odd --summary summary.json --select";
    let table = run(
        &scratch,
        &format!("{renamed} LAST,count(cell.type==odd),young=count(stem==cell.type),stem,dead=0"),
    )
    .table();
    assert_eq!(
        [table.column("young")[0], table.last("count(cell.type==odd)"), table.last("stem")],
        [3.0, 1.0, 7.0]
    );
    assert_eq!(scratch.summary()["result"]["value_names"], json!({"cell.type": {"0": "stem", "5": "odd"}}));
    run(&scratch, "--steps 0 --value-names cell.type= --summary summary.json").ok();
    assert!(scratch.summary()["result"].get("colours").is_none());
    for (options, words) in [
        ("--select count(cell.type==MATUR)", "MATURE"),
        ("--select count(cell.wait==STEM)", "`STEM`"),
        ("--value-names cell.typ=a", "cell.type"),
        ("--value-names x=a", "`cell.x` is not a single whole number"),
        ("--value-names type=3000000000:a", "cannot hold"),
        ("--value-names type=a,0:b", "share a value or a name"),
        ("--value-names type=a,,b", "is no name"),
        ("--value-names type=a --value-names cell.type=b", "twice"),
    ] {
        run(&scratch, options).fails(2, &[words]);
    }
}

#[test]
fn a_snapshot_goes_on_numbering_and_a_run_reports_its_last_step() {
    let scratch = tissue();
    let table = |options: &str| run(&scratch, &format!("--select min(cell.x) {options}")).table();
    let steps = |options: &str| {
        let table = table(options);
        assert_eq!(
            table.column("step"),
            table.column(if options.contains("--runs") { "min(cell.x)-mean" } else { "min(cell.x)" })
        );
        table.column("step")
    };
    assert_eq!(steps("--steps 7 --every 3"), [0.0, 3.0, 6.0]);
    assert_eq!(steps("--steps 7 --every 3 --last-row"), [0.0, 3.0, 6.0, 7.0]);
    assert_eq!(steps("--steps 7 --every 3 --last-row --runs 2"), [0.0, 3.0, 6.0, 7.0]);
    assert_eq!(steps("--every 3 --set LAST=5"), [0.0, 3.0]);
    assert_eq!(steps("--every 3 --set LAST=5 --last-row --runs 2"), [0.0, 3.0, 5.0]);
    assert_eq!(steps("--every 3 --sweep LAST=4:6:2 --last-row"), [0.0, 3.0, 4.0, 0.0, 3.0, 6.0]);

    table("--steps 4 --every 4 --snapshots first");
    assert_eq!(table("--state first/4.xml --steps 2").column("step"), [0.0, 1.0, 2.0]);
    let more = "--state first/4.xml --continue-steps";
    assert_eq!(
        steps(&format!("{more} --steps 5 --every 2 --last-row --snapshots second")),
        [4.0, 6.0, 8.0, 9.0]
    );
    assert_eq!(scratch.files("second"), ["4.xml", "6.xml", "8.xml", "9.xml"]);
    assert_eq!(steps(&format!("{more} --times 5,9 --snapshots first")), [5.0, 9.0]);
    assert_eq!(scratch.read("first/9.xml"), scratch.read("second/9.xml"));
    assert_eq!(steps(&format!("{more} --steps 1 --snapshots first")), [4.0, 5.0]);
    run(&scratch, &format!("{more} --times 3")).fails(2, &["start from step 4"]);
    scratch.write("plain.xml", "<states><itno>4</itno></states>");
    for state in ["", "--state plain.xml"] {
        run(&scratch, &format!("--continue-steps {state}")).fails(2, &["at which step it was taken"]);
    }
}

#[test]
fn a_plot_puts_each_agent_where_its_axes_say_in_the_colour_of_its_name() {
    let scratch = tissue();
    let draw = |options: &str| {
        let output = run(&scratch, &format!("--steps 9 --every 4 --plot plot.svg --plot-figure {options}"));
        assert_eq!(output.ok().stdout, run(&scratch, "--steps 9 --every 4").stdout);
        (scratch.read("plot.svg"), output)
    };
    let (svg, output) = draw("agents:2");
    output.says(&["The grid is taken to cover"]);
    let other = colour_before(&svg, "5");
    let expected = [
        ([2.0, 0.0], hex(ORANGE)),
        ([12.0, 1.0], hex(ORANGE)),
        ([22.0, 4.0], hex(BLUE)),
        ([32.0, 9.0], other.clone()),
    ];
    assert_eq!(discs(&svg), expected);
    assert_eq!([colour_before(&svg, "STEM"), colour_before(&svg, "MATURE")], [hex(BLUE), hex(ORANGE)]);
    assert!(![BLUE, ORANGE, GREEN].map(hex).contains(&other) && !svg.contains("DEAD"));
    assert!(svg.contains(">test, step 2: 4 agents<") && svg.contains(">oxygen<"));

    let (svg, output) = draw("agents:2 --axes x=0:20,y=-10:10 --grid-extent 0:40,0:40");
    assert!(
        discs(&svg) == expected[..2] && svg.contains("2 of 4 agents") && !output.stderr.contains("warning")
    );
    let (svg, _) = draw("agents:0,last --colour wait --length-unit <µm>");
    assert!(
        svg.contains(">Step 0: 4 agents<")
            && svg.contains(">Step 9: 4 agents<")
            && svg.contains(">x (&lt;µm&gt;)<")
    );
    let (svg, _) = draw("agents --set RISE=1 --camera 0,45 --axes x,y,z=0:");
    assert!(svg.contains(">z<") && svg.matches("url(#lit)").count() == 4);
    draw("agents --axes x,z").1.says(&["`site` is left out"]);
    let ended = run(&scratch, "--set LAST=3 --plot plot.svg --plot-figure agents:2,50,60");
    ended.ok().says(&["ended before step 50, so step 3 is the last"]);
    assert_eq!(scratch.read("plot.svg").matches(">Step ").count(), 2);

    let plot = "--plot plot.png --plot-figure agents";
    for (options, words) in [
        (format!("{plot}:101"), "the run goes from 0 to 100"),
        (format!("{plot}:1.5"), "whole steps"),
        (format!("{plot} --runs 2"), "shows one run"),
        (format!("{plot} --colour oxigen"), "oxygen"),
        (format!("{plot} --colour type,wait"), "already colours"),
        (format!("{plot} --colour type=0:1"), "is for numbers"),
        (format!("{plot} --axes x,oxygen"), "no continuous agent has"),
        (format!("{plot} --axes x"), "two or three"),
        (format!("{plot} --axes x,y --camera 10,10"), "needs three axes"),
        (format!("{plot} --animation plot.png"), "plot.png"),
        ("--plot plot.png --radius 1".to_owned(), "needs a picture of the agents"),
        ("--animation film.gif".to_owned(), ".apng"),
    ] {
        run(&scratch, &options).fails(2, &[words]);
    }
    scratch.run(&format!("report table.csv {plot}")).fails(2, &["does not hold the agents"]);
    scratch.run("example enzyme").ok();
    scratch.run("run enzyme.xml --animation film.png").fails(2, &["--animation is for agents"]);
    assert!(!scratch.path("plot.png").exists() && !scratch.path("film.png").exists());
}

#[test]
fn an_animation_has_each_reported_step_and_the_last_on_fixed_axes() {
    let scratch = tissue();
    run(&scratch, "--steps 3 --every 2 --animation film.png --radius 1 --axes x=-5:40,y=-2:11").ok();
    let (width, frames) = frames(&scratch, "film.png");
    assert_eq!(frames.len(), 3);
    // The area of a colour below the key, and the rightmost column that has it.
    let measure = |frame: &[[u8; 3]], colour| {
        let columns = (frame.len() / 5..frame.len()).filter(|&at| frame[at] == colour).map(|at| at % width);
        (columns.clone().count() as f64, columns.max().unwrap_or(0) as f64)
    };
    let (disc, start) = (measure(&frames[0], BLUE).0 / 3.0, measure(&frames[0], BLUE).1);
    for (frame, counts) in frames.iter().zip([[3.0, 0.0], [1.0, 2.0], [0.0, 3.0]]) {
        assert_eq!([BLUE, ORANGE].map(|colour| (measure(frame, colour).0 / disc).round()), counts);
    }
    // The third cell has gone 2 and then 3 along x.
    let moved = [measure(&frames[1], BLUE).1 - start, measure(&frames[2], ORANGE).1 - start];
    assert!(disc > 500.0 && (moved[1] / moved[0] - 1.5).abs() < 0.05, "{disc} {moved:?}");
}

#[test]
fn a_grid_has_its_first_row_at_the_bottom_and_is_cut_by_the_axes() {
    let scratch = tissue();
    // The area and the centre of the first, the second and the last site, which hold 0, 1 and 3.
    let sites = |options: &str| {
        let plot = "--steps 0 --plot plot.png --plot-figure agents --plot-size 60x60 --radius 0.1";
        run(&scratch, &format!("{plot} --grid-extent -40:40,-40:40 {options}")).ok();
        let (width, frames) = frames(&scratch, "plot.png");
        [[104, 98, 88], [154, 148, 138], [250, 248, 242]].map(|colour| {
            let places = Vec::from_iter((0..frames[0].len()).filter(|&at| frames[0][at] == colour));
            let mean = |part: &dyn Fn(&usize) -> usize| {
                places.iter().map(part).sum::<usize>() as f64 / places.len() as f64
            };
            [places.len() as f64, mean(&|at| at % width), mean(&|at| at / width)]
        })
    };
    for (options, ratios) in
        [("", [1.0, 1.0]), ("--axes x=-20:,y=:20", [2.0, 1.0]), ("--camera 0,60", [1.0, 1.0])]
    {
        let [first, second, last] = sites(options);
        assert!(
            first[1] + 80.0 < second[1] && (first[2] - second[2]).abs() < 9.0,
            "{options} {first:?} {second:?}"
        );
        assert!(
            last[2] + 80.0 < second[2] && (last[1] - second[1]).abs() < 9.0,
            "{options} {last:?} {second:?}"
        );
        for (site, ratio) in [second, last].into_iter().zip(ratios) {
            assert!((site[0] / first[0] / ratio - 1.0).abs() < 0.08, "{options} {site:?} {first:?}");
        }
    }
}
