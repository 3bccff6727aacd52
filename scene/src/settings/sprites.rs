//! The `[[emitter]]`, `[[line]]` and `[[text]]` tables.

use glam::DVec3;

use super::document::{Problem, SourceLine};
use super::placement::{direction, point};
use super::reader::{PLACE, Range, Read, STRENGTH, Table, list, number};

#[derive(Clone, Debug)]
pub struct EmitterSettings {
    pub line: Option<SourceLine>,
    pub position: DVec3,
    pub direction: DVec3,
    /// In radians.
    pub spread: f64,
    pub speed: [f64; 2],
    pub lifetime: [f64; 2],
    pub gravity: DVec3,
    pub rate: f64,
    pub max_particles: u32,
    pub size: [f64; 2],
    pub colors: [[f64; 4]; 2],
    pub texture: Option<String>,
    pub seed: u32,
}

/// Two numbers, or one that stands for both.
fn pair(table: &mut Table, key: &'static str, range: Range) -> Read<[f64; 2]> {
    let expected = format!("1 or 2 numbers from {} to {:e}", range.start(), range.end());
    table.custom(key, &expected, |value| {
        number(value, &range).map(|both| [both; 2]).or_else(|| list(value, |item| number(item, &range)))
    })
}

fn interval(table: &mut Table, key: &'static str, range: Range) -> Result<[f64; 2], Problem> {
    let [least, most] = pair(table, key, range)?.unwrap_or([1.0, 2.0]);
    if least > most { Err(table.problem(key, "must give the least value first")) } else { Ok([least, most]) }
}

impl EmitterSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let start @ [red, green, blue, _] = table.color("color_start", STRENGTH)?.unwrap_or([1.0; 4]);
        Ok(Self {
            line: table.line(),
            position: point(table, "position")?.unwrap_or_default(),
            direction: direction(table, "direction")?.unwrap_or(DVec3::Y),
            spread: table.number("spread", 0.0..=180.0)?.unwrap_or(15.0).to_radians(),
            speed: interval(table, "speed", 0.0..=1e6)?,
            lifetime: interval(table, "lifetime", 0.001..=1e4)?,
            gravity: table.numbers("gravity", -1e4..=1e4)?.unwrap_or([0.0, -9.8, 0.0]).into(),
            rate: table.number("rate", 0.001..=1e6)?.unwrap_or(32.0),
            max_particles: table.whole("max_particles", 1.0..=65536.0)?.unwrap_or(256),
            size: pair(table, "size", 0.0..=1e6)?.unwrap_or([0.2, 0.05]),
            colors: [start, table.color("color_end", STRENGTH)?.unwrap_or([red, green, blue, 0.0])],
            texture: table.path("texture")?,
            seed: table.whole("seed", 0.0..=f64::from(u32::MAX))?.unwrap_or(0),
        })
    }

    /// How many particles can be alive at once, before `max_particles` limits them.
    pub fn most_alive(&self) -> f64 {
        (self.rate * self.lifetime[1]).ceil()
    }

    /// How many quads it has.
    pub fn count(&self) -> usize {
        self.most_alive().min(f64::from(self.max_particles)) as usize
    }
}

/// A line of constant width on screen.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub from: DVec3,
    pub to: DVec3,
    pub color: [f64; 4],
    pub width: f64,
}

impl Line {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let from = point(table, "from")?;
        let to = point(table, "to")?;
        let color = table.color("color", STRENGTH)?;
        let width = table.number("width", 0.0..=1000.0)?;
        Ok(Self {
            from: table.required("from", from)?,
            to: table.required("to", to)?,
            color: color.unwrap_or([1.0; 4]),
            width: width.unwrap_or(2.0),
        })
    }
}

/// Text over the picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub text: String,
    pub position: [f64; 2],
    pub size: f64,
    pub color: [f64; 4],
    pub background: [f64; 4],
    pub(crate) font: Option<String>,
    pub(crate) line: Option<SourceLine>,
}

impl Text {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let text = table.text("text")?;
        let rest = Self {
            text: String::new(),
            position: table.numbers("position", PLACE)?.unwrap_or_default(),
            size: table.number("size", 1.0..=1024.0)?.unwrap_or(20.0),
            color: table.color("color", STRENGTH)?.unwrap_or([1.0; 4]),
            background: table.color("background", STRENGTH)?.unwrap_or_default(),
            font: table.path("font")?,
            line: table.line(),
        };
        Ok(Self { text: table.required("text", text)?, ..rest })
    }
}
