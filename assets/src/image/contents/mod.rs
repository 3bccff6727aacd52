//! All that an image file holds, for comparing it with another. Drawing takes only an [`Image`] from it.

mod animation;
mod common;
mod parts;
mod tags;
mod textures;

use lanes::number::Word;

pub(super) use common::{jpeg, png, radiance, tga, webp};
pub(super) use parts::openexr;
pub use tags::Tags;
pub(super) use textures::{dds, ktx2};

use super::{Depth, Image};
use crate::error::Fault;
use crate::limits;

/// Every texel of a file, and what the file says that they mean.
#[derive(Debug, Default)]
pub struct Contents {
    /// Each has a name of its own.
    pub planes: Vec<Plane>,
    /// What the texels mean.
    pub tags: Tags,
    /// What the file holds that cannot be decoded.
    pub unread: Vec<&'static str>,
}

/// One rectangle of texels, top row first.
#[derive(Debug)]
pub struct Plane {
    /// Such as `layer 1, level 2`, `channel Z` or `frame 3`. Empty for the file's main picture.
    pub name: String,
    /// Width and height. A cube map's six faces are one above the other.
    pub size: [u32; 2],
    /// Its texels.
    pub texels: Texels,
}

/// The texels of a [`Plane`].
#[derive(Debug)]
pub enum Texels {
    /// Four channels, stored as an [`Image`]'s are.
    Rgba(Depth, Vec<Word>),
    /// Like [`Depth::Shorts`], under the ST 2084 curve.
    Pq(Vec<Word>),
    /// One channel.
    Scalar(Vec<f32>),
}

impl Contents {
    /// Those of a file with one picture and no tags.
    fn of(image: Image) -> Self {
        Self { planes: vec![Plane::of(String::new(), image)], ..Self::default() }
    }
}

impl Plane {
    /// The image must have one level.
    fn of(name: String, image: Image) -> Self {
        let size = [image.size[0], image.size[1] * if image.cube { 6 } else { 1 }];
        let is_pq = image.is_pq() && image.depth == Depth::Shorts;
        let texels = if is_pq { Texels::Pq(image.words) } else { Texels::Rgba(image.depth, image.words) };
        Self { name, size, texels }
    }
}

/// Such as `level 2`. Empty for number 0, so that the main picture has the same name in every format.
fn numbered(noun: &str, number: usize) -> String {
    if number == 0 { String::new() } else { format!("{noun} {number}") }
}

/// Joins the steps that lead to a plane or a tag.
fn path(steps: &[&str]) -> String {
    Vec::from_iter(steps.iter().copied().filter(|step| !step.is_empty())).join(", ")
}

/// Refuses a file whose `count` layers, channels or frames would take `bytes` in all.
fn check_total(file: &[u8], count: u64, bytes: u64) -> Result<(), Fault> {
    limits::check(count, limits::IMAGE_LAYERS, "layers, channels or frames")?;
    limits::check(bytes, limits::CONTENTS_BYTES, "bytes of texels in all")?;
    // One picture is bounded by its size, as it is when it is drawn.
    limits::check(
        if count > 1 { bytes } else { 0 },
        limits::expanded(file.len()),
        "bytes of texels from a file this small",
    )
}
