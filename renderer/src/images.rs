//! Image files as pictures to compare.

use std::path::Path;

use assets::image::{Contents, Depth, Plane, Tags, Texels};
use lanes::color::to_shorts;

use crate::{AssetId, AssetSource, Error, Picture, Pixels};

/// A message lists so many things, and counts the rest.
const LISTED: usize = 8;

/// The picture in a file. A file that holds more is refused, since a match with the picture would not be one with it.
pub fn open(source: &dyn AssetSource, path: &Path) -> Result<Picture, Error> {
    let Contents { mut planes, tags, unread } = Contents::open(source, &AssetId::new(path))?;
    let main = planes.iter().position(|plane| plane.name.is_empty()).map(|index| planes.remove(index));
    let is_pq = matches!(main, Some(Plane { texels: Texels::Pq(_), .. }));
    let mut rest = Vec::from_iter(planes.into_iter().map(|plane| plane.name).chain(unread.into_iter().map(Into::into)));
    rest.extend(tags.differences(&if is_pq { Tags::pq() } else { Tags::default() }));
    match main {
        Some(main) if rest.is_empty() => Ok(to_picture(main)),
        _ => Err(Error::Usage(format!(
            "{}: it holds more than a picture can be compared with: {}",
            path.display(),
            abridged(rest).join("; ")
        ))),
    }
}

pub fn to_picture(plane: Plane) -> Picture {
    let floats = |words| bytemuck::cast_slice::<i32, [f32; 4]>(words).iter();
    let pixels = match &plane.texels {
        Texels::Rgba(Depth::Bytes, words) => Pixels::Bytes(words.iter().map(|word| word.to_le_bytes()).collect()),
        Texels::Rgba(Depth::Shorts, words) => Pixels::Shorts(floats(words).map(to_shorts).collect()),
        Texels::Rgba(Depth::Floats, words) => Pixels::Floats(floats(words).copied().collect()),
        Texels::Pq(words) => Pixels::Pq(floats(words).map(to_shorts).collect()),
        Texels::Scalar(values) => Pixels::Floats(values.iter().map(|&value| [value, value, value, 1.0]).collect()),
    };
    Picture::new(plane.size, pixels)
}

/// The first few lines, and how many more there are.
pub fn abridged(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > LISTED + 1 {
        let more = lines.drain(LISTED..).len();
        lines.push(format!("and {more} more"));
    }
    lines
}
