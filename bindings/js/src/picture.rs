//! Pictures as typed arrays.

use bytemuck::{cast_slice, pod_collect_to_vec};
use renderer::{AssetId, Format, Library, Pixels, compare, difference_picture};
use wasm_bindgen::prelude::*;

use crate::files::Files;

/// A picture in WebAssembly's memory.
#[wasm_bindgen]
pub struct Picture(renderer::Picture);

impl From<renderer::Picture> for Picture {
    fn from(picture: renderer::Picture) -> Self {
        Self(picture)
    }
}

#[wasm_bindgen]
impl Picture {
    /// From RGBA of so many bytes a channel: 1 for display values, 2 for PQ and 4 for floats.
    #[wasm_bindgen(constructor)]
    pub fn new(width: u32, height: u32, channel_bytes: u32, data: &[u8]) -> Result<Self, JsError> {
        let pixels = u64::from(width) * u64::from(height);
        if pixels == 0 || pixels.checked_mul(4 * u64::from(channel_bytes)) != Some(data.len() as u64) {
            let length = data.len() / channel_bytes.max(1) as usize;
            return Err(JsError::new(&format!("{length} values are not the RGBA of a {width}x{height} picture")));
        }
        let pixels = match channel_bytes {
            1 => Pixels::Bytes(pod_collect_to_vec(data)),
            2 => Pixels::Pq(pod_collect_to_vec(data)),
            4 => Pixels::Floats(pod_collect_to_vec(data)),
            _ => return Err(JsError::new("a picture's data must be bytes, a Uint16Array or a Float32Array")),
        };
        Ok(Self(renderer::Picture::new([width, height], pixels)))
    }

    /// From an image file's bytes.
    pub fn decode(name: String, bytes: Vec<u8>) -> Result<Self, JsError> {
        let files = Files::new();
        files.supply(name.clone(), bytes);
        Ok(Self(Library::new(files).picture(&AssetId::new(name))?))
    }

    /// Its width, its height, and the bytes of a channel.
    pub fn shape(&self) -> Result<Vec<u32>, JsError> {
        let [width, height] = self.0.size();
        Ok(vec![width, height, (self.bytes()?.len() / (4 * width as usize * height as usize)) as u32])
    }

    /// Its RGBA.
    pub fn data(&self) -> Result<Vec<u8>, JsError> {
        self.bytes().map(Vec::from)
    }

    /// The bytes of a file of this name.
    pub fn encode(&self, name: &str) -> Result<Vec<u8>, JsError> {
        Ok(self.0.encode(Format::of(name.as_ref())?)?)
    }

    /// How `actual` differs from it, as JSON.
    pub fn compare(&self, actual: &Self, tolerance: &str) -> Result<String, JsError> {
        let tolerance =
            serde_json::from_value(tolerance.into()).map_err(|error| JsError::new(&format!("tolerance: {error}")))?;
        let found = compare(&self.0, &actual.0, tolerance, &[]);
        Ok(serde_json::to_string(
            &found.map_err(|cause| JsError::new(&format!("the pictures cannot be compared: {cause}")))?,
        )?)
    }

    /// Where it does.
    pub fn difference(&self, actual: &Self) -> Option<Self> {
        difference_picture(&self.0, &actual.0).map(Self)
    }
}

impl Picture {
    fn bytes(&self) -> Result<&[u8], JsError> {
        match self.0.pixels() {
            Pixels::Bytes(bytes) => Ok(cast_slice(bytes)),
            Pixels::Pq(shorts) => Ok(cast_slice(shorts)),
            Pixels::Floats(floats) => Ok(cast_slice(floats)),
            _ => Err(JsError::new("an image of 16 bits must be PQ")),
        }
    }
}
