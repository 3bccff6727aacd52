//! Every part, channel and level of an OpenEXR file.

use std::collections::BTreeSet;
use std::io::Cursor;

use exr::meta::attribute::{IntegerBounds, LevelMode};
use exr::meta::header::Header;
use exr::meta::{BlockDescription, mip_map_levels, rip_map_levels};
use exr::prelude::{AnyChannels, FlatSamples, Levels, ReadChannels, ReadLayers, Text, Vec2, read};

use super::{Contents, Plane, Tags, Texels, check_total, numbered, path};
use crate::error::{Fault, invalid};
use crate::image::openexr::{color_channels, damaged, headers};
use crate::image::{Depth, dwa};

type Channels = AnyChannels<Levels<FlatSamples>>;

struct Level {
    name: String,
    size: Vec2<usize>,
}

pub fn openexr(bytes: &[u8]) -> Result<Contents, Fault> {
    let headers = headers(bytes)?;
    check_parts(bytes, &headers)?;
    let reader = read().no_deep_data().all_resolution_levels().all_channels().all_layers().all_attributes();
    let parts = reader.non_parallel().from_buffered(Cursor::new(bytes)).map_err(damaged)?.layer_data;
    let mut contents = Contents::default();
    for (index, (header, mut part)) in headers.iter().zip(parts).enumerate() {
        for channel in &mut part.channel_data.list {
            for samples in channel.sample_data.levels_as_slice_mut() {
                dwa::correct(header.compression, &channel.name, samples);
            }
        }
        let mut tags = attributes(header);
        // The name of a lone part is a comment; among several, it is how they are found.
        if let Some(name) = header.own_attributes.layer_name.as_ref().filter(|_| headers.len() > 1) {
            tags.set("part name", name);
        }
        let name = numbered("part", index);
        let planes = planes(&part.channel_data, &levels(header), &mut tags);
        contents.planes.extend(planes.into_iter().map(|plane| Plane { name: path(&[&name, &plane.name]), ..plane }));
        contents.tags.add_within(&name, tags);
    }
    if BTreeSet::from_iter(contents.planes.iter().map(|plane| &plane.name)).len() < contents.planes.len() {
        return Err(invalid!("two of its channels have the same name"));
    }
    Ok(contents)
}

fn check_parts(bytes: &[u8], headers: &[Header]) -> Result<(), Fault> {
    if headers.iter().any(|header| header.deep) {
        return Err(Fault::Unsupported("deep data".into()));
    }
    let channels = |header: &Header| header.channels.list.len() as u64;
    let texels = |header: &Header| levels(header).iter().map(|level| level.size.area() as u64).sum::<u64>();
    // Colour takes four floats, however few channels give it.
    let floats: u64 = headers.iter().map(|header| texels(header) * channels(header).max(4)).sum();
    check_total(bytes, headers.iter().map(channels).sum(), 4 * floats)
}

/// In the order that the reader gives them.
fn levels(header: &Header) -> Vec<Level> {
    match header.blocks {
        BlockDescription::Tiles(tiles) if tiles.level_mode == LevelMode::MipMap => {
            let levels = mip_map_levels(tiles.rounding_mode, header.layer_size);
            levels.map(|(index, size)| Level { name: numbered("level", index), size }).collect()
        }
        BlockDescription::Tiles(tiles) if tiles.level_mode == LevelMode::RipMap => {
            let name = |Vec2(x, y)| path(&[&numbered("x level", x), &numbered("y level", y)]);
            let levels = rip_map_levels(tiles.rounding_mode, header.layer_size);
            levels.map(|(index, size)| Level { name: name(index), size }).collect()
        }
        _ => vec![Level { name: String::new(), size: header.layer_size }],
    }
}

/// For each level, the colour as one plane and each other channel as another.
fn planes(channels: &Channels, levels: &[Level], tags: &mut Tags) -> Vec<Plane> {
    let color = color_channels(channels);
    let color_sources = Vec::from_iter(color.into_iter().flatten().flatten());
    if let Some(name) = color_sources.first().and_then(|&first| unusual_color_name(channels, first)) {
        tags.set("colour channel", name);
    }
    let mut planes = Vec::new();
    for (index, level) in levels.iter().enumerate() {
        let size = [level.size.0 as u32, level.size.1 as u32];
        let samples = |channel: usize| &channels.list[channel].sample_data.levels_as_slice()[index];
        if let Some(sources) = color {
            let texels = interleave(sources.map(|source| source.map(samples)), level.size.area());
            planes.push(Plane { name: level.name.clone(), size, texels });
        }
        for (channel, description) in channels.list.iter().enumerate() {
            let name = path(&[&format!("channel {}", description.name), &level.name]);
            match samples(channel) {
                // Integers are ids. None is near another, and a float cannot hold them all.
                FlatSamples::U32(ids) => tags.set_hash(name, bytemuck::cast_slice(ids)),
                _ if color_sources.contains(&channel) => {}
                values => planes.push(Plane { name, size, texels: Texels::Scalar(values.values_as_f32().collect()) }),
            }
        }
    }
    planes
}

/// The name of the colour's first channel, unless it is that of an ordinary RGB or grey picture.
fn unusual_color_name(channels: &Channels, first: usize) -> Option<&Text> {
    let name = &channels.list[first].name;
    let usual = if channels.list.len() == 1 { &["Y"][..] } else { &["R", "G", "B", "Y"] };
    (!usual.iter().any(|usual| name.eq_case_insensitive(usual))).then_some(name)
}

fn interleave(sources: [Option<&FlatSamples>; 4], count: usize) -> Texels {
    let mut texels = vec![[0.0_f32, 0.0, 0.0, 1.0].map(|value| value.to_bits() as i32); count];
    for (channel, source) in sources.into_iter().enumerate() {
        let values = source.into_iter().flat_map(FlatSamples::values_as_f32);
        texels.iter_mut().zip(values).for_each(|(texel, value)| texel[channel] = value.to_bits() as i32);
    }
    Texels::Rgba(Depth::Floats, texels.into_flattened())
}

/// Those that say where a part's pixels lie and what their values mean. The rest tell how it was made.
fn attributes(header: &Header) -> Tags {
    let mut tags = Tags::default();
    let shared = &header.shared_attributes;
    let own = &header.own_attributes;
    for (name, window) in [("data window", header.data_window()), ("display window", shared.display_window)] {
        if window != IntegerBounds::from_dimensions(header.layer_size) {
            let IntegerBounds { position: Vec2(x, y), size: Vec2(width, height) } = window;
            tags.set(name, format_args!("{width}x{height} at {x},{y}"));
        }
    }
    tags.pixel_aspect(shared.pixel_aspect);
    if let Some(points) = shared.chromaticities {
        tags.chromaticities([points.red, points.green, points.blue, points.white].map(|Vec2(x, y)| [x, y]));
    }
    let color_space = [&shared.other, &own.other].into_iter().find_map(|all| all.get(&Text::from("colorInteropID")));
    let color_space = color_space.and_then(|value| value.to_text().ok()).filter(|id| *id != "lin_rec709_scene");
    let optional = [
        ("colour space", color_space.map(Text::to_string)),
        ("white luminance", own.white_luminance.map(|nits| nits.to_string())),
        ("adopted neutral", own.adopted_neutral.map(|Vec2(x, y)| format!("{x}, {y}"))),
        ("environment map", own.environment_map.map(|layout| format!("{layout:?}"))),
        ("wrap modes", own.wrap_mode_name.as_ref().map(Text::to_string)),
        ("view", own.view_name.as_ref().map(Text::to_string)),
        (
            "views",
            own.multi_view_names.as_ref().map(|names| Vec::from_iter(names.iter().map(Text::to_string)).join(", ")),
        ),
    ];
    optional
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .for_each(|(name, value)| tags.set(name, value));
    tags
}
