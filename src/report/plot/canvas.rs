//! A backend for `plotters` that records a list of shapes. The crate's own backends round to whole pixels, and need
//! system fonts or leave lines jagged.

use std::cell::RefCell;
use std::convert::Infallible;

use plotters::coord::Shift;
use plotters::prelude::{DrawingArea, DrawingAreaErrorKind};
use plotters::style::{IntoFont, RGBColor, TextStyle};
use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontTransform,
};

use super::font;
use super::spheres::Spheres;

/// Canvas units per typographic point.
pub const POINT: i32 = 20;
/// The size of all text, in canvas units.
pub const FONT_SIZE: f64 = 8.0 * POINT as f64;
pub const TEXT_COLOUR: RGBColor = RGBColor(28, 33, 40);

pub type Area<'a> = DrawingArea<&'a Canvas, Shift>;
pub type DrawResult<T = ()> = Result<T, DrawingAreaErrorKind<Infallible>>;

/// The style of all text. The arguments say which point of the text is anchored.
pub fn text_style(horizontal: HPos, vertical: VPos) -> TextStyle<'static> {
    ("sans-serif", FONT_SIZE).into_font().color(&TEXT_COLOUR).pos(Pos::new(horizontal, vertical))
}

pub enum Shape {
    Line {
        points: Vec<BackendCoord>,
        width: u32,
        colour: BackendColor,
    },
    Polygon {
        points: Vec<BackendCoord>,
        colour: BackendColor,
    },
    Dot {
        centre: BackendCoord,
        radius: u32,
        colour: BackendColor,
    },
    /// `at` is on the baseline, at the fraction `share` of the text's width. Vertical text reads upwards.
    Text {
        text: String,
        at: BackendCoord,
        share: f64,
        is_vertical: bool,
    },
    /// An image whose RGBA pixels are stretched between two corners.
    Image {
        corners: [BackendCoord; 2],
        columns: u32,
        pixels: Vec<[u8; 4]>,
    },
    Spheres(Spheres),
}

/// `text` with a space for each character that XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}

pub struct Canvas {
    pub size: [u32; 2],
    pub shapes: RefCell<Vec<Shape>>,
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, shapes: RefCell::default() }
    }

    pub fn add(&self, shape: Shape) -> Outcome {
        self.shapes.borrow_mut().push(shape);
        Ok(())
    }
}

type Outcome<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

impl DrawingBackend for &Canvas {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size.into()
    }

    fn ensure_prepared(&mut self) -> Outcome {
        Ok(())
    }

    fn present(&mut self) -> Outcome {
        Ok(())
    }

    fn draw_pixel(&mut self, centre: BackendCoord, colour: BackendColor) -> Outcome {
        self.add(Shape::Dot { centre, radius: 1, colour })
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Outcome {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Outcome {
        let mut points: Vec<_> = path.into_iter().collect();
        points.dedup();
        let (width, colour) = (style.stroke_width(), style.color());
        if colour.alpha > 0.0 { self.add(Shape::Line { points, width, colour }) } else { Ok(()) }
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        a: BackendCoord,
        b: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Outcome {
        let corners = [a, (b.0, a.1), b, (a.0, b.1), a];
        if fill { self.fill_polygon(corners, style) } else { self.draw_path(corners, style) }
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Outcome {
        self.add(Shape::Polygon { points: corners.into_iter().collect(), colour: style.color() })
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        centre: BackendCoord,
        radius: u32,
        style: &S,
        _: bool,
    ) -> Outcome {
        self.add(Shape::Dot { centre, radius, colour: style.color() })
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Outcome {
        let Pos { h_pos, v_pos } = style.anchor();
        let share = match h_pos {
            HPos::Left => 0.0,
            HPos::Center => 0.5,
            HPos::Right => 1.0,
        };
        let drop = match v_pos {
            VPos::Top => font::CAP_HEIGHT,
            VPos::Center => font::CAP_HEIGHT / 2.0,
            VPos::Bottom => -0.22,
        };
        let (drop, is_vertical) =
            ((drop * FONT_SIZE) as i32, !matches!(style.transform(), FontTransform::None));
        let at = if is_vertical { (x + drop, y) } else { (x, y + drop) };
        self.add(Shape::Text { text: printable(text), at, share, is_vertical })
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, _: &S) -> Outcome<(u32, u32)> {
        Ok((font::width(text, FONT_SIZE) as u32, FONT_SIZE as u32))
    }
}
