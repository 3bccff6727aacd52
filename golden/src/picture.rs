//! A picture in memory.

/// Red, green, blue and alpha for each pixel, top row first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pixels {
    /// Display values with straight alpha.
    Bytes(Vec<[u8; 4]>),
    /// Linear light, or the values of a 16-bit image in 0..=1.
    Floats(Vec<[f32; 4]>),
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
            Pixels::Floats(floats) => floats.len(),
        };
        assert!(
            count > 0 && count as u64 == u64::from(size[0]) * u64::from(size[1]),
            "{count} pixels for a size of {size:?}"
        );
        Self { size, pixels }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its pixels.
    pub fn pixels(&self) -> &Pixels {
        &self.pixels
    }
}
