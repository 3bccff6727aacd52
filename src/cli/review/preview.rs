//! Pictures on a colour terminal, two pixels to a character.

use std::io::{Write, stderr};
use std::path::Path;

use golden::Golden;

use crate::report::inside;
use crate::{Error, Picture, Pixels};

/// Columns of the terminal for each picture, and the most pixels down.
const ROOM: [u32; 2] = [26, 32];
/// So many fit in 80 columns.
pub const IN_A_ROW: usize = 3;

/// Shows pictures of an output folder side by side, at one scale.
pub fn show<'a>(folder: &Path, files: impl Iterator<Item = &'a str>) -> Result<(), Error> {
    if anstream::AutoStream::choice(&stderr()) == anstream::ColorChoice::Never {
        return Ok(());
    }
    let mut pictures = Vec::new();
    for file in files.filter(|file| file.ends_with(".png")) {
        pictures.extend(Golden::read(&inside(folder, file)?)?.map(|golden| golden.picture));
    }
    let [width, height] = [0, 1].map(|axis| pictures.iter().map(|picture| picture.size()[axis]).max().unwrap_or(0));
    let step = width.div_ceil(ROOM[0]).max(height.div_ceil(ROOM[1])).max(1) as usize;
    for top in (0..height as usize).step_by(2 * step) {
        let cells = pictures.iter().map(|picture| {
            let cell = |x| {
                let [upper, lower] = [top, top + step].map(|y| color(picture, x, y, step));
                format!("\x1b[38;2;{upper}m\x1b[48;2;{lower}m▀")
            };
            String::from_iter((0..width as usize).step_by(step).map(cell)) + "\x1b[0m "
        });
        _ = writeln!(anstream::stderr(), "{}", String::from_iter(cells));
    }
    Ok(())
}

/// The mean of a square, as a terminal takes it.
fn color(picture: &Picture, left: usize, top: usize, side: usize) -> String {
    let [width, height] = picture.size().map(|side| side as usize);
    let indices =
        (top..height.min(top + side)).flat_map(|y| (left..width.min(left + side)).map(move |x| y * width + x));
    let square = Vec::from_iter(indices.map(|index| match picture.pixels() {
        Pixels::Bytes(bytes) => bytes[index],
        Pixels::Shorts(shorts) | Pixels::Pq(shorts) => shorts[index].map(|value| (value >> 8) as u8),
        _ => [0; 4],
    }));
    let mean =
        |channel: usize| square.iter().map(|pixel| usize::from(pixel[channel])).sum::<usize>() / square.len().max(1);
    format!("{};{};{}", mean(0), mean(1), mean(2))
}
