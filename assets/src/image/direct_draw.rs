//! DDS files, with either header.

use dds::header::{AlphaMode, Header, ParseOptions};
use dds::{Format, PixelInfo};

use super::Image;
use super::surfaces::{Stack, Surface};
use crate::error::{Fault, invalid};

const CONTAINER: &str = "DDS";

/// A file whose header has been read.
pub struct DdsFile<'a> {
    pub header: Header,
    pub stack: Stack,
    data: &'a [u8],
}

pub fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let file = DdsFile::parse(bytes)?;
    let mut image = file.stack.decode(|surface| file.read(0, surface))?;
    // The decoder has already divided the colours of these two formats.
    let is_divided =
        matches!(file.stack.format, Format::BC2_UNORM_PREMULTIPLIED_ALPHA | Format::BC3_UNORM_PREMULTIPLIED_ALPHA);
    image.is_premultiplied = file.header.alpha_mode() == AlphaMode::Premultiplied && !is_divided;
    if file.header.alpha_mode() == AlphaMode::Opaque {
        image.blocks.iter_mut().for_each(|blocks| blocks.is_opaque = true);
        image.change_texels(|[red, green, blue, _]| [red, green, blue, 1.0]);
    }
    Ok(image)
}

impl<'a> DdsFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        // Many tools get a flag or a count in the header slightly wrong, in ways that the file's length settles.
        let options = ParseOptions::new_permissive(Some(bytes.len() as u64));
        let mut data = bytes;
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
        Ok(Self { header, stack, data })
    }

    /// Fills a surface of a layer. Each face of each layer is stored in turn, with all its levels.
    pub fn read(&self, layer: u32, surface: Surface) -> Result<(), Fault> {
        let faces_before = u64::from(layer) * u64::from(self.stack.faces()) + u64::from(surface.face);
        let face_start = faces_before.saturating_mul(self.bytes_above(self.stack.levels));
        let start = usize::try_from(face_start.saturating_add(self.bytes_above(surface.level))).unwrap_or(usize::MAX);
        surface.read(&mut self.data.get(start..).unwrap_or_default())
    }

    /// Of one face's levels before this one.
    fn bytes_above(&self, level: u32) -> u64 {
        let bytes_in = |level| PixelInfo::from(self.stack.format).surface_bytes(self.header.size().get_mipmap(level));
        (0..level.min(32) as u8).filter_map(bytes_in).fold(0, u64::saturating_add)
    }
}
