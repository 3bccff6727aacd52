//! Fonts: shaping a line, and rasterizing a glyph. Nothing is hinted.

use std::collections::BTreeSet;
use std::sync::Arc;

use swash::FontRef;
use swash::scale::{Render, ScaleContext, Source};
use swash::shape::{Direction, ShapeContext};
use swash::text::{Codepoint, Script};
use unicode_bidi::ParagraphBidiInfo;

use crate::error::{Fault, guarded, invalid};
use crate::limits;

/// A TrueType or OpenType file; without one, Noto Sans.
#[derive(Clone, Debug, Default)]
pub struct Font(Option<Arc<[u8]>>);

impl Font {
    pub fn new(bytes: Vec<u8>) -> Result<Self, Fault> {
        let font = Self(Some(bytes.into()));
        let has_outlines =
            guarded("a font", || Ok(ScaleContext::new().builder(font.parsed()?).build().has_outlines()))?;
        if has_outlines { Ok(font) } else { Err(invalid!("the font has no outlines that can be read")) }
    }

    pub fn bytes(&self) -> &[u8] {
        self.0.as_deref().unwrap_or(notosans::REGULAR_TTF)
    }

    pub fn identity(&self) -> *const u8 {
        self.0.as_ref().map_or(std::ptr::null(), |bytes| bytes.as_ptr())
    }

    fn parsed(&self) -> Result<FontRef<'_>, Fault> {
        FontRef::from_index(self.bytes(), 0).ok_or_else(|| invalid!("not a TrueType or OpenType font"))
    }
}

/// Where a glyph's pixels lie from its origin, with y downwards.
#[derive(Clone, Copy, Default)]
pub struct Bitmap {
    pub offset: [f64; 2],
    pub size: [f64; 2],
}

#[derive(Default)]
pub struct ShapedLine {
    /// From left to right, each with its offset along and above the baseline.
    pub glyphs: Vec<(u16, [f64; 2])>,
    pub width: f64,
}

/// One font at one size.
pub struct Typesetter<'a> {
    font: FontRef<'a>,
    size: f32,
    shaping: ShapeContext,
    scaling: ScaleContext,
    /// The characters that came out as the font's placeholder.
    pub missing: BTreeSet<char>,
}

impl<'a> Typesetter<'a> {
    pub fn new(font: &'a Font, size: f32) -> Result<Self, Fault> {
        let shaping = ShapeContext::new();
        let scaling = ScaleContext::new();
        Ok(Self { font: font.parsed()?, size, shaping, scaling, missing: BTreeSet::new() })
    }

    /// The height of a line above its baseline, and from one baseline to the next.
    pub fn ascent_and_pitch(&self) -> [f64; 2] {
        let metrics = self.font.metrics(&[]).scale(self.size);
        [metrics.ascent, metrics.ascent + metrics.descent + metrics.leading].map(f64::from)
    }

    pub fn shape(&mut self, text: &str) -> ShapedLine {
        let mut line = ShapedLine::default();
        if !text.is_empty() {
            let (levels, runs) = ParagraphBidiInfo::new(text, None).visual_runs(0..text.len());
            runs.into_iter().for_each(|run| self.append(&text[run.clone()], levels[run.start].is_rtl(), &mut line));
        }
        line
    }

    fn append(&mut self, run: &str, right_to_left: bool, line: &mut ShapedLine) {
        let is_telling = |script: &Script| ![Script::Common, Script::Inherited, Script::Unknown].contains(script);
        let script = run.chars().map(Codepoint::script).find(is_telling).unwrap_or(Script::Latin);
        let direction = if right_to_left { Direction::RightToLeft } else { Direction::LeftToRight };
        let mut shaper = self.shaping.builder(self.font).size(self.size).script(script).direction(direction).build();
        let mut clusters = Vec::new();
        shaper.add_str(run);
        shaper.shape_with(|cluster| {
            if cluster.glyphs.iter().any(|glyph| glyph.id == 0) {
                let source = run.get(cluster.source.to_range()).unwrap_or_default();
                self.missing.extend(source.chars().filter(|&character| self.font.charmap().map(character) == 0));
            }
            clusters.push(cluster.glyphs.to_vec());
        });
        if right_to_left {
            clusters.reverse();
        }
        for glyph in clusters.into_iter().flatten() {
            line.glyphs.push((glyph.id, [line.width + f64::from(glyph.x), glyph.y.into()]));
            line.width += f64::from(glyph.advance);
        }
    }

    /// A glyph's coverage, line by line, when its origin lies `phase` to the right of a pixel's edge.
    pub fn rasterize(&mut self, glyph: u16, phase: f32) -> Result<(Bitmap, Vec<u8>), Fault> {
        let mut scaler = self.scaling.builder(self.font).size(self.size).build();
        let Some(bounds) = scaler.scale_outline(glyph).map(|outline| outline.bounds()) else {
            return Ok(Default::default());
        };
        let pixels = f64::from(bounds.width() + 2.0) * f64::from(bounds.height() + 2.0);
        limits::check(pixels as u64, limits::GLYPH_PIXELS, "pixels of glyphs")?;
        let image = Render::new(&[Source::Outline]).offset([phase, 0.0].into()).render(&mut scaler, glyph);
        Ok(image.map_or_else(Default::default, |image| {
            let at = image.placement;
            (
                Bitmap { offset: [at.left, -at.top].map(f64::from), size: [at.width, at.height].map(f64::from) },
                image.data,
            )
        }))
    }
}
