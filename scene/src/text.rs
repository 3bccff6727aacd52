//! Laying text out as quads over a glyph atlas, and sorting those into the cells that the overlay kernel reads.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use assets::error::{Fault, guarded, invalid};
use assets::font::{Bitmap, Font, Typesetter};
use assets::{Blob, limits};
use lanes::number::{Row, Value, Word, to_rows};
use shared_math::overlay::{CELL, Quad};
use shared_math::records::Rect;

use crate::settings::Text;

/// Subpixel positions for a glyph within a pixel, so that even spacing stays even.
const PHASES: f64 = 4.0;
/// How far a background extends to the left and the right of the text, as a fraction of the font size.
const PADDING: f64 = 0.2;

/// The buffers of a [`shared_math::overlay::Overlay`].
#[derive(Clone, Debug)]
pub struct TextOverlay {
    pub cells: Blob,
    pub columns: usize,
    pub atlas: Blob,
}

/// Collects the quads of a picture's texts, from back to front.
pub struct Page {
    size: [u32; 2],
    quads: Vec<Quad<f32>>,
    atlas: Vec<Word>,
    /// By font, size, glyph and phase.
    glyphs: HashMap<(*const u8, u64, u16, u8), (Bitmap, Word)>,
    characters: usize,
    pixels: u64,
}

impl Page {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, quads: Vec::new(), atlas: Vec::new(), glyphs: HashMap::new(), characters: 0, pixels: 0 }
    }

    pub fn add(&mut self, text: &Text, font: &Font) -> Result<(), Fault> {
        self.characters += text.text.chars().count();
        limits::check(self.characters, limits::TEXT_CHARACTERS, "characters of text")?;
        guarded("a font", || {
            let mut typesetter = Typesetter::new(font, text.size as f32)?;
            let lines = Vec::from_iter(text.text.lines().map(|line| typesetter.shape(&line.replace('\t', "    "))));
            refuse_missing(&typesetter.missing)?;
            let [left, top] = text.position;
            let [ascent, pitch] = typesetter.ascent_and_pitch();
            let width = lines.iter().fold(0.0, |width, line| line.width.max(width));
            let padding = PADDING * text.size;
            let extent = [(width + 2.0 * padding).round(), (pitch * lines.len() as f64).round()];
            self.push([(left - padding).round(), top.round()], extent, text.background, -1)?;
            for (number, line) in lines.iter().enumerate() {
                let baseline = top.round() + (ascent + pitch * number as f64).round();
                for &(glyph, [x, y]) in &line.glyphs {
                    self.place(font, &mut typesetter, text, glyph, [left + x, baseline - y.round()])?;
                }
            }
            Ok(())
        })
    }

    fn place(
        &mut self,
        font: &Font,
        typesetter: &mut Typesetter,
        text: &Text,
        glyph: u16,
        [x, y]: [f64; 2],
    ) -> Result<(), Fault> {
        let x = (x * PHASES).round() / PHASES;
        let key = (font.identity(), text.size.to_bits(), glyph, ((x - x.floor()) * PHASES) as u8);
        if !self.glyphs.contains_key(&key) {
            let (bitmap, coverage) = typesetter.rasterize(glyph, (x - x.floor()) as f32)?;
            limits::check(self.atlas.len() + coverage.len(), limits::GLYPH_PIXELS, "pixels of glyphs")?;
            self.glyphs.insert(key, (bitmap, self.atlas.len() as Word));
            self.atlas.extend(coverage.into_iter().map(Word::from));
        }
        let (Bitmap { offset, size }, first_texel) = self.glyphs[&key];
        self.push([x.floor() + offset[0], y + offset[1]], size, text.color, first_texel)
    }

    fn push(&mut self, corner: [f64; 2], size: [f64; 2], color: [f64; 4], first_texel: Word) -> Result<(), Fault> {
        let seen = [0, 1].map(|axis| (corner[axis] + size[axis]).min(self.size[axis].into()) - corner[axis].max(0.0));
        if color[3] == 0.0 || seen.iter().any(|&side| side <= 0.0) {
            return Ok(());
        }
        self.pixels += (seen[0] * seen[1]) as u64;
        let [left, top, right, bottom] =
            [corner[0], corner[1], corner[0] + size[0] - 1.0, corner[1] + size[1] - 1.0].map(|at| (at as i32).into());
        let color = color.map(|channel| channel as f32).into();
        self.quads.push(Quad { pixels: Rect { left, top, right, bottom }, color, first_texel: first_texel.into() });
        limits::check(self.pixels, limits::TEXT_PIXELS, "pixels under text")
    }

    /// `None` if nothing shows.
    pub fn finish(self) -> Option<TextOverlay> {
        let [columns, rows] = self.size.map(|side| side.div_ceil(CELL as u32) as i32);
        let mut lists = vec![Vec::new(); (columns * rows) as usize];
        for quad in &self.quads {
            let Rect { left, top, right, bottom } = quad.pixels;
            for row in top.get().max(0) / CELL..rows.min(bottom.get() / CELL + 1) {
                for column in left.get().max(0) / CELL..columns.min(right.get() / CELL + 1) {
                    lists[(row * columns + column) as usize].push(quad);
                }
            }
        }
        let mut cells: Vec<Row> = vec![[0; 4]; lists.len()];
        for (cell, quads) in lists.into_iter().enumerate() {
            let first = cells.len() as Word;
            cells[cell] = [first, first + quads.len() as Word * Quad::<f32>::ROWS, 0, 0];
            quads.into_iter().for_each(|&quad| to_rows(quad, &mut cells));
        }
        let cells = Arc::new(cells.into_flattened());
        let atlas = Arc::new(self.atlas);
        (!self.quads.is_empty()).then_some(TextOverlay { cells, columns: columns as usize, atlas })
    }
}

/// Every character that a font lacks is drawn as the same box, so a golden could not tell one such text from another.
fn refuse_missing(characters: &BTreeSet<char>) -> Result<(), Fault> {
    if characters.is_empty() {
        return Ok(());
    }
    let spell = |&character: &char| format!("U+{:04X} ({character})", u32::from(character));
    let listed = Vec::from_iter(characters.iter().take(8).map(spell)).join(", ");
    Err(invalid!("the font has no glyph for {listed}; set `font` to a file that has"))
}
