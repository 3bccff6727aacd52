//! A contact sheet: the shots of one model as the tiles of one picture.

use golden::ShotRecord;
use renderer::images::abridged;

use crate::bound::Bound;
use crate::shots::{Shots, unmatched};
use crate::{Comparison, Error, Picture, Pixels, Renderer, Scene, Tolerance, compare};

/// The columns and rows of so many tiles.
fn grid(count: usize) -> [usize; 2] {
    let columns = count.saturating_sub(1).isqrt() + 1;
    [columns, count.div_ceil(columns).max(1)]
}

/// Draws each shot. They have one size, and 8 bits.
pub fn assemble(shots: &Shots, mut draw: impl FnMut(&Scene) -> Result<Picture, Error>) -> Result<Picture, Error> {
    let tiles = shots.scenes().map(|scene| draw(&scene?)).collect::<Result<Vec<_>, _>>()?;
    let [columns, rows] = grid(tiles.len());
    let nothing = || Error::Usage("its `[coverage]` gives no picture".into());
    let [width, height] = tiles.first().ok_or_else(nothing)?.size().map(|side| side as usize);
    let mut pixels = vec![[0; 4]; columns * width * rows * height];
    for (index, line) in pixels.chunks_mut(width).enumerate() {
        let y = index / columns;
        let tile = tiles.get(y / height * columns + index % columns).and_then(Picture::rgba8);
        tile.into_iter().for_each(|tile| line.copy_from_slice(&tile[y % height * width..][..width]));
    }
    Ok(Picture::new([columns * width, rows * height].map(|side| side as u32), Pixels::Bytes(pixels)))
}

/// A sheet, with what its tiles show.
#[derive(Clone, Copy)]
pub struct Sheet<'a> {
    pub picture: &'a Picture,
    pub shots: &'a [ShotRecord],
}

impl Sheet<'_> {
    fn tile_size(self) -> [usize; 2] {
        [0, 1].map(|axis| self.picture.size()[axis] as usize / grid(self.shots.len())[axis])
    }

    /// A tile's column and row.
    fn place(self, index: usize) -> [usize; 2] {
        let [columns, _] = grid(self.shots.len());
        [index % columns, index / columns]
    }

    /// Where a pixel of a tile lies in it.
    pub fn pixel(self, index: usize, within: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| (self.place(index)[axis] * self.tile_size()[axis]) as u32 + within[axis])
    }

    /// `None` if it has no such shot, or is no sheet of its shots.
    pub fn tile(self, shot: &ShotRecord) -> Option<Picture> {
        let index = self.shots.iter().position(|own| own == shot)?;
        let size @ [width, height] = Some(self.tile_size()).filter(|size| !size.contains(&0))?;
        let [left, top] = self.pixel(index, [0, 0]).map(|at| at as usize);
        let lines = self.picture.rgba8()?.chunks(self.picture.size()[0] as usize).skip(top).take(height);
        let pixels = lines.flat_map(|line| &line[left..][..width]).copied().collect();
        Some(Picture::new(size.map(|side| side as u32), Pixels::Bytes(pixels)))
    }

    /// The index of the tile of `actual` that has most pixels unlike its own.
    pub fn most_changed(self, actual: Self) -> Option<usize> {
        let changed = |shot| compare(&self.tile(shot)?, &actual.tile(shot)?, Tolerance::Exact, &[]).ok();
        let counts =
            actual.shots.iter().enumerate().filter_map(|(index, shot)| Some((changed(shot)?.differing, index)));
        counts.max_by_key(|&(count, index)| (count, std::cmp::Reverse(index))).map(|(_, index)| index)
    }

    /// Holds each tile of `actual`, which is a sheet of `shots`, to the bound. Every shot must be in both.
    pub fn compare(self, actual: Self, shots: &Shots, bound: Bound, cpu: &mut Renderer) -> Result<Comparison, Error> {
        let mut total = Comparison::default();
        total.reasons = unmatched(self.shots, actual.shots);
        for (index, shot) in shots.all.iter().enumerate() {
            let [column, row] = actual.place(index).map(|at| at + 1);
            let within = |reason: &String| format!("{} (row {row}, column {column}): {reason}", shot.record.name);
            let Some((old, new)) = self.tile(&shot.record).zip(actual.tile(&shot.record)) else {
                let is_told = self.shots.iter().any(|own| own.name == shot.record.name && own.time != shot.record.time);
                total.reasons.extend((!is_told).then(|| within(&"the golden lacks it".into())));
                continue;
            };
            let background =
                if old == new { None } else { bound.background(cpu, &shots.scene(shot)?, [&old, &new])? };
            match bound.compare([&old, &new], background.as_ref(), &[]) {
                Ok(mut found) => {
                    found.worst = found.worst.map(|pixel| actual.pixel(index, pixel));
                    found.reasons = found.reasons.iter().map(within).collect();
                    total.include(found);
                }
                Err(cause) => total.reasons.push(within(&cause.to_string())),
            }
        }
        total.pass = total.reasons.is_empty();
        total.reasons = abridged(total.reasons);
        Ok(total)
    }
}
