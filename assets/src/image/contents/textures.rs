//! Every level, layer and face of KTX2 and DDS files.

use dds::Format;
use dds::header::AlphaMode;
use ktx2::{ColorPrimaries, TransferFunction};

use super::{Contents, Plane, Tags, check_total, numbered, path};
use crate::error::Fault;
use crate::image::direct_draw::DdsFile;
use crate::image::khronos::{self, Ktx2, Source};
use crate::image::surfaces::{Stack, Surface};
use crate::image::{Depth, Image};

pub fn ktx2(bytes: &[u8]) -> Result<Contents, Fault> {
    let file = khronos::parse(bytes)?;
    let (stack, mut source) = Source::open(&file)?;
    let planes =
        planes(bytes, &stack, |layer, surface| source.read(layer, surface), |image| khronos::arrange(image, &file))?;
    Ok(Contents { planes, tags: ktx2_tags(&file, &stack), unread: Vec::new() })
}

fn ktx2_tags(file: &Ktx2, stack: &Stack) -> Tags {
    let mut tags = layout_tags(stack);
    let is_float = stack.depth() == Depth::Floats;
    match file.transfer_function() {
        None => {}
        Some(TransferFunction::SRGB) if !is_float => {}
        Some(TransferFunction::Linear) if is_float => {}
        Some(TransferFunction::Linear) => tags.transfer("linear"),
        Some(other) => tags.transfer(format_args!("{other:?}")),
    }
    // A GPU goes by the format, even where the descriptor contradicts it.
    let format = file.header().format.map(|format| format!("{format:?}"));
    if let Some(format) = format.filter(|format| format.contains("SRGB") != (stack.tagged_srgb == Some(true))) {
        tags.set("format", format);
    }
    if let Some(primaries) = file.color_primaries().filter(|&primaries| primaries != ColorPrimaries::BT709) {
        tags.primaries(format_args!("{primaries:?}"));
    }
    if file.is_alpha_premultiplied() == Some(true) {
        tags.alpha("premultiplied");
    }
    for key in ["KTXanimData", "KTXcubemapIncomplete", "KTXmapRange"] {
        let value = khronos::metadata(file, key);
        if !value.is_empty() {
            tags.set_hash(key, value);
        }
    }
    tags
}

pub fn dds(bytes: &[u8]) -> Result<Contents, Fault> {
    let mut file = DdsFile::parse(bytes)?;
    // Dividing by alpha would lose the colour where it is 0.
    file.stack.format = match file.stack.format {
        Format::BC2_UNORM_PREMULTIPLIED_ALPHA => Format::BC2_UNORM,
        Format::BC3_UNORM_PREMULTIPLIED_ALPHA => Format::BC3_UNORM,
        format => format,
    };
    let mut tags = layout_tags(&file.stack);
    if file.stack.tagged_srgb == Some(false) && file.stack.depth() != Depth::Floats {
        tags.transfer("linear");
    }
    match file.header.alpha_mode() {
        AlphaMode::Unknown | AlphaMode::Straight => {}
        AlphaMode::Premultiplied => tags.alpha("premultiplied"),
        AlphaMode::Opaque => tags.alpha("opaque"),
        AlphaMode::Custom => tags.alpha("custom"),
    }
    let planes = planes(bytes, &file.stack, |layer, surface| file.read(layer, surface), |_| {})?;
    Ok(Contents { planes, tags, unread: Vec::new() })
}

fn layout_tags(stack: &Stack) -> Tags {
    let mut tags = Tags::default();
    if stack.cube {
        tags.set("layout", "cube map");
    }
    // The decoder maps -1..=1 to 0..=1, where it would pass for unsigned data.
    if format!("{:?}", stack.format).contains("SNORM") {
        tags.set("range", "signed");
    }
    tags
}

/// `read` fills a surface of a layer, and `arrange` finishes each plane.
fn planes(
    file: &[u8],
    stack: &Stack,
    mut read: impl FnMut(u32, Surface) -> Result<(), Fault>,
    arrange: impl Fn(&mut Image),
) -> Result<Vec<Plane>, Fault> {
    let sizes = stack.level_sizes()?;
    let layers = stack.layers.max(1);
    let texels: u64 = sizes.iter().map(|[width, height]| (width * height) as u64).sum();
    let layer_bytes = texels * u64::from(stack.faces()) * 4 * stack.depth().words() as u64;
    check_total(file, layers.into(), layer_bytes.saturating_mul(layers.into()))?;
    let mut planes = Vec::new();
    for level in 0..sizes.len() as u32 {
        for layer in 0..layers {
            let mut image = stack.decode_levels(level..level + 1, |surface| read(layer, surface))?;
            arrange(&mut image);
            let name = path(&[&numbered("layer", layer as usize), &numbered("level", level as usize)]);
            planes.push(Plane::of(name, image));
        }
    }
    Ok(planes)
}
