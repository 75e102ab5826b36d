//! Paints many spheres or discs of one size, pixel by pixel. That is far quicker than filling a path for each.

use tiny_skia::Pixmap;

use crate::model::agents::legend::Colour;

/// The direction of the light: to the right, downwards, and out of the picture.
const LIGHT: [f32; 3] = [-0.36, -0.48, 0.8];
/// The width of a disc's rim as a share of its radius, and how much of the colour the rim takes away.
pub const RIM: f32 = 0.14;
pub const RIM_DARKNESS: f32 = 0.4;
/// The least radius in pixels.
const MIN_RADIUS: f32 = 0.8;

pub struct Spheres {
    /// The centre and the colour of each, from the farthest to the nearest.
    pub all: Vec<([f32; 2], Colour)>,
    pub radius: f32,
    /// Whether the agents are drawn as lit spheres, and not as flat discs with a rim.
    pub is_lit: bool,
}

impl Spheres {
    /// `scale` is the pixels in a unit of the canvas.
    pub fn paint(&self, image: &mut Pixmap, scale: f32) {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let (pixels, radius) = (image.data_mut(), (self.radius * scale).max(MIN_RADIUS));
        // A rim of less than a pixel is fainter.
        let rim_darkness = RIM_DARKNESS * (RIM * radius).min(1.0);
        let covered = |centre: f32, end: usize| {
            (centre - radius - 0.5) as usize..((centre + radius + 1.5) as usize).min(end)
        };
        for &([x, y], colour) in &self.all {
            let (x, y) = (x * scale, y * scale);
            for row in covered(y, height) {
                for column in covered(x, width) {
                    let (across, down) = (column as f32 + 0.5 - x, row as f32 + 0.5 - y);
                    let depth = radius - (across * across + down * down).sqrt();
                    if depth <= -0.5 {
                        continue;
                    }
                    let (brightness, gloss) = if self.is_lit {
                        let rise = (radius * radius - across * across - down * down).max(0.0).sqrt();
                        let lit = ((across * LIGHT[0] + down * LIGHT[1] + rise * LIGHT[2]) / radius)
                            .clamp(0.0, 1.0);
                        (0.55 + 0.5 * lit, 50.0 * lit.powi(24))
                    } else {
                        (1.0 - rim_darkness * (RIM * radius + 0.5 - depth).clamp(0.0, 1.0), 0.0)
                    };
                    let (cover, pixel) =
                        ((depth + 0.5).min(1.0), &mut pixels[4 * (row * width + column)..][..4]);
                    for part in 0..4 {
                        let own = if part < 3 {
                            (colour[part] as f32 * brightness + gloss).min(255.0)
                        } else {
                            255.0
                        };
                        pixel[part] = (own * cover + pixel[part] as f32 * (1.0 - cover) + 0.5) as u8;
                    }
                }
            }
        }
    }
}
