//! DDS files, with either header.

use dds::header::{Header, ParseOptions};
use dds::{Format, PixelInfo};

use super::Image;
use super::surfaces::Stack;
use crate::error::{Fault, invalid};

const CONTAINER: &str = "DDS";

pub fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    // Many tools get a flag or a count in the header slightly wrong, in ways that the file's length settles.
    let (mut data, options) = (bytes, ParseOptions::new_permissive(Some(bytes.len() as u64)));
    let header = Header::read(&mut data, &options).map_err(|error| Fault::damaged(CONTAINER, error))?;
    let format = Format::from_header(&header).map_err(|error| Fault::damaged(CONTAINER, error))?;
    if header.is_volume() {
        return Err(Fault::Unsupported("a volume texture".into()));
    }
    if header.dx9().and_then(|legacy| legacy.cube_map_faces()).is_some_and(|faces| faces.count() != 6) {
        return Err(invalid!("its cube lacks some faces"));
    }
    let stack = Stack {
        container: CONTAINER,
        size: [header.width(), header.height()],
        format,
        levels: header.mipmap_count().get(),
        cube: header.is_cube_map(),
        layers: header.array_size(),
        // The legacy header has no way to say.
        tagged_srgb: header.dx10().map(|_| header.is_srgb()),
    };
    let smaller_levels = (1..stack.levels.min(32))
        .filter_map(|level| PixelInfo::from(format).surface_bytes(header.size().get_mipmap(level as u8)));
    let between_faces = smaller_levels.fold(0, u64::saturating_add);
    stack.decode(|surface| {
        if surface.face > 0 {
            data = data.get(between_faces as usize..).unwrap_or_default();
        }
        surface.read(&mut data)
    })
}
