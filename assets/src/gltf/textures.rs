//! Giving materials their textures, whose images are decoded in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::buffers::{Buffers, fetch};
use super::materials::UntexturedMaterial;
use super::{Budget, Document, schema};
use crate::error::{Fault, invalid};
use crate::image::{Encoded, Image, MipChain, Usage};
use crate::model::{Filter, List, Material, Sampler, TextureUse, Wrap};

const BYTES: &str = "bytes of images";
/// What a model's images share equally once it is loaded. The levels that do not fit are decoded when a frame reads them.
const RESIDENT_BYTES: usize = 128 << 20;

/// Decoded images, by index and usage.
type Images = BTreeMap<(usize, Usage), Result<Arc<MipChain>, Fault>>;

pub fn load(document: &Document, buffers: &Buffers) -> Result<List<Material>, Fault> {
    let budget = Budget::default();
    let decode = |(index, usage)| ((index, usage), mip_chain(document, buffers, &budget, index, usage).map(Arc::new));
    let mut images = Images::new();
    // A further round is for the fallbacks of images that failed.
    while let wanted = undecoded(document, &images)
        && !wanted.is_empty()
    {
        images.par_extend(Vec::from_iter(wanted).into_par_iter().with_max_len(1).map(decode));
    }
    budget.check(BYTES)?;
    Ok(document.materials.map(|_, described| convert(document, &images, described)))
}

/// For each texture of each material, its first image that has not failed, unless that is decoded already.
fn undecoded(document: &Document, images: &Images) -> BTreeSet<(usize, Usage)> {
    let uses = document.materials.sound().flat_map(|(_, described)| &described.textures);
    let candidates = uses.filter_map(|(slot, info)| {
        let mut keys = document.root.textures.get(info.index).ok()?.images().map(|image| (image, slot.usage()));
        keys.find(|key| images.get(key).is_none_or(Result::is_ok))
    });
    candidates.filter(|key| !images.contains_key(key)).collect()
}

fn mip_chain(
    document: &Document,
    buffers: &Buffers,
    budget: &Budget,
    index: usize,
    usage: Usage,
) -> Result<MipChain, Fault> {
    // Once the budget is spent, the images that remain are refused without being decoded.
    budget.check(BYTES)?;
    let decoded = decode(document, buffers, document.root.images.get(index)?);
    let (file, image) = decoded.map_err(|fault| fault.within(format!("image {index}")))?;
    budget.count(4 * image.words.len(), BYTES)?;
    for warning in image.warnings_as_texture(usage) {
        document.notes.warn(format!("image {index}: {warning}"));
    }
    image.repairs.iter().for_each(|repair| document.notes.repair(format!("images[{index}]"), repair));
    Ok(MipChain::within(RESIDENT_BYTES / document.root.images.count(), image, usage, file))
}

fn decode(document: &Document, buffers: &Buffers, image: &schema::Image) -> Result<(Encoded, Image), Fault> {
    let (bytes, name) = match image {
        schema::Image { uri: Some(uri), .. } => fetch(document, uri).map(|(bytes, name)| (bytes.into(), name))?,
        schema::Image { buffer_view: Some(view), .. } => (buffers.shared_view(*view)?, None),
        _ => return Err(invalid!("it has neither a `uri` nor a `bufferView`")),
    };
    let decoded = Encoded::new(bytes, name.as_ref()).and_then(|file| file.decode().map(|image| (file, image)));
    decoded.map_err(|fault| if let Some(name) = &name { fault.in_file(name).into() } else { fault })
}

fn convert(document: &Document, images: &Images, described: &UntexturedMaterial) -> Result<Material, Fault> {
    let mut material = described.material.clone();
    for (slot, info) in &described.textures {
        let texture = document.root.textures.get(info.index)?;
        let mut candidates = texture.images().map(|image| images[&(image, slot.usage())].clone());
        let Some(preferred) = candidates.next() else { continue };
        let image = preferred.or_else(|fault| {
            let fallback = candidates.find_map(Result::ok).ok_or_else(|| fault.clone())?;
            document.notes.repair(format!("textures[{}]", info.index), format!("its fallback is drawn: {fault}"));
            Ok::<_, Fault>(fallback)
        });
        let image = match image {
            Err(fault) if !material.samples(*slot) => {
                document.notes.warn_of_unused(&fault.within(&material.name));
                continue;
            }
            image => image?,
        };
        let sampler = sampler_of(document, info.index, texture)?;
        let schema::TextureTransform { offset, rotation, scale, .. } = info.extensions.transform;
        let used = TextureUse { image, sampler, uv_set: info.uv_set(), offset, rotation, scale };
        material.textures[*slot as usize] = Some(used.into());
    }
    Ok(material)
}

fn sampler_of(document: &Document, index: usize, texture: &schema::Texture) -> Result<Sampler, Fault> {
    let samplers = &document.root.samplers;
    match texture.sampler {
        Some(own) if own < samplers.count() => {
            return sampler(samplers.get(own)?).map_err(|fault| fault.within(format!("sampler {own}")));
        }
        Some(_) => {
            document.notes.repair(format!("textures[{index}].sampler"), "there is none such, so the default is used")
        }
        None => {}
    }
    sampler(&schema::Sampler::default())
}

/// glTF names modes by OpenGL's constants.
fn sampler(sampler: &schema::Sampler) -> Result<Sampler, Fault> {
    let wrap = |code: u32| match code {
        10497 => Ok(Wrap::Repeat),
        33648 => Ok(Wrap::Mirror),
        33071 => Ok(Wrap::Clamp),
        _ => Err(invalid!("{code} is not a wrap mode")),
    };
    let magnify = match sampler.mag_filter {
        9728 => Filter::Nearest,
        9729 => Filter::Linear,
        code => return Err(invalid!("{code} is not a magnification filter")),
    };
    let (minify, mipmap) = match sampler.min_filter {
        9728 => (Filter::Nearest, None),
        9729 => (Filter::Linear, None),
        9984 => (Filter::Nearest, Some(Filter::Nearest)),
        9985 => (Filter::Linear, Some(Filter::Nearest)),
        9986 => (Filter::Nearest, Some(Filter::Linear)),
        9987 => (Filter::Linear, Some(Filter::Linear)),
        code => return Err(invalid!("{code} is not a minification filter")),
    };
    Ok(Sampler { wrap: [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?], magnify, minify, mipmap })
}
