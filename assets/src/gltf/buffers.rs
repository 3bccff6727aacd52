//! Buffers, buffer views and the URIs that they come from.

use std::borrow::Cow;

use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::{Budget, Document, compression, convert_each, element, schema};
use crate::error::{Fault, invalid};
use crate::id::AssetId;
use crate::source;

pub struct Buffers<'a> {
    pub root: &'a schema::Root,
    /// The size of the data before any is decompressed.
    pub stored_bytes: usize,
    /// Counts every reading of an accessor.
    pub reads: Budget,
    data: Vec<Cow<'a, [u8]>>,
    /// For each view that is compressed, what it decodes to.
    inflated: Vec<Option<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    pub fn load(document: &Document<'a>, binary: Option<&'a [u8]>) -> Result<Self, Fault> {
        let budget = Budget::default();
        let is_compressed = document.root.buffer_views.iter().any(|view| view.extensions.either().is_some());
        let data = convert_each(&document.root.buffers, "buffer", |buffer| {
            // Its content is there only for readers that cannot decode the views on it.
            if buffer.extensions.either().is_some_and(|meshopt| meshopt.fallback) {
                return Ok(Cow::default());
            }
            let is_first = std::ptr::eq(buffer, &document.root.buffers[0]);
            let (bytes, name) = match (&buffer.uri, binary) {
                (Some(uri), _) => fetch(document, uri).map(|(bytes, file)| (Cow::Owned(bytes), file))?,
                (None, Some(binary)) if is_first => (Cow::Borrowed(binary), None),
                (None, _) if is_compressed => return Ok(Cow::default()),
                (None, _) => return Err(invalid!("it has no `uri`, and no binary chunk stands for it")),
            };
            budget.spend(bytes.len(), "bytes of buffers")?;
            if bytes.len() < buffer.byte_length {
                let fault = invalid!("it is cut short: it has {} bytes of {}", bytes.len(), buffer.byte_length);
                return Err(match name {
                    Some(file) => fault.in_file(&file).into(),
                    None => fault,
                });
            }
            Ok(bytes)
        })?;
        let stored_bytes = data.iter().map(|bytes| bytes.len()).sum();
        let reads = Budget::in_proportion_to(stored_bytes);
        let mut buffers = Self { root: document.root, stored_bytes, reads, data, inflated: Vec::new() };
        let inflate = |meshopt: &schema::Meshopt| {
            let decoded = compression::meshopt(
                meshopt,
                buffers.slice(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?,
            )?;
            budget.spend(decoded.len(), "bytes of buffers").map(|()| decoded)
        };
        buffers.inflated = convert_each(&document.root.buffer_views, "buffer view", |view| {
            view.extensions.either().map(inflate).transpose()
        })?;
        Ok(buffers)
    }

    /// Those of a file whose only buffer has these bytes.
    #[cfg(test)]
    pub fn of_bytes(root: &'a schema::Root, bytes: &'a [u8]) -> Self {
        let inflated = vec![None; root.buffer_views.len()];
        Self { root, stored_bytes: bytes.len(), reads: Budget::default(), data: vec![bytes.into()], inflated }
    }

    /// A view's bytes and its stride, which is 0 if it is tightly packed.
    pub fn view(&self, index: usize) -> Result<(&[u8], usize), Fault> {
        let view = element(&self.root.buffer_views, index, "buffer view")?;
        let bytes = self.inflated[index]
            .as_deref()
            .map_or_else(|| self.slice(view.buffer, view.byte_offset, view.byte_length), Ok);
        Ok((bytes.map_err(|fault| fault.within(format!("buffer view {index}")))?, view.byte_stride))
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8], Fault> {
        let bytes = element(&self.data, buffer, "buffer")?;
        let slice = bytes.get(offset..).and_then(|rest| rest.get(..length));
        slice
            .ok_or_else(|| invalid!("its {length} bytes from {offset} run past the {} of buffer {buffer}", bytes.len()))
    }
}

/// The bytes that a URI stands for, and the asset if it names one. Nothing is ever fetched from a network.
pub fn fetch(document: &Document, uri: &str) -> Result<(Vec<u8>, Option<AssetId>), Fault> {
    let scheme = uri
        .split_once(':')
        .map(|(scheme, _)| scheme)
        .filter(|scheme| scheme.len() > 1 && !scheme.contains(['/', '\\']));
    if scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("data")) {
        return Ok((embedded(uri)?, None));
    }
    let path = percent_decode_str(uri)
        .decode_utf8()
        .map_err(|_| invalid!("the URI {uri:.200} is not UTF-8 once it is decoded"))?;
    let path = path.replace('\\', "/");
    // On Windows a path that starts with two slashes is a network share.
    if scheme.is_some() || path.starts_with("//") {
        return Err(invalid!("the URI {uri:.200} is not a path; only files and `data:` URIs are read"));
    }
    let id = document.source.resolve(document.id, &path).confined_by(document.id);
    let bytes = source::read(document.source, &id)?;
    let input = (id.clone(), source::hash(&bytes));
    document.inputs.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).insert(input);
    Ok((bytes, Some(id)))
}

fn embedded(uri: &str) -> Result<Vec<u8>, Fault> {
    let url = DataUrl::process(uri).map_err(|_| invalid!("its `data:` URI has no comma before its data"))?;
    let (bytes, _fragment) = url.decode_to_vec().map_err(|error| invalid!("its `data:` URI is not base64: {error}"))?;
    Ok(bytes)
}
