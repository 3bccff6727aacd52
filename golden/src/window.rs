//! Finding the square of a grid whose sum is greatest.

/// The worst window of a grid.
#[derive(Clone, Copy, Default)]
pub(crate) struct Window {
    /// The greatest magnitude of any channel's sum.
    pub sum: u32,
    /// How many cells it has.
    pub area: usize,
    /// Its middle column and row.
    pub middle: [usize; 2],
}

impl Window {
    /// Slides a cell at a time, so that a patch cannot hide by straddling two windows. A grid that is narrower or lower
    /// than `side` has a window to match. `cell` takes an index, counted row by row.
    pub fn worst<const N: usize>([width, height]: [usize; 2], side: usize, cell: impl Fn(usize) -> [i32; N]) -> Self {
        let across = side.min(width);
        let down = side.min(height);
        let slide = |sums: &mut [i32; N], added: [i32; N], removed: Option<[i32; N]>| {
            let removed = removed.unwrap_or([0; N]);
            *sums = std::array::from_fn(|channel| sums[channel] + added[channel] - removed[channel]);
        };
        let mut columns = vec![[0; N]; width];
        let mut worst = Self { area: across * down, ..Self::default() };
        for y in 0..height {
            for (x, column) in columns.iter_mut().enumerate() {
                slide(column, cell(y * width + x), y.checked_sub(down).map(|above| cell(above * width + x)));
            }
            if y + 1 < down {
                continue;
            }
            let mut sums = [0; N];
            for x in 0..width {
                slide(&mut sums, columns[x], x.checked_sub(across).map(|left| columns[left]));
                let sum = sums.into_iter().map(i32::unsigned_abs).fold(0, u32::max);
                if x + 1 >= across && sum > worst.sum {
                    worst = Self { sum, middle: [x - across / 2, y - down / 2], ..worst };
                }
            }
        }
        worst
    }

    /// The mean of cells that [`fixed_point`] made.
    pub fn mean(&self) -> f64 {
        f64::from(self.sum) / f64::from(ONE) / self.area as f64
    }
}

const ONE: f32 = 4096.0;

/// A value clipped to ±1, as an integer, since a sliding sum of floats would wander. NaN becomes 0.
pub(crate) fn fixed_point(value: f32) -> i32 {
    (value.clamp(-1.0, 1.0) * ONE) as i32
}
