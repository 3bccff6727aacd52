//! Text over the finished picture: quads of whole pixels, which read a glyph atlas.

use lanes::color::srgb_encode;
use lanes::prelude::*;

use crate::records::Rect;
use crate::texture::Textures;
use crate::tonemap::Display;

/// Pixels along the edge of a cell of the grid that quads are binned into.
pub const CELL: i32 = 32;

/// Where the text is.
#[derive(Clone, Copy, Value)]
pub struct Overlay<F: Real> {
    /// The handle of the bins: a row for each cell with the start and end rows of its [`Quad`]s, followed by the quads.
    pub cells: BufferHandle<F>,
    /// Cells across the picture; 0 without text.
    pub columns: Int<F>,
    /// The atlas's handle among the texels. Each word is a coverage, 0..=255.
    pub atlas: BufferHandle<F>,
}

/// A glyph, or the background of a text.
#[derive(Clone, Copy, Value)]
pub struct Quad<F: Real> {
    /// The pixels that it covers.
    pub pixels: Rect<F>,
    /// Linear, with straight alpha.
    pub color: Vec4<F>,
    /// The first of its texels in the atlas, where they lie line by line; negative if it is solid.
    pub first_texel: Int<F>,
}

/// Lays the text over a pixel of display values with straight alpha.
#[kernel]
pub fn with_text<F: Real>(
    textures: &Textures<'_, F::Memory>,
    display: Display,
    overlay: Overlay<Uniform<F>>,
    under: Vec4<F>,
    [x, y]: [Int<F>; 2],
) -> Vec4<F> {
    let cells = open::<F>(textures.records.rows, overlay.cells);
    let atlas = open::<F>(textures.texels, overlay.atlas);
    let [first, end, ..] = F::row(cells, (y >> CELL.ilog2()) * Int::splat(overlay.columns) + (x >> CELL.ilog2()));
    let (_, color) = repeat_while(
        (first, under),
        |(row, _)| row.less(end),
        |(row, under): (Int<F>, Vec4<F>), active| {
            let Quad { pixels: Rect { left, top, right, bottom }, color, first_texel } = read(cells, row);
            let is_inside = x.greater_eq(left) & x.less_eq(right) & y.greater_eq(top) & y.less_eq(bottom);
            let color = when(active & is_inside, under, || {
                let coverage = when(first_texel.greater(-1), F::from(1.0), || {
                    F::word(atlas, first_texel + (y - top) * (right - left + 1) + (x - left)).to_real() * (1.0 / 255.0)
                });
                let ink = match display {
                    Display::Sdr => color.xyz().map(|channel| srgb_encode(channel.saturate())),
                    _ => color.xyz(),
                };
                over(ink, color.w * coverage, under)
            });
            (row + Quad::<F>::ROWS, color)
        },
    );
    color
}

/// Porter and Duff 1984, "Compositing Digital Images", for straight alpha.
#[kernel]
fn over<F: Real>(ink: Vec3<F>, alpha: F, under: Vec4<F>) -> Vec4<F> {
    let total = under.w.mix(F::from(1.0), alpha);
    under.xyz().mix(ink, alpha / total.at_least(1e-6)).extend(total)
}
