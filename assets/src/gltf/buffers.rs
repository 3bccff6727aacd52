//! Buffers, buffer views and the URIs that they come from.

use bytes::Bytes;
use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::notes::Notes;
use super::{Budget, Document, compression, schema};
use crate::error::{Fault, invalid};
use crate::id::AssetId;
use crate::limits;
use crate::model::List;
use crate::source::{self, AssetSource};

const BYTES: &str = "bytes of buffers";

pub struct Buffers<'a> {
    pub root: &'a schema::Root,
    pub notes: &'a Notes,
    /// The size of the data before any is decompressed.
    pub stored_bytes: usize,
    /// Counts every reading of an accessor.
    pub reads: Budget,
    data: List<Data>,
    /// For each view that is compressed, what it decodes to.
    inflated: List<Option<Bytes>>,
}

#[derive(Default)]
struct Data {
    bytes: Bytes,
    /// Set if there are fewer than the buffer claims. That matters only to a view on the missing ones.
    cut_short: Option<Fault>,
}

impl<'a> Buffers<'a> {
    pub fn load(document: &Document<'a>, binary: Option<Bytes>) -> Result<Self, Fault> {
        let Document { root, notes, .. } = *document;
        let budget = Budget::default();
        let data = root.buffers.map(|index, buffer| {
            budget.check(BYTES)?;
            let data = Data::load(document, index, buffer, binary.clone().filter(|_| index == 0))?;
            budget.spend(data.bytes.len(), BYTES).map(|()| data)
        });
        let stored_bytes = data.sound().map(|(_, data)| data.bytes.len()).sum();
        let reads = Budget::in_proportion_to(stored_bytes);
        let mut buffers = Self { root, notes, stored_bytes, reads, data, inflated: List::default() };
        let inflate = |meshopt: &schema::Meshopt| {
            budget.check(BYTES)?;
            let source = buffers.slice(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
            let decoded = compression::meshopt(meshopt, source)?;
            budget.spend(decoded.len(), BYTES).map(|()| decoded.into())
        };
        buffers.inflated = root.buffer_views.map(|_, view| view.extensions.either().map(inflate).transpose());
        budget.check(BYTES).map(|()| buffers)
    }

    /// Those of a file whose only buffer has these bytes.
    #[cfg(test)]
    pub fn of_bytes(root: &'a schema::Root, notes: &'a Notes, bytes: &'a [u8]) -> Self {
        let data = List::of("buffer", Data { bytes: Bytes::copy_from_slice(bytes), cut_short: None });
        let inflated = root.buffer_views.map(|_, _| Ok(None));
        Self { root, notes, stored_bytes: bytes.len(), reads: Budget::default(), data, inflated }
    }

    /// A view's bytes and its stride, which is 0 if it is tightly packed.
    pub fn view(&self, index: usize) -> Result<(&[u8], usize), Fault> {
        let view = self.root.buffer_views.get(index)?;
        let inflated = self.inflated.get(index)?.as_deref();
        let bytes = inflated.map_or_else(|| self.stored(index, view), Ok);
        Ok((bytes.map_err(|fault| fault.within(format!("buffer view {index}")))?, view.byte_stride))
    }

    /// A view's bytes, to keep. They keep all of their buffer.
    pub fn shared_view(&self, index: usize) -> Result<Bytes, Fault> {
        let (view, _) = self.view(index)?;
        match self.inflated.get(index)? {
            Some(inflated) => Ok(inflated.clone()),
            None => Ok(self.data.get(self.root.buffer_views.get(index)?.buffer)?.bytes.slice_ref(view)),
        }
    }

    /// A view that runs past the end of a whole buffer ends with it. What reads the view finds whether that is enough.
    fn stored(&self, index: usize, view: &schema::BufferView) -> Result<&[u8], Fault> {
        let Data { bytes, cut_short } = self.data.get(view.buffer)?;
        match bytes.get(view.byte_offset..) {
            Some(rest) if rest.len() < view.byte_length && cut_short.is_none() => {
                self.notes.repair(format!("bufferViews[{index}].byteLength"), "the view ends where its buffer does");
                Ok(rest)
            }
            _ => self.slice(view.buffer, view.byte_offset, view.byte_length),
        }
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8], Fault> {
        let Data { bytes, cut_short } = self.data.get(buffer)?;
        let overrun = || invalid!("its {length} bytes from {offset} run past the {} of buffer {buffer}", bytes.len());
        let slice = bytes.get(offset..).and_then(|rest| rest.get(..length));
        slice.ok_or_else(|| cut_short.clone().unwrap_or_else(overrun))
    }
}

impl Data {
    fn load(document: &Document, index: usize, buffer: &schema::Buffer, binary: Option<Bytes>) -> Result<Self, Fault> {
        // Its content is there only for readers that cannot decode the views on it.
        if buffer.extensions.either().is_some_and(|meshopt| meshopt.fallback) {
            return Ok(Self::default());
        }
        let (bytes, file) = match (&buffer.uri, binary) {
            (Some(uri), _) => fetch(document, uri).map(|(bytes, file)| (bytes.into(), file))?,
            (None, Some(binary)) => (binary, None),
            (None, None) => return Err(invalid!("it has no `uri`, and no binary chunk stands for it")),
        };
        let cut_short = (bytes.len() < buffer.byte_length).then(|| {
            let [found, claimed] = [bytes.len(), buffer.byte_length];
            document.notes.repair(
                format!("buffers[{index}].byteLength"),
                format!("{claimed} is read as the {found} that there are"),
            );
            let fault = invalid!("it is cut short: it has {found} bytes of {claimed}");
            let fault = if let Some(file) = file { fault.in_file(&file).into() } else { fault };
            fault.within(format!("buffer {index}"))
        });
        Ok(Self { bytes, cut_short })
    }
}

/// The bytes that a URI stands for, and the asset if it names one. Nothing is ever fetched from a network.
pub fn fetch(document: &Document, uri: &str) -> Result<(Vec<u8>, Option<AssetId>), Fault> {
    let Some(id) = file_of(document.source, document.id, uri)? else { return Ok((embedded(uri)?, None)) };
    let bytes = source::read(document.source, &id)?;
    let input = (id.clone(), source::hash(&bytes));
    document.inputs.lock().insert(input, bytes.len());
    Ok((bytes, Some(id)))
}

/// The file that a model means by a URI; `None` for a `data:` URI.
pub fn file_of(source: &dyn AssetSource, model: &AssetId, uri: &str) -> Result<Option<AssetId>, Fault> {
    let scheme = uri
        .split_once(':')
        .map(|(scheme, _)| scheme)
        .filter(|scheme| scheme.len() > 1 && !scheme.contains(['/', '\\']));
    if scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("data")) {
        return Ok(None);
    }
    limits::check(uri.len(), limits::URI_BYTES, "bytes in a URI")?;
    let path = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    // On Windows a path that starts with two slashes is a network share.
    if scheme.is_some() || path.starts_with("//") {
        return Err(invalid!("the URI {uri:.200} is not a path; only files and `data:` URIs are read"));
    }
    Ok(Some(source.resolve(model, &path).confined_by(model)))
}

fn embedded(uri: &str) -> Result<Vec<u8>, Fault> {
    let url = DataUrl::process(uri).map_err(|_| invalid!("its `data:` URI has no comma before its data"))?;
    let (bytes, _fragment) = url.decode_to_vec().map_err(|error| invalid!("its `data:` URI is not base64: {error}"))?;
    Ok(bytes)
}
