//! What decides whether a case's picture may stand for its golden.

use std::path::PathBuf;

use renderer::images;

use crate::bound::Bound;
use crate::{AssetSource, Error};

/// A bound, and the pixels that it does not apply to.
#[derive(Clone, Debug, Default)]
pub struct Criterion {
    pub bound: Bound,
    /// The left, top, width and height of each rectangle.
    pub ignored: Vec<[u32; 4]>,
    /// An image that is white where pixels are ignored.
    pub mask: Option<PathBuf>,
}

impl Criterion {
    /// For each pixel of a picture of this size, whether it is ignored; empty if none is.
    pub fn left_out(&self, source: &dyn AssetSource, size @ [width, height]: [u32; 2]) -> Result<Vec<bool>, Error> {
        let mut left_out = match &self.mask {
            None if self.ignored.is_empty() => return Ok(Vec::new()),
            None => vec![false; width as usize * height as usize],
            Some(path) => {
                let mask = images::open(source, path)?;
                let misfit = || {
                    Error::Usage(format!(
                        "{}: a mask must be 8-bit, and {width}x{height} like its picture",
                        path.display()
                    ))
                };
                let pixels = mask.rgba8().filter(|_| mask.size() == size).ok_or_else(misfit)?;
                pixels.iter().map(|pixel| pixel.iter().all(|&channel| channel >= 128)).collect()
            }
        };
        for &rectangle @ [left, top, columns, rows] in &self.ignored {
            if left.saturating_add(columns) > width || top.saturating_add(rows) > height {
                return Err(Error::Usage(format!(
                    "`ignore`: {rectangle:?} reaches outside the {width}x{height} picture"
                )));
            }
            let lines = left_out.chunks_mut(width as usize).skip(top as usize).take(rows as usize);
            lines.for_each(|line| line[left as usize..][..columns as usize].fill(true));
        }
        if !left_out.contains(&false) {
            return Err(Error::Usage("its `mask` and `ignore` leave no pixel to compare".into()));
        }
        Ok(left_out)
    }
}
