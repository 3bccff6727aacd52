//! PNG, JPEG, WebP, TGA and Radiance files. Gamma, colour profiles and orientation tags are ignored, as glTF requires.

use std::io::Cursor;

use image::codecs::{hdr::HdrDecoder, png::PngDecoder, tga::TgaDecoder, webp::WebPDecoder};
use image::{ColorType, DynamicImage, ImageDecoder, ImageResult};
use zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::JpegDecoder;

use super::meaning::CodePoints;
use super::{Depth, Image};
use crate::error::{Fault, invalid};

pub fn png(bytes: &[u8]) -> Result<Image, Fault> {
    // For a few rows and the other chunks. A colour profile that inflates past it is skipped.
    let besides_texels = 4 * bytes.len() + (4 << 20);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(besides_texels as u64);
    let image = decode("PNG", PngDecoder::with_limits(Cursor::new(bytes), limits))?;
    let limits = png::Limits { bytes: besides_texels };
    let header = png::Decoder::new_with_limits(Cursor::new(bytes), limits).read_info().ok();
    let chunk = header.and_then(|header| header.info().coding_independent_code_points);
    let code_points = chunk.map(|it| CodePoints { primaries: it.color_primaries, transfer: it.transfer_function });
    Ok(Image { code_points, ..image })
}

pub fn webp(bytes: &[u8]) -> Result<Image, Fault> {
    decode("WebP", WebPDecoder::new(Cursor::new(bytes)))
}

pub fn tga(bytes: &[u8]) -> Result<Image, Fault> {
    decode("TGA", TgaDecoder::new(Cursor::new(bytes)))
}

pub fn radiance(bytes: &[u8]) -> Result<Image, Fault> {
    const FORMAT: &str = "Radiance HDR";
    // Strict mode knows only one of the signatures that tools write.
    let decoder = HdrDecoder::new_nonstrict(bytes).map_err(|error| Fault::damaged(FORMAT, error))?;
    let exposure = decoder.metadata().exposure.unwrap_or(1.0);
    if !(exposure > 0.0 && exposure.is_finite()) {
        return Err(invalid!("its EXPOSURE of {exposure} is not a positive number"));
    }
    let mut image = decode(FORMAT, Ok(decoder))?;
    if exposure != 1.0 {
        image.floats_mut().iter_mut().flat_map(|texel| &mut texel[..3]).for_each(|channel| *channel /= exposure);
    }
    Ok(image)
}

/// Only the strict mode tells that something is amiss, so it goes first.
pub fn jpeg(bytes: &[u8]) -> Result<Image, Fault> {
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    decode_jpeg(bytes, true).or_else(|complaint| {
        // The lenient mode makes up what is missing. Nothing is, if what follows the file makes no difference.
        let followed_by = |filler: u8| decode_jpeg(&[bytes, &[filler; 64], &END_OF_IMAGE].concat(), false);
        let image = followed_by(0).map_err(|_| complaint.clone())?;
        if !followed_by(0xAA).is_ok_and(|other| other.words == image.words) {
            return Err(Fault::damaged("JPEG", "it is cut short"));
        }
        Ok(Image { repairs: vec![format!("it is read leniently, since it {complaint}")], ..image })
    })
}

fn decode_jpeg(bytes: &[u8], is_strict: bool) -> Result<Image, Fault> {
    let (width, height) = jpeg_headers(bytes)?.dimensions().unwrap_or_default();
    let mut image = Image::blank("JPEG", [width as u64, height as u64], Depth::Bytes)?;
    let decoded = jpeg_decoder(bytes, is_strict).decode_into(packed_end(&mut image, 3));
    decoded.map_err(|error| Fault::damaged("JPEG", error))?;
    spread::<u8>(&mut image, u8::MAX);
    Ok(image)
}

/// A decoder that has read the headers.
pub fn jpeg_headers(bytes: &[u8]) -> Result<JpegDecoder<ZCursor<&[u8]>>, Fault> {
    let mut decoder = jpeg_decoder(bytes, false);
    decoder.decode_headers().map_err(|error| Fault::damaged("JPEG", error))?;
    Ok(decoder)
}

fn jpeg_decoder(bytes: &[u8], is_strict: bool) -> JpegDecoder<ZCursor<&[u8]>> {
    let options =
        DecoderOptions::default().set_strict_mode(is_strict).set_max_width(usize::MAX).set_max_height(usize::MAX);
    // This turns its SIMD off, which rounds differently, and which any other crate of a build can have compiled in.
    let options = options.set_use_unsafe(false);
    JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(ColorSpace::RGB))
}

fn decode(format: &'static str, decoder: ImageResult<impl ImageDecoder>) -> Result<Image, Fault> {
    let damaged = |error| Fault::damaged(format, error);
    let decoder = decoder.map_err(damaged)?;
    let size = <[u32; 2]>::from(decoder.dimensions()).map(u64::from);
    let color = decoder.color_type();
    let depth = match color.bytes_per_pixel() / color.channel_count() {
        1 => Depth::Bytes,
        2 => Depth::Shorts,
        _ => Depth::Floats,
    };
    let mut image = Image::blank(format, size, depth)?;
    match color {
        ColorType::Rgba8 | ColorType::Rgb8 | ColorType::Rgb32F => {
            decoder.read_image(packed_end(&mut image, color.channel_count().into())).map_err(damaged)?;
            match color {
                ColorType::Rgb8 => spread::<u8>(&mut image, u8::MAX),
                ColorType::Rgb32F => spread::<f32>(&mut image, 1.0),
                _ => {}
            }
        }
        _ => {
            let decoded = DynamicImage::from_decoder(decoder).map_err(damaged)?;
            match depth {
                Depth::Bytes => bytemuck::cast_slice_mut(&mut image.words).copy_from_slice(&decoded.into_rgba8()),
                _ => {
                    let channels = image.floats_mut().as_flattened_mut();
                    channels
                        .iter_mut()
                        .zip(decoded.into_rgba16().iter())
                        .for_each(|(to, &from)| *to = f32::from(from) / 65535.0);
                }
            }
        }
    }
    Ok(image)
}

/// The end of an image's memory, with room for texels of fewer channels. Decoding there spares a second copy.
fn packed_end(image: &mut Image, channels: usize) -> &mut [u8] {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut image.words);
    let start = bytes.len() / 4 * (4 - channels);
    &mut bytes[start..]
}

/// Turns the three-channel texels in [`packed_end`] into four-channel ones, front to back.
fn spread<T: bytemuck::Pod>(image: &mut Image, opaque: T) {
    let channels: &mut [T] = bytemuck::cast_slice_mut(&mut image.words);
    let texels = channels.len() / 4;
    for texel in 0..texels {
        let from = &channels[texels + 3 * texel..][..3];
        let spread = [from[0], from[1], from[2], opaque];
        channels[4 * texel..][..4].copy_from_slice(&spread);
    }
}
