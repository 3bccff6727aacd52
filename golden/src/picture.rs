//! A picture in memory.

use std::borrow::Cow;

use lanes::color::{pq_decode, srgb_decode};

use crate::comparison::Incomparable;

/// Red, green, blue and alpha for each pixel, top row first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pixels {
    /// Display values with straight alpha.
    Bytes(Vec<[u8; 4]>),
    /// The display values of a 16-bit image.
    Shorts(Vec<[u16; 4]>),
    /// Linear light.
    Floats(Vec<[f32; 4]>),
    /// BT.2020 under the ST 2084 curve, with straight alpha.
    Pq(Vec<[u16; 4]>),
}

/// A picture whose pixels match its size.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Pixels,
}

impl Picture {
    /// A picture of this width and height.
    ///
    /// # Panics
    /// If it is empty, or the number of pixels is not width times height.
    pub fn new(size: [u32; 2], pixels: Pixels) -> Self {
        let count = match &pixels {
            Pixels::Bytes(bytes) => bytes.len(),
            Pixels::Shorts(shorts) | Pixels::Pq(shorts) => shorts.len(),
            Pixels::Floats(floats) => floats.len(),
        };
        assert!(
            count > 0 && count as u64 == u64::from(size[0]) * u64::from(size[1]),
            "{count} pixels for a size of {size:?}"
        );
        Self { size, pixels }
    }

    /// A picture from four bytes for each pixel, as most engines and the `image` crate give them.
    ///
    /// # Panics
    /// Like [`Picture::new`].
    pub fn from_rgba8(size: [u32; 2], bytes: &[u8]) -> Self {
        let (pixels, rest) = bytes.as_chunks();
        assert!(rest.is_empty(), "{} bytes are not whole pixels", bytes.len());
        Self::new(size, Pixels::Bytes(pixels.to_vec()))
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its pixels.
    pub fn pixels(&self) -> &Pixels {
        &self.pixels
    }

    /// Its red, green, blue and straight alpha, if those are bytes.
    pub fn rgba8(&self) -> Option<&[[u8; 4]]> {
        if let Pixels::Bytes(bytes) = &self.pixels { Some(bytes) } else { None }
    }
}

/// The pixels of an expected and an actual picture of one size, in a form that they share.
pub(crate) enum Pair<'a> {
    Bytes([&'a [[u8; 4]]; 2]),
    Linear([Cow<'a, [[f32; 4]]>; 2]),
}

impl<'a> Pair<'a> {
    pub fn of(expected: &'a Picture, actual: &'a Picture) -> Result<Self, Incomparable> {
        let linear = |picture: &'a Picture| match picture.pixels() {
            Pixels::Bytes(_) => Err(Incomparable::Depth),
            Pixels::Shorts(shorts) => Ok(decode(shorts, srgb_decode)),
            Pixels::Pq(shorts) => Ok(decode(shorts, pq_decode)),
            Pixels::Floats(floats) => Ok(Cow::from(floats)),
        };
        match (expected.pixels(), actual.pixels()) {
            _ if expected.size() != actual.size() => Err(Incomparable::Size(expected.size(), actual.size())),
            (Pixels::Bytes(expected), Pixels::Bytes(actual)) => Ok(Self::Bytes([expected, actual])),
            (Pixels::Pq(_), Pixels::Shorts(_) | Pixels::Floats(_))
            | (Pixels::Shorts(_) | Pixels::Floats(_), Pixels::Pq(_)) => Err(Incomparable::Primaries),
            _ => Ok(Self::Linear([linear(expected)?, linear(actual)?])),
        }
    }
}

fn decode(shorts: &[[u16; 4]], curve: fn(f32) -> f32) -> Cow<'static, [[f32; 4]]> {
    let units = shorts.iter().map(|pixel| pixel.map(|value| f32::from(value) / 65535.0));
    units.map(|[red, green, blue, alpha]| [curve(red), curve(green), curve(blue), alpha]).collect()
}
