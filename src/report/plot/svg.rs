//! Writes a canvas as SVG, in which text stays text.

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters_backend::{BackendColor, BackendCoord};
use quick_xml::escape::escape;

use super::canvas::{Canvas, FONT_SIZE, POINT, Shape, TEXT_COLOUR};
use super::png;
use super::spheres::{RIM, RIM_DARKNESS, Spheres};

/// More spheres than this become an image, as viewers and editors are slow with so many circles.
const MAX_CIRCLES: usize = 20_000;
/// Lights a circle that it is laid over as a sphere.
const LIGHTING: &str = r#"<defs><radialGradient id="lit" fx="0.32" fy="0.26"><stop stop-color="white" stop-opacity="0.3"/><stop offset="0.35" stop-color="white" stop-opacity="0"/><stop offset="0.35" stop-opacity="0"/><stop offset="1" stop-opacity="0.35"/></radialGradient></defs>
"#;

pub fn write(canvas: &Canvas, title: &str, description: &str) -> Option<Vec<u8>> {
    let [width, height] = canvas.size;
    let [wide, high] = canvas.size.map(|units| f64::from(units) / f64::from(POINT) / 72.0 * 25.4);
    let (title, description) = (escape(title), escape(description));
    let mut text = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{wide:.1}mm" height="{high:.1}mm" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" font-size="{FONT_SIZE}" fill="rgb({},{},{})" stroke-linejoin="round" stroke-linecap="round">
<title>{title}</title>
<desc>{description}</desc>
<rect width="{width}" height="{height}" fill="white"/>
"#,
        TEXT_COLOUR.0, TEXT_COLOUR.1, TEXT_COLOUR.2
    );
    if canvas
        .shapes
        .borrow()
        .iter()
        .any(|shape| matches!(shape, Shape::Spheres(Spheres { is_lit: true, .. })))
    {
        text += LIGHTING;
    }
    for shape in canvas.shapes.borrow().iter() {
        text += &element(shape, canvas.size)?;
        text.push('\n');
    }
    Some((text + "</svg>\n").into_bytes())
}

fn circles(Spheres { all, radius, is_lit }: &Spheres) -> String {
    let rim =
        format!(r#" stroke="black" stroke-opacity="{RIM_DARKNESS}" stroke-width="{:.1}""#, RIM * radius);
    let (mut text, radius) = (format!("<g{}>\n", if *is_lit { "" } else { &rim }), radius.max(2.0));
    for ([x, y], [red, green, blue]) in all {
        let circle = format!(r#"<circle cx="{x:.0}" cy="{y:.0}" r="{radius:.0}""#);
        let lighting = if *is_lit { format!(r#"{circle} fill="url(#lit)"/>"#) } else { String::new() };
        text += &format!("{circle} fill=\"#{red:02x}{green:02x}{blue:02x}\"/>{lighting}\n");
    }
    text + "</g>"
}

fn element(shape: &Shape, canvas_size: [u32; 2]) -> Option<String> {
    let list = |points: &[BackendCoord]| {
        points.iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
    };
    let paint = |part: &str, BackendColor { alpha, rgb: (red, green, blue) }: &BackendColor| {
        let opacity = if *alpha < 1.0 { format!(r#" {part}-opacity="{alpha:.2}""#) } else { String::new() };
        format!(r##"{part}="#{red:02x}{green:02x}{blue:02x}"{opacity}"##)
    };
    Some(match shape {
        Shape::Line { points, width, colour } => {
            format!(
                r#"<polyline fill="none" {} stroke-width="{width}" points="{}"/>"#,
                paint("stroke", colour),
                list(points)
            )
        }
        Shape::Polygon { points, colour } => {
            format!(r#"<polygon {} points="{}"/>"#, paint("fill", colour), list(points))
        }
        Shape::Dot { centre: (x, y), radius, colour } => {
            format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" {}/>"#, paint("fill", colour))
        }
        Shape::Text { text, at: (x, y), share, is_vertical } => {
            let anchor = ["start", "middle", "end"][(2.0 * share) as usize];
            let turn =
                if *is_vertical { format!(r#" transform="rotate(-90 {x} {y})""#) } else { String::new() };
            format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}"{turn}>{}</text>"#, escape(text))
        }
        Shape::Spheres(spheres) if spheres.all.len() <= MAX_CIRCLES => circles(spheres),
        Shape::Spheres(spheres) => {
            let [width, height] = png::size_in_pixels(canvas_size, png::DOTS_PER_INCH);
            let mut image = tiny_skia::Pixmap::new(width, height)?;
            spheres.paint(&mut image, png::pixels_per_unit(png::DOTS_PER_INCH));
            let ([width, height], image) = (canvas_size, BASE64_STANDARD.encode(image.encode_png().ok()?));
            format!(
                r#"<image width="{width}" height="{height}" xlink:href="data:image/png;base64,{image}"/>"#
            )
        }
        Shape::Image { corners: [(left, top), (right, bottom)], columns, pixels } => {
            // Enlarged beforehand, as some viewers blur whatever they enlarge.
            let size = [right - left, bottom - top];
            let image =
                png::resampled(*columns, pixels, size.map(|units| units * 3 / POINT))?.encode_png().ok()?;
            format!(
                r#"<image x="{left}" y="{top}" width="{}" height="{}" preserveAspectRatio="none" image-rendering="optimizeSpeed" xlink:href="data:image/png;base64,{}"/>"#,
                size[0],
                size[1],
                BASE64_STANDARD.encode(image)
            )
        }
    })
}
