//! Writes a canvas as PNG, at 300 dots per inch unless it is a frame of an animation.

use std::io::Write;

use plotters_backend::{BackendColor, BackendCoord};
use tiny_skia::{
    Color, FillRule, IntSize, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Stroke,
    Transform,
};

use super::canvas::{Canvas, FONT_SIZE, POINT, Shape, TEXT_COLOUR};
use super::font;

pub const DOTS_PER_INCH: f32 = 300.0;

/// The pixels in a unit of the canvas.
pub fn pixels_per_unit(dots_per_inch: f32) -> f32 {
    dots_per_inch / 72.0 / POINT as f32
}

pub fn size_in_pixels(size: [u32; 2], dots_per_inch: f32) -> [u32; 2] {
    size.map(|units| (units as f32 * pixels_per_unit(dots_per_inch)).round() as u32)
}

pub fn write(canvas: &Canvas) -> Option<Vec<u8>> {
    let (mut bytes, colours) = (Vec::new(), pixels(canvas, DOTS_PER_INCH)?);
    encoder(&mut bytes, canvas.size, DOTS_PER_INCH).write_header().ok()?.write_image_data(&colours).ok()?;
    Some(bytes)
}

/// An encoder for the [`pixels`] of canvases of this size.
pub fn encoder(
    out: &mut dyn Write,
    size: [u32; 2],
    dots_per_inch: f32,
) -> png::Encoder<'static, &mut dyn Write> {
    let [width, height] = size_in_pixels(size, dots_per_inch);
    let mut encoder = png::Encoder::new(out, width, height);
    let dots = (dots_per_inch / 0.0254).round() as u32;
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: dots, yppu: dots, unit: png::Unit::Meter }));
    encoder
}

/// The red, green and blue of each pixel.
pub fn pixels(canvas: &Canvas, dots_per_inch: f32) -> Option<Vec<u8>> {
    let [width, height] = size_in_pixels(canvas.size, dots_per_inch);
    let mut image = Pixmap::new(width, height)?;
    image.fill(Color::WHITE);
    for shape in canvas.shapes.borrow().iter() {
        // A shape of no extent has no path, and nothing to draw.
        draw(&mut image, shape, pixels_per_unit(dots_per_inch));
    }
    let mut colours = Vec::with_capacity(image.data().len());
    image.data().chunks_exact(4).for_each(|pixel| colours.extend_from_slice(&pixel[..3]));
    Some(colours)
}

fn draw(image: &mut Pixmap, shape: &Shape, factor: f32) -> Option<()> {
    let scale = Transform::from_scale(factor, factor);
    let mut fill = |path: &Path, colour, transform| {
        image.fill_path(path, &paint(colour), FillRule::Winding, transform, None)
    };
    match *shape {
        Shape::Line { ref points, width, colour } => {
            let stroke = Stroke {
                width: width as f32,
                line_cap: LineCap::Round,
                line_join: LineJoin::Round,
                ..Stroke::default()
            };
            image.stroke_path(&path(points)?, &paint(colour), &stroke, scale, None);
        }
        Shape::Polygon { ref points, colour } => fill(&path(points)?, colour, scale),
        Shape::Dot { centre: (x, y), radius, colour } => {
            fill(&PathBuilder::from_circle(x as f32, y as f32, radius as f32)?, colour, scale)
        }
        Shape::Text { ref text, at: (x, y), share, is_vertical } => {
            let place =
                (scale.pre_translate(x as f32, y as f32).pre_rotate(if is_vertical { -90.0 } else { 0.0 }))
                    .pre_translate(-(share * font::width(text, FONT_SIZE)) as f32, 0.0)
                    .pre_scale(FONT_SIZE as f32, FONT_SIZE as f32);
            font::outlines(text).for_each(|letter| {
                fill(
                    &letter,
                    BackendColor { alpha: 1.0, rgb: (TEXT_COLOUR.0, TEXT_COLOUR.1, TEXT_COLOUR.2) },
                    place,
                )
            });
        }
        Shape::Spheres(ref spheres) => spheres.paint(image, factor),
        Shape::Image { corners: [from, to], columns, ref pixels } => {
            let [left, top, right, bottom] =
                [from.0, from.1, to.0, to.1].map(|units| (units as f32 * factor).round() as i32);
            let cells = resampled(columns, pixels, [right - left, bottom - top])?;
            image.draw_pixmap(
                left,
                top,
                cells.as_ref(),
                &PixmapPaint::default(),
                Transform::identity(),
                None,
            );
        }
    }
    Some(())
}

/// Resamples cells to an image of `size` pixels, without smoothing. Where several cells fall on one pixel, a blank cell
/// never hides a coloured one.
pub fn resampled(columns: u32, cells: &[[u8; 4]], size: [i32; 2]) -> Option<Pixmap> {
    let ([width, height], columns) = (size.map(|dots| dots.max(1) as usize), columns as usize);
    let covered = |dot: usize, dots: usize, cells: usize| {
        dot * cells / dots..((dot + 1) * cells / dots).max(dot * cells / dots + 1)
    };
    let mut pixels = Vec::with_capacity(4 * width * height);
    for y in 0..height {
        let rows = covered(y, height, cells.len() / columns);
        if y > 0 && rows == covered(y - 1, height, cells.len() / columns) {
            pixels.extend_from_within(pixels.len() - 4 * width..);
            continue;
        }
        for x in 0..width {
            let mut under = rows.clone().flat_map(|row| &cells[row * columns..][covered(x, width, columns)]);
            pixels.extend(under.find(|cell| cell[3] > 0).unwrap_or(&[0; 4]));
        }
    }
    Pixmap::from_vec(pixels, IntSize::from_wh(width as u32, height as u32)?)
}

fn paint(BackendColor { alpha, rgb: (red, green, blue) }: BackendColor) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (alpha * 255.0).round() as u8);
    paint
}

fn path(points: &[BackendCoord]) -> Option<Path> {
    let (mut path, (first, rest)) = (PathBuilder::new(), points.split_first()?);
    path.move_to(first.0 as f32, first.1 as f32);
    rest.iter().for_each(|&(x, y)| path.line_to(x as f32, y as f32));
    path.finish()
}
