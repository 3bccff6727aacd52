//! Giving materials their textures, whose images are decoded in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::buffers::{Buffers, fetch};
use super::materials::UntexturedMaterial;
use super::{Budget, Document, convert_each, element, schema};
use crate::error::{Fault, invalid};
use crate::image::{Image, MipChain, Usage};
use crate::model::{Filter, Material, Sampler, TextureUse, Wrap};

/// Decoded images, by index and usage.
type Images = BTreeMap<(usize, Usage), Arc<MipChain>>;

pub fn uv_set(info: &schema::TextureInfo) -> usize {
    info.extensions.transform.tex_coord.unwrap_or(info.tex_coord)
}

/// The file's materials, followed by the default one.
pub fn load(document: &Document, buffers: &Buffers) -> Result<Vec<Material>, Fault> {
    let root = document.root;
    let mut wanted = BTreeSet::new();
    convert_each(document.materials, "material", |described| {
        for (slot, info) in &described.textures {
            wanted.insert((image_index(root, info)?, slot.usage()));
        }
        Ok(())
    })?;
    let budget = Budget::default();
    let decode = |&(index, usage): &(usize, Usage)| {
        let chain = mip_chain(document, buffers, &budget, index, usage)
            .map_err(|fault| fault.within(format!("image {index}")))?;
        Ok(((index, usage), Arc::new(chain)))
    };
    let decoded: Vec<Result<_, Fault>> = Vec::from_iter(wanted).par_iter().with_max_len(1).map(decode).collect();
    let images: Images = decoded.into_iter().collect::<Result<_, _>>()?;
    let mut materials = convert_each(document.materials, "material", |described| convert(root, &images, described))?;
    materials.push(Material::default());
    Ok(materials)
}

fn image_index(root: &schema::Root, info: &schema::TextureInfo) -> Result<usize, Fault> {
    let texture = element(&root.textures, info.index, "texture")?;
    let schema::TextureExtensions { webp, basis, dds } = &texture.extensions;
    let index = webp.source.or(basis.source).or(dds.source).or(texture.source);
    let index = index.ok_or_else(|| invalid!("texture {} has no image in a supported format", info.index))?;
    element(&root.images, index, "image").map(|_| index)
}

fn mip_chain(
    document: &Document,
    buffers: &Buffers,
    budget: &Budget,
    index: usize,
    usage: Usage,
) -> Result<MipChain, Fault> {
    // Once the budget is spent, the images that remain are refused without being decoded.
    budget.spend(0, "bytes of images")?;
    let image = match &document.root.images[index] {
        schema::Image { uri: Some(uri), .. } => match fetch(document, uri)? {
            (bytes, Some(file)) => Image::decode_file(&file, &bytes)?,
            (bytes, None) => Image::decode(&bytes)?,
        },
        schema::Image { buffer_view: Some(view), .. } => Image::decode(buffers.view(*view)?.0)?,
        _ => return Err(invalid!("it has neither a `uri` nor a `bufferView`")),
    };
    budget.spend(4 * image.words.len(), "bytes of images")?;
    image.warnings_as_texture(usage).into_iter().for_each(|warning| document.warn(format!("image {index}: {warning}")));
    Ok(MipChain::new(image, usage))
}

fn convert(root: &schema::Root, images: &Images, described: &UntexturedMaterial) -> Result<Material, Fault> {
    let mut material = described.material.clone();
    for (slot, info) in &described.textures {
        let image = images[&(image_index(root, info)?, slot.usage())].clone();
        let sampler = match root.textures[info.index].sampler {
            Some(index) => sampler(element(&root.samplers, index, "sampler")?)
                .map_err(|fault| fault.within(format!("sampler {index}")))?,
            None => sampler(&schema::Sampler::default())?,
        };
        let schema::TextureTransform { offset, rotation, scale, .. } = info.extensions.transform;
        let used = TextureUse { image, sampler, uv_set: uv_set(info), offset, rotation, scale };
        material.textures[*slot as usize] = Some(used.into());
    }
    Ok(material)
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
