//! `--plot`, read back as XML and as pixels.

use roxmltree::{Document, Node};

use super::{lines, table};
use crate::support::Scratch;

fn number(node: Node, name: &str) -> f64 {
    node.attribute(name).unwrap().parse().unwrap()
}

pub fn texts<'a>(svg: &'a Document) -> impl Iterator<Item = Node<'a, 'a>> {
    svg.descendants().filter(|node| node.has_tag_name("text"))
}

/// The corners of each shape in the first series' colour.
fn shapes(svg: &Document, tag: &str, paint: &str) -> Vec<Vec<(f64, f64)>> {
    let corner =
        |text: &str| text.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap())).unwrap();
    let own =
        svg.descendants().filter(|node| node.has_tag_name(tag) && node.attribute(paint) == Some("#0072b2"));
    own.map(|node| node.attribute("points").unwrap().split(' ').map(corner).collect()).collect()
}

pub fn plot(scratch: &Scratch, options: &str) -> (String, String) {
    let output = scratch.run(&format!("report table.csv --plot plot.svg {options}"));
    (output.ok().stderr.clone(), scratch.read("plot.svg"))
}

#[test]
fn lines_and_bands_lie_where_the_axes_say() {
    let (warnings, text) = plot(
        &table("time,A-mean,A-sd\n0,100,0\n4,300,100\n10,700,200\n"),
        "--plot-size 85x60 --plot-label molecules",
    );
    let svg = Document::parse(&text).unwrap();
    assert_eq!((&warnings[..], svg.root_element().attribute("width")), ("", Some("85.0mm")));
    let label = |text: &str| texts(&svg).find(|node| node.text() == Some(text)).expect(text);
    assert!(label("molecules").has_attribute("transform"));
    let [left, right] = ["0", "10"].map(|text| number(label(text), "x"));
    let [low, high] = ["200", "800"].map(|text| number(label(text), "y"));
    // A label's baseline lies below its tick by half the height of a digit.
    let drop = 0.365 * number(svg.root_element(), "font-size");
    let read = |&(x, y): &(f64, f64)| {
        (
            ((x - left) / (right - left) * 10.0).round(),
            (20.0 + (y + drop - low) / (high - low) * 60.0).round() * 10.0,
        )
    };
    let read = |tag, paint| shapes(&svg, tag, paint)[0].iter().map(read).collect::<Vec<_>>();
    assert_eq!(read("polyline", "stroke"), [(0.0, 100.0), (4.0, 300.0), (10.0, 700.0)]);
    let band = [(0.0, 100.0), (4.0, 400.0), (10.0, 900.0), (10.0, 500.0), (4.0, 200.0), (0.0, 100.0)];
    assert_eq!(read("polygon", "fill"), band);
}

#[test]
fn a_line_breaks_where_a_value_cannot_be_shown_and_a_warning_says_so() {
    let scratch = table("time,A\n0,1\n1,10\n2,0\n3,100\n4,1000\n5,inf\n6,1\n7,10\n");
    for (options, parts, words) in
        [("", vec![5, 2], "Values of inf"), ("--plot-log", vec![2, 2, 2], "left blank: 1 in all")]
    {
        let (warnings, text) = plot(&scratch, options);
        let lines = shapes(&Document::parse(&text).unwrap(), "polyline", "stroke");
        assert_eq!(lines.iter().map(Vec::len).collect::<Vec<_>>(), parts);
        assert!(warnings.contains(words) && text.contains(words), "{warnings}");
    }
}

#[test]
fn markup_in_names_stays_text() {
    let names = ["<b>&amp;</b>", "]]></text><g>", "bell\u{7}"];
    let (_, text) = plot(
        &table(format!("<i>,time,{}\n1,0,1,2,3\n2,0,4,5,6\n", names.join(",").replace("&amp;", "&lt"))),
        "",
    );
    let svg = Document::parse(&text).unwrap();
    for name in ["<i>", "<b>&lt</b>", names[1], "bell "] {
        assert!(texts(&svg).any(|node| node.text() == Some(name)), "{name}");
    }
}

#[test]
fn a_png_has_its_size_its_letters_and_its_cells_without_any_font_installed() {
    let scratch = table(lines(
        "a,b,time,A",
        (0..9)
            .map(|set| format!("{},{},1,{}", set / 3, set % 3, if set == 4 { f64::NAN } else { set.into() })),
    ));
    let mut command = scratch.command("report table.csv --plot plot.PNG --plot-size 127x50.8");
    assert!(command.env_clear().output().unwrap().status.success());
    let image = tiny_skia::Pixmap::load_png(scratch.path("plot.PNG")).unwrap();
    assert_eq!((image.width(), image.height()), (1500, 600));
    let colour = |x, y| image.pixel(x, y).map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).unwrap();
    assert_eq!(
        [colour(250, 420), colour(700, 270), colour(1150, 100)],
        [[56, 16, 96], [255; 3], [240, 218, 40]]
    );
    assert!((600..800).any(|x| (550..600).any(|y| colour(x, y)[0] < 80)), "the axis has its label");
}

#[test]
fn any_numbers_can_be_drawn_at_any_size() {
    let extremes =
        ["0", "-0", "5e-324", "1e-300", "1", "1.0000000000000002", "1.7e308", "-1.7e308", "nan", "-inf"];
    for (at, first) in extremes.into_iter().enumerate() {
        let second = extremes[(at + 1) % extremes.len()];
        let name = "W".repeat(60);
        let finite = |text: &'static str| if text.contains('n') { "2" } else { text };
        let mut times = [first, second].map(finite);
        times.sort_by(|a, b| a.parse::<f64>().unwrap().total_cmp(&b.parse().unwrap()));
        let [a, b] = times;
        let tables = [
            format!("time,A-mean,A-sd\n{a},{first},{second}\n{b},{second},{first}\n"),
            format!("time,{name},B\n0,{first},{first}\n"),
            format!("{name},b,time,A\n{a},1,0,{first}\n{a},2,0,1\n3,1,0,{second}\n3,2,0,1\n"),
        ];
        for text in tables {
            let (_, svg) = plot(&table(&text), ["--plot-size 40x40", "--plot-log"][(at + text.len()) % 2]);
            assert!(Document::parse(&svg).is_ok() && !svg.contains("NaN"), "{text}");
        }
    }
}

#[test]
fn a_figure_or_a_panel_is_chosen_by_name() {
    let scratch = table("k,time,A,B\n1,0,1,2\n1,1,3,4\n2,0,5,6\n2,1,7,8\n");
    let labels = |options| {
        let text = plot(&scratch, options).1;
        ["time", "A", "B"].map(|label| {
            texts(&Document::parse(&text).unwrap()).filter(|node| node.text() == Some(label)).count()
        })
    };
    assert_eq!(
        ["", "--plot-figure courses", "--plot-figure courses:B"].map(labels),
        [[0, 1, 1], [2, 1, 1], [1, 0, 1]]
    );
    let faults = [
        ("plot.pdf", 2, ".svg or .png"),
        ("a.svg --plot-size 5x5", 2, "from 40 to 600"),
        ("a.svg --plot-figure curves", 2, "the figures are"),
        ("a.svg --plot-figure raster", 1, "it has `sweep` and `courses`"),
        ("a.svg --plot-figure courses:C", 1, "it has `A` and `B`"),
        ("a.svg --plot-figure courses --plot-size 60x40", 1, "2 panels need a height of 70 mm"),
    ];
    for (options, status, words) in faults {
        scratch.run(&format!("report table.csv --plot {options}")).fails(status, &[words]);
    }
    assert_eq!(scratch.files(""), ["plot.svg", "table.csv"]);
}

#[test]
fn letters_that_a_png_cannot_show_get_a_warning() {
    let scratch = table("time,A\n0,1\n1,2\n");
    let warns = |options| {
        scratch.run(&format!("report table.csv {options}")).ok().stderr.contains("lacks some letters")
    };
    let options = ["a.png --plot-label 人数", "a.png --plot-label μM", "a.svg --plot-label 人数"];
    assert_eq!(options.map(|options| warns(format!("--plot {options}"))), [true, false, false]);
}
