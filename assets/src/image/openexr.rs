//! OpenEXR files. The picture is the data window of the first layer with colour, wherever that window lies.

use std::io::Cursor;

use exr::meta::{Headers, MetaData, header::Header};
use exr::prelude::{AnyChannels, FlatSamples, ReadChannels, ReadLayers, Vec2, read};
use lanes::color::luminance;
use lanes::vector::vec3;

use super::{Depth, Image, check_size, dwa};
use crate::error::{Fault, invalid};
use crate::limits;

const FORMAT: &str = "OpenEXR";

pub fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let headers = headers(bytes)?;
    let reader = read().no_deep_data().largest_resolution_level().all_channels().all_layers().all_attributes();
    let mut layers = reader.non_parallel().from_buffered(Cursor::new(bytes)).map_err(damaged)?.layer_data;
    for layer in &mut layers {
        for channel in &mut layer.channel_data.list {
            dwa::correct(layer.encoding.compression, &channel.name, &mut channel.sample_data);
        }
    }
    let Some((layer, sources)) = layers.iter().find_map(|layer| Some((layer, color_channels(&layer.channel_data)?)))
    else {
        let names: Vec<_> =
            layers.iter().flat_map(|layer| &layer.channel_data.list).map(|channel| channel.name.to_string()).collect();
        return Err(invalid!("it has no R, G, B or Y channel, only {:.200}", names.join(", ")));
    };

    let mut image = Image::blank(FORMAT, [layer.size.0 as u64, layer.size.1 as u64], Depth::Floats)?;
    image.floats_mut().fill([0.0, 0.0, 0.0, 1.0]);
    for (channel, source) in sources.iter().enumerate() {
        let Some(source) = source else { continue };
        let values = layer.channel_data.list[*source].sample_data.values_as_f32();
        image.floats_mut().iter_mut().zip(values).for_each(|(texel, value)| texel[channel] = value);
    }
    add_chroma(&mut image, &layer.channel_data, &headers[0]);
    image.is_premultiplied = sources[3].is_some();
    image.second_of_two = matches!(sources, [Some(_), Some(_), None, _]).then_some(1);
    if layers.len() > 1 {
        image.warnings.push(format!("only one of its {} parts is used", layers.len()));
    }
    Ok(image)
}

/// Colours a grey image by the channels `RY` and `BY`, if it has them. They hold (R - Y) / Y and (B - Y) / Y.
fn add_chroma(image: &mut Image, channels: &AnyChannels<FlatSamples>, header: &Header) {
    let find = |name: &str| channels.list.iter().find(|channel| channel.name.eq(name));
    let (Some(red), Some(blue), None) = (find("RY"), find("BY"), find("G")) else { return };
    if header.shared_attributes.chromaticities.is_some() {
        image.warnings.push("its chroma is read with Rec. 709's primaries".into());
    }
    let chroma = red.sample_data.values_as_f32().zip(blue.sample_data.values_as_f32());
    for (texel, (red, blue)) in image.floats_mut().iter_mut().zip(chroma) {
        let grey = texel[0];
        let without_green = vec3((red + 1.0) * grey, 0.0, (blue + 1.0) * grey);
        let green = (grey - luminance(without_green)) / luminance(vec3(0.0, 1.0, 0.0));
        *texel = [without_green.x, green, without_green.z, texel[3]];
    }
}

/// Each part's header, if the parts are within the limits.
pub fn headers(bytes: &[u8]) -> Result<Headers, Fault> {
    let headers = MetaData::read_from_buffered(bytes, false).map_err(damaged)?.headers;
    let mut total = 0;
    for header in &headers {
        if header.channels.list.iter().any(|channel| channel.sampling != Vec2(1, 1)) {
            return Err(Fault::Unsupported(format!("{FORMAT} with subsampled channels, such as luminance/chroma,")));
        }
        let size = [header.layer_size.0 as u64, header.layer_size.1 as u64];
        check_size(size, Depth::Floats)?;
        total += size[0] * size[1] * header.channels.bytes_per_pixel as u64;
    }
    limits::check(total, limits::IMAGE_BYTES, "bytes of channels")?;
    // The reader fills every channel before it looks at the data.
    limits::check(total, limits::expanded(bytes.len()), "bytes of channels from a file this small")?;
    crate::job::charge(total);
    Ok(headers)
}

pub fn damaged(error: exr::error::Error) -> Fault {
    match error {
        exr::error::Error::NotSupported(what) => Fault::Unsupported(format!("this kind of {FORMAT} file ({what})")),
        error => Fault::damaged(FORMAT, error),
    }
}

/// The index of the channel that gives red, green, blue and alpha. A lone channel is grey.
pub fn color_channels<Samples>(channels: &AnyChannels<Samples>) -> Option<[Option<usize>; 4]> {
    let names: Vec<_> = channels.list.iter().map(|channel| channel.name.to_string()).collect();
    if names.len() == 1 {
        return Some([Some(0), Some(0), Some(0), None]);
    }
    // Renderers name channels such as `ViewLayer.Combined.R`; the plain names come first.
    let prefixes = names.iter().filter_map(|name| name.strip_suffix(".R").map(|prefix| format!("{prefix}.")));
    std::iter::once(String::new()).chain(prefixes).find_map(|prefix| {
        let find = |letter: &str| names.iter().position(|name| name.eq_ignore_ascii_case(&format!("{prefix}{letter}")));
        let [red, green, blue, alpha, grey] = ["R", "G", "B", "A", "Y"].map(find);
        red.or(green).or(blue).map(|_| [red, green, blue, alpha]).or(grey.map(|_| [grey, grey, grey, alpha]))
    })
}
