//! What a traced program logs of one invocation.
//!
//! The log starts with its length, and the sites of the first NaN and of the first infinity. Each entry after that is the
//! number of a site, and then that site's words.

use lanes::number::Word;

use crate::error::Location;
use crate::limits::TRACE_WORDS;
use crate::source::Source;
use crate::types::Scalar;

pub(crate) const HEADER_WORDS: usize = 3;
/// Entries that find no room overwrite the end of the log, which has room for the largest.
const SPOILT_WORDS: usize = 1 + 32 * 16;

/// A place in the source that a program may report. Sites are numbered from 1.
#[derive(Debug)]
pub(crate) struct Site {
    pub offset: usize,
    pub parts: Vec<SitePart>,
    /// How many loops it is in.
    pub depth: usize,
}

#[derive(Debug)]
pub(crate) struct SitePart {
    pub name: String,
    pub scalar: Scalar,
    pub words: usize,
}

/// A value that a shader gave to a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Where.
    pub location: Location,
    /// The `let`, the parameter, or the part of the `var`. It is `return` for a result, and `round` where a loop's
    /// round begins.
    pub name: String,
    /// How many loops it is in.
    pub depth: usize,
    /// The type of its numbers.
    pub scalar: Scalar,
    /// Their bits.
    pub words: Vec<Word>,
}

/// The course of one invocation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// In order.
    pub steps: Vec<Step>,
    /// Whether there were more steps than a trace has room for.
    pub is_cut: bool,
    /// The first operation that gave a NaN.
    pub first_nan: Option<Location>,
    /// The first that gave an infinity.
    pub first_infinity: Option<Location>,
}

impl Trace {
    pub(crate) fn read(log: &[Word], sites: &[Site], source: &Source) -> Self {
        let site = |number: &Word| sites.get(usize::try_from(*number).ok()?.checked_sub(1)?);
        let Some(([length, nan, infinity], entries)) = log.split_first_chunk() else { return Self::default() };
        let is_cut = *length as usize > TRACE_WORDS;
        let length = if is_cut { TRACE_WORDS - SPOILT_WORDS } else { *length as usize };
        let mut words = entries.iter().take(length.saturating_sub(HEADER_WORDS));
        let mut steps = Vec::new();
        while let Some(Site { offset, parts, depth }) = words.next().and_then(site) {
            for SitePart { name, scalar, words: count } in parts {
                let words = words.by_ref().take(*count).copied().collect();
                steps.push(Step {
                    location: source.locate(*offset),
                    name: name.clone(),
                    depth: *depth,
                    scalar: *scalar,
                    words,
                });
            }
        }
        steps.retain(|step| !step.words.is_empty());
        let [first_nan, first_infinity] =
            [nan, infinity].map(|number| site(number).map(|site| source.locate(site.offset)));
        Self { steps, is_cut, first_nan, first_infinity }
    }
}

impl Step {
    /// Its numbers, as WGSL would spell them.
    pub fn value(&self) -> String {
        let spell = |&word: &Word| match self.scalar {
            Scalar::F32 => format!("{:?}", f32::from_bits(word.cast_unsigned())),
            Scalar::I32 => word.to_string(),
            Scalar::U32 => word.cast_unsigned().to_string(),
            Scalar::Bool => (word != 0).to_string(),
        };
        Vec::from_iter(self.words.iter().map(spell)).join(" ")
    }
}
