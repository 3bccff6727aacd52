//! Mip chains. Each texel is the mean, in linear light, of the area that it covers in the level above.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use bytes::Bytes;
use lanes::color::{srgb_decode_byte, srgb_encode, to_byte};
use lanes::elementary::smoothstep;
use lanes::number::{Real, Word};
use rayon::prelude::*;

use super::codec::Codec;
use super::{Blocks, DECODING_COPIES, Depth, Image, Usage, mip_layout};
use crate::error::Fault;
use crate::id::AssetId;
use crate::{Blob, job, memory};

/// An image with all its levels, as the sampling kernel reads it.
#[derive(Debug)]
pub struct MipChain {
    /// That of its file.
    pub format: &'static str,
    /// All levels, or all but those that are `dropped`.
    kept: Blob,
    dropped: Option<Dropped>,
    pub float: bool,
    pub srgb: bool,
    /// The first texel and the size of each level.
    pub levels: Vec<(usize, [usize; 2])>,
    pub blocks: Option<Blocks>,
}

/// An image's file, which can be kept to decode it again.
pub struct Encoded {
    codec: Codec,
    bytes: Bytes,
}

impl Encoded {
    /// `file` is its name, if it has one.
    pub fn new(bytes: Bytes, file: Option<&AssetId>) -> Result<Self, Fault> {
        Ok(Self { codec: file.map_or_else(|| Codec::of_bytes(&bytes), |file| Codec::of_file(file, &bytes))?, bytes })
    }

    pub fn decode(&self) -> Result<Image, Fault> {
        self.codec.image(&self.bytes)
    }
}

impl std::fmt::Debug for Encoded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} bytes", self.bytes.len())
    }
}

/// The finest levels of a chain, which few frames read.
#[derive(Debug)]
struct Dropped {
    count: usize,
    file: Encoded,
    usage: Usage,
    /// The most memory that decoding the file takes.
    decoding_bytes: u64,
    whole: OnceLock<Blob>,
}

/// Gives images the levels that they lack, unless there is no memory for those. A job was charged for them when they were loaded.
pub fn decode_whole<'a>(images: impl IntoIterator<Item = &'a Arc<MipChain>>) -> Result<(), Fault> {
    let partial = images.into_iter().filter(|image| image.at_hand().0 > 0);
    let partial = HashMap::<_, _>::from_iter(partial.map(|image| (Arc::as_ptr(image), image.clone())));
    let images = Vec::from_iter(partial.into_values());
    if images.is_empty() {
        return Ok(());
    }
    let require = |bytes| memory::require(bytes, || "decoding its textures whole".into());
    // Even a small one is checked, since many may follow it.
    require(images.iter().map(|image| image.whole_bytes() as u64).sum::<u64>().max(memory::NEGLIGIBLE))?;
    let decode = move |image: &Arc<MipChain>| {
        require(image.dropped.as_ref().map_or(0, |dropped| dropped.decoding_bytes))?;
        image.all_levels();
        Ok(())
    };
    job::abandonable(move || images.par_iter().with_max_len(1).try_for_each(decode))
}

impl MipChain {
    /// Every level's texels in turn. If it lacks any, that decodes it again with no check, so call [`decode_whole`] first.
    pub fn all_levels(&self) -> &Blob {
        let Some(Dropped { file, usage, whole, .. }) = &self.dropped else { return &self.kept };
        // No lock is held meanwhile, since the thread may run other tasks that want these very words.
        whole.get().unwrap_or_else(|| {
            let image = memory::repeating(|| file.decode()).expect("it has been decoded before");
            let words = Self::new(image, *usage).kept;
            whole.get_or_init(|| words)
        })
    }

    /// The finest level that needs no decoding, and the texels from there on.
    pub fn at_hand(&self) -> (usize, &Blob) {
        let missing = self.dropped.as_ref().filter(|dropped| dropped.whole.get().is_none());
        missing.map_or_else(|| (0, self.all_levels()), |dropped| (dropped.count, &self.kept))
    }

    /// The bytes of all its levels.
    pub fn whole_bytes(&self) -> usize {
        let (last, _) = self.levels[self.levels.len() - 1];
        (last + 1) * if self.float { 16 } else { 4 }
    }

    /// Like [`Self::new`], but drops the levels that do not fit in `room` bytes, if the image's file is the smaller by far.
    pub fn within(room: usize, image: Image, usage: Usage, file: Encoded) -> Self {
        let decoding_bytes = DECODING_COPIES * 4 * image.words.len() as u64;
        let chain = Self::new(image, usage);
        let fits = |&(first, _): &(usize, _)| 4 * (chain.kept.len() - first) <= room;
        let count = chain.levels.iter().position(fits).unwrap_or(chain.levels.len() - 1);
        let (first, _) = chain.levels[count];
        if chain.float || 4 * first < 2 * file.bytes.len() {
            return chain;
        }
        let dropped = Dropped { count, file, usage, decoding_bytes, whole: OnceLock::new() };
        Self { kept: chain.kept[first..].to_vec().into(), dropped: Some(dropped), ..chain }
    }

    /// One like it with other texels.
    pub fn with_words(&self, words: Vec<Word>) -> Self {
        Self { kept: words.into(), dropped: None, levels: self.levels.clone(), blocks: None, ..*self }
    }

    /// Keeps the levels that the file has, and makes the rest.
    pub fn new(mut image: Image, usage: Usage) -> Self {
        let stored = image.levels as usize;
        let srgb = usage == Usage::Color;
        let float = image.depth == Depth::Floats;
        if image.is_premultiplied && matches!(usage, Usage::Color | Usage::LinearColor) {
            image.straighten_alpha();
        }
        match image.depth {
            Depth::Shorts => {
                image.words = image.floats_mut().iter().map(|texel| pack(texel.map(to_byte_value))).collect();
                image.depth = Depth::Bytes;
            }
            Depth::Floats => image.change_texels(|texel| texel.map(finite)),
            Depth::Bytes => {}
        }
        if let (Usage::Normals, Some(y_channel)) = (usage, image.second_of_two) {
            image.add_normal_z(y_channel);
        }
        let levels = mip_layout(image.size);
        let mut words = image.words;
        let per_texel = if float { 4 } else { 1 };
        let length = levels.last().map_or(0, |(first, _)| first + 1) * per_texel;
        // Growing by itself, it would double, and reserve more than was checked for.
        words.reserve_exact(length.saturating_sub(words.len()));
        words.resize(length, 0);
        for pair in levels.windows(2).skip(stored - 1) {
            job::checkpoint();
            let (source_first, source_size) = pair[0];
            let (first, size) = pair[1];
            let (above, below) = words.split_at_mut(first * per_texel);
            let source = &above[source_first * per_texel..];
            let target = &mut below[..size[0] * size[1] * per_texel];
            if float {
                let source = bytemuck::cast_slice(source);
                let target = bytemuck::cast_slice_mut(target);
                reduce::<[f32; 4]>(source, source_size, target, size, |texel| texel, |texel| texel);
            } else {
                reduce_bytes(source, source_size, target, size, if srgb { &SRGB } else { &LINEAR });
            }
        }
        Self {
            format: image.format,
            kept: Arc::new(words),
            dropped: None,
            float,
            srgb: srgb && !float,
            levels,
            blocks: image.blocks,
        }
    }

    /// White, with an alpha that falls smoothly from the middle to the edges.
    pub fn soft_disc() -> Self {
        const SIDE: usize = 64;
        let texel = |index: usize| {
            let [x, y] = [index % SIDE, index / SIDE].map(|at| (at as f32 + 0.5) * 2.0 / SIDE as f32 - 1.0);
            pack([255, 255, 255, to_byte_value(smoothstep(1.0 - (x * x + y * y).sqrt()))])
        };
        let words = (0..SIDE * SIDE).map(texel).collect();
        Self::new(Image { words, ..Image::empty("a disc", [SIDE as u32; 2], Depth::Bytes) }, Usage::Color)
    }
}

fn finite(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.within(-1e20, 1e20) }
}

fn to_byte_value(value: f32) -> u8 {
    to_byte(value).get() as u8
}

fn pack(bytes: [u8; 4]) -> Word {
    Word::from_le_bytes(bytes)
}

/// Linear values in 14 bits, fine enough that every byte survives the round trip.
const STEPS: usize = (1 << 14) - 1;

/// A transfer function as two tables.
struct Transfer {
    decode: [u16; 256],
    encode: Box<[u8; STEPS + 1]>,
}

impl Transfer {
    fn new(decode: fn(f32) -> f32, encode: fn(f32) -> f32) -> Self {
        Self {
            decode: std::array::from_fn(|byte| (decode(byte as f32) * STEPS as f32 + 0.5) as u16),
            encode: Box::new(std::array::from_fn(|step| to_byte_value(encode(step as f32 / STEPS as f32)))),
        }
    }
}

static SRGB: LazyLock<Transfer> = LazyLock::new(|| Transfer::new(srgb_decode_byte, srgb_encode));
static LINEAR: LazyLock<Transfer> = LazyLock::new(|| Transfer::new(|byte| byte / 255.0, |value| value));

fn reduce_bytes(source: &[Word], source_size: [usize; 2], target: &mut [Word], size: [usize; 2], color: &Transfer) {
    let tables = [color, color, color, &*LINEAR];
    let decode = |word: Word, channel: usize| tables[channel].decode[usize::from(word.to_le_bytes()[channel])];
    let encode = |step: usize, channel: usize| tables[channel].encode[step & STEPS];
    if source_size != size.map(|side| side * 2) {
        let to_linear = |word| std::array::from_fn(|channel| f32::from(decode(word, channel)));
        let to_word = |sum: [f32; 4]| {
            pack(std::array::from_fn(|channel| encode(((sum[channel] + 0.5) as usize).min(STEPS), channel)))
        };
        return reduce(source, source_size, target, size, to_linear, to_word);
    }
    // Halving exactly is by far the usual case, and is several times faster in integers.
    let row_pairs = source.par_chunks(2 * source_size[0]);
    target.par_chunks_mut(size[0]).zip(row_pairs).with_min_len(16).for_each(|(row, pair)| {
        let (top, bottom) = pair.split_at(source_size[0]);
        for ((texel, &[a, b]), &[c, d]) in row.iter_mut().zip(top.as_chunks().0).zip(bottom.as_chunks().0) {
            let sum = |channel| decode(a, channel) + decode(b, channel) + decode(c, channel) + decode(d, channel);
            *texel = pack(std::array::from_fn(|channel| encode((usize::from(sum(channel)) + 2) / 4, channel)));
        }
    });
}

fn reduce<T: Copy + Send + Sync>(
    source: &[T],
    source_size: [usize; 2],
    target: &mut [T],
    size: [usize; 2],
    decode: impl Fn(T) -> [f32; 4] + Sync,
    encode: impl Fn([f32; 4]) -> T + Sync,
) {
    target.par_chunks_mut(size[0]).enumerate().with_min_len(16).for_each(|(y, row)| {
        for (x, texel) in row.iter_mut().enumerate() {
            let mut sum = [0.0; 4];
            for (source_y, down) in overlaps(y, size[1], source_size[1]) {
                for (source_x, across) in overlaps(x, size[0], source_size[0]) {
                    let value = decode(source[source_y * source_size[0] + source_x]);
                    sum = std::array::from_fn(|channel| sum[channel] + value[channel] * (down * across));
                }
            }
            *texel = encode(sum);
        }
    });
}

/// The source cells that cell `index` of `count` overlaps, each with its share of that cell.
fn overlaps(index: usize, count: usize, source_count: usize) -> impl Iterator<Item = (usize, f32)> {
    let start = index * source_count;
    let end = (index + 1) * source_count;
    let share = move |cell: usize| (end.min((cell + 1) * count) - start.max(cell * count)) as f32 / source_count as f32;
    (start / count..end.div_ceil(count)).map(move |cell| (cell, share(cell)))
}
