//! The tags and frames of PNG, JPEG, WebP, TGA and Radiance files.

use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::{hdr::HdrDecoder, png::PngDecoder, webp::WebPDecoder};
use png::ScaledFloat;

use super::animation::FirstFrame;
use super::{Contents, Tags};
use crate::error::Fault;
use crate::image::common;

pub fn png(bytes: &[u8]) -> Result<Contents, Fault> {
    let mut contents = Contents::of(common::png(bytes)?);
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    let reader = decoder.read_info().map_err(|error| Fault::damaged("PNG", error))?;
    let info = reader.info();
    contents.tags = png_tags(info);
    match (info.animation_control, info.bit_depth) {
        (None, _) => {}
        (Some(_), png::BitDepth::Sixteen) => contents.unread.push("the frames of a 16-bit animation"),
        (Some(_), _) => {
            let frames = PngDecoder::new(Cursor::new(bytes)).and_then(PngDecoder::apng);
            let first = if info.frame_control.is_some() { FirstFrame::Same } else { FirstFrame::Separate };
            contents.add_frames(bytes, frames.map_err(|error| Fault::damaged("PNG", error))?, first)?;
        }
    }
    Ok(contents)
}

fn png_tags(info: &png::Info) -> Tags {
    let mut tags = png_color_space(info);
    tags.exif(info.exif_metadata.as_deref());
    if let Some(density) = info.pixel_dims.filter(|density| density.xppu != density.yppu) {
        tags.pixel_aspect(density.yppu as f32 / density.xppu as f32);
    }
    if let Some(volume) = info.mastering_display_color_volume {
        tags.set_hash("mastering display", format!("{volume:?}").as_bytes());
    }
    if let Some(light) = info.content_light_level {
        let levels = [light.max_content_light_level, light.max_frame_average_light_level];
        tags.set("content light level", format_args!("{levels:?}"));
    }
    tags
}

/// The first there is of `cICP`, `iCCP`, `sRGB`, and `gAMA` with `cHRM` overrides the rest.
fn png_color_space(info: &png::Info) -> Tags {
    let mut tags = Tags::default();
    if let Some(points) = info.coding_independent_code_points {
        let full_range = points.is_video_full_range_image.into();
        tags.code_points([points.color_primaries, points.transfer_function, points.matrix_coefficients, full_range]);
    } else if info.icc_profile.is_some() {
        tags.icc_profile(info.icc_profile.as_deref());
    } else if info.srgb.is_none() {
        if let Some(encoding) = info.gama_chunk {
            tags.gamma(1.0 / encoding.into_value());
        }
        if let Some(points) = info.chrm_chunk {
            let points = [points.red, points.green, points.blue, points.white];
            tags.chromaticities(points.map(|(x, y)| [x, y].map(ScaledFloat::into_value)));
        }
    }
    tags
}

pub fn jpeg(bytes: &[u8]) -> Result<Contents, Fault> {
    let image = common::jpeg(bytes)?;
    let unread = Vec::from_iter((!image.repairs.is_empty()).then_some("the malformed parts of a JPEG"));
    let mut contents = Contents { unread, ..Contents::of(image) };
    let headers = common::jpeg_headers(bytes)?;
    contents.tags.icc_profile(headers.icc_profile().as_deref());
    contents.tags.exif(headers.exif().map(Vec::as_slice));
    let info = headers.info().unwrap_or_default();
    if info.multi_picture_information.is_some() || !info.gain_map_info.is_empty() {
        contents.unread.push("the gain map or other pictures after the first");
    }
    if info.components == 4 {
        contents.unread.push("the inks of a CMYK picture");
    }
    Ok(contents)
}

pub fn webp(bytes: &[u8]) -> Result<Contents, Fault> {
    let damaged = |error| Fault::damaged("WebP", error);
    let mut contents = Contents::of(common::webp(bytes)?);
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    contents.tags.icc_profile(decoder.icc_profile().map_err(damaged)?.as_deref());
    contents.tags.exif(decoder.exif_metadata().map_err(damaged)?.as_deref());
    if decoder.has_animation() {
        contents.add_frames(bytes, decoder, FirstFrame::Same)?;
    }
    Ok(contents)
}

pub fn tga(bytes: &[u8]) -> Result<Contents, Fault> {
    const PREMULTIPLIED: u8 = 4;
    let mut contents = Contents::of(common::tga(bytes)?);
    if matches!(bytes.get(..18), Some([_, _, 2 | 10, .., 16, descriptor]) if descriptor & 0xF == 1) {
        contents.unread.push("the alpha bit of 16-bit pixels");
    }
    let Some(extension) = tga_extension(bytes) else { return Ok(contents) };
    let short = |at: usize| f32::from(u16::from_le_bytes([extension[at], extension[at + 1]]));
    let ratio = |at: usize| (short(at + 2) > 0.0).then(|| short(at) / short(at + 2));
    ratio(474).into_iter().for_each(|aspect| contents.tags.pixel_aspect(aspect));
    ratio(478).into_iter().for_each(|gamma| contents.tags.gamma(gamma));
    if extension[482..486] != [0; 4] {
        contents.unread.push("the colour correction table");
    }
    if extension[494] == PREMULTIPLIED {
        contents.tags.alpha("premultiplied");
    }
    Ok(contents)
}

/// The extension area of TGA 2.0, which the footer points to.
fn tga_extension(bytes: &[u8]) -> Option<&[u8; 495]> {
    let offsets: &[u8; 8] = bytes.strip_suffix(b"TRUEVISION-XFILE.\0")?.last_chunk()?;
    let start = u32::from_le_bytes(*offsets.first_chunk()?) as usize;
    bytes.get(start..).filter(|_| start > 0)?.first_chunk()
}

pub fn radiance(bytes: &[u8]) -> Result<Contents, Fault> {
    let mut contents = Contents::of(common::radiance(bytes)?);
    let header = HdrDecoder::new_nonstrict(bytes).map_err(|error| Fault::damaged("Radiance HDR", error))?.metadata();
    // Radiance gives height over width.
    contents.tags.pixel_aspect(1.0 / header.pixel_aspect_ratio.unwrap_or(1.0));
    if let Some(factors) = header.color_correction.filter(|&factors| factors != (1.0, 1.0, 1.0)) {
        contents.tags.set("colour correction", format_args!("{factors:?}"));
    }
    if let Some((_, line)) = header.custom_attributes.iter().rfind(|(key, _)| key == "PRIMARIES") {
        let numbers = Vec::from_iter(line.split_whitespace().map(|number| number.parse().unwrap_or(f32::NAN)));
        match numbers.as_chunks().0.try_into() {
            // Some tools write zeros for "unknown".
            Ok(points) if points == [[0.0; 2]; 4] => {}
            Ok(points) => contents.tags.chromaticities(points),
            Err(_) => contents.tags.primaries(line),
        }
    }
    Ok(contents)
}
