//! Compressed geometry: meshopt buffer views and Draco primitives.

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};
use meshoptimizer_rs::{Limits, Workspace, codec};

use super::elements::{Component, Number, Values};
use super::schema;
use crate::error::{Fault, guarded, invalid};
use crate::{job, limits};

/// meshopt's formats cannot shrink data by as much as this, so a view that claims more is refused unallocated.
const MESHOPT_RATIO: usize = 2048;
/// Draco's entropy coding can shrink a regular mesh further; a million elements are allowed besides.
const DRACO_ELEMENTS_PER_BYTE: u64 = 1024;

/// About what its decoder needs for a face or a point.
const DRACO_ELEMENT_BYTES: u64 = 96;

pub fn meshopt(view: &schema::Meshopt, source: &[u8]) -> Result<Vec<u8>, Fault> {
    const FORMAT: &str = "meshopt";
    let count = view.count;
    let stride = view.byte_stride;
    let most = limits::FILE_BYTES.min((source.len() * MESHOPT_RATIO) as u64);
    limits::check(count.saturating_mul(stride), most, "bytes from this much meshopt data")?;
    job::charge(count * stride);
    // The crate's one call for a whole view knows only the EXT extension's version of the format.
    let decode = match view.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer,
        "TRIANGLES" => codec::decode_index_buffer,
        "INDICES" => codec::decode_index_sequence,
        other => return Err(invalid!("\"{other:.40}\" is not a meshopt mode")),
    };
    let filter = match view.filter.as_str() {
        "NONE" => |_: &mut [u8], _, _, _: &mut Workspace| Ok(()),
        "OCTAHEDRAL" => codec::decode_filter_oct,
        "QUATERNION" => codec::decode_filter_quat,
        "EXPONENTIAL" => codec::decode_filter_exp,
        "COLOR" => codec::decode_filter_color,
        other => return Err(invalid!("\"{other:.40}\" is not a meshopt filter")),
    };
    guarded(FORMAT, || {
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
        let decoded = decode(count, stride, source, workspace);
        let filtered = decoded.and_then(|mut bytes| filter(&mut bytes, count, stride, workspace).map(|()| bytes));
        filtered.map_err(|error| Fault::damaged(FORMAT, error))
    })
}

/// A decoded Draco primitive.
pub struct Draco<'a> {
    mesh: Mesh,
    ids: &'a schema::Attributes,
}

impl<'a> Draco<'a> {
    pub fn decode(extension: &'a schema::Draco, source: &[u8]) -> Result<Self, Fault> {
        let most = (source.len() as u64 * DRACO_ELEMENTS_PER_BYTE + (1 << 20)).min(limits::ACCESSOR_ELEMENTS);
        let most_bytes = (256 * most).min(limits::PRIMITIVE_BYTES);
        // Only the decoder learns how large the mesh is, so it is held to what the job has left.
        let left = job::memory_left();
        let limits = DecodeLimits::default()
            .with_max_points(most.min(left / DRACO_ELEMENT_BYTES))
            .with_max_faces(most.min(left / DRACO_ELEMENT_BYTES))
            .with_max_decoded_bytes(most_bytes.min(left));
        guarded("Draco", || {
            let mut mesh = Mesh::new();
            let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(source).with_limits(limits), &mut mesh);
            let is_past_budget =
                left < most_bytes && decoded.as_ref().is_err_and(|error| error.kind() == ErrorKind::LimitExceeded);
            job::charge(if is_past_budget { left + 1 } else { DRACO_ELEMENT_BYTES * mesh.faces().len() as u64 });
            decoded.map(|()| Self { mesh, ids: &extension.attributes }).map_err(|error| Fault::damaged("Draco", error))
        })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// An attribute, if it is one of those compressed. Its accessor says whether integers are normalised.
    pub fn attribute<T: Number>(
        &self,
        name: &str,
        accessor: &schema::Accessor,
        widths: &[usize],
    ) -> Result<Option<Values<T>>, Fault> {
        let Some(&id) = self.ids.get(name) else { return Ok(None) };
        let attribute = u32::try_from(id).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = attribute.filter(|attribute| widths.contains(&attribute.num_components().into()));
        let attribute = attribute.ok_or_else(|| invalid!("the Draco data has no attribute {id} of a suitable type"))?;
        let width = attribute.num_components().into();
        let component = Component::from_code(accessor.component_type)?;
        let normalized = accessor.normalized && attribute.data_type() != draco_core::DataType::Float32;
        let numbers = attribute
            .read_f32s(self.mesh.num_points(), width)
            .into_iter()
            .map(|raw| T::from_real(component.scale(raw, normalized)));
        Ok(Some(Values { numbers: numbers.collect(), width }))
    }
}
