//! Compressed geometry: meshopt buffer views and Draco primitives.

use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use meshoptimizer_rs::codec::{self, Filter, Mode};
use meshoptimizer_rs::{Limits, Workspace};

use super::accessor::{Component, Number, Values};
use super::schema;
use crate::error::{Fault, guarded, invalid};
use crate::limits;

/// meshopt's formats cannot shrink data by as much as this, so a view that claims more is refused unallocated.
const MESHOPT_RATIO: usize = 2048;
/// Draco's entropy coding can shrink a regular mesh further; a million elements are allowed besides.
const DRACO_ELEMENTS_PER_BYTE: u64 = 1024;

pub fn meshopt(view: &schema::Meshopt, source: &[u8]) -> Result<Vec<u8>, Fault> {
    const FORMAT: &str = "meshopt";
    let mode = match view.mode.as_str() {
        "ATTRIBUTES" => Mode::Attributes,
        "TRIANGLES" => Mode::Triangles,
        "INDICES" => Mode::Indices,
        other => return Err(invalid!("\"{other:.40}\" is not a meshopt mode")),
    };
    let filter = match view.filter.as_str() {
        "NONE" | "COLOR" => Filter::None,
        "OCTAHEDRAL" => Filter::Octahedral,
        "QUATERNION" => Filter::Quaternion,
        "EXPONENTIAL" => Filter::Exponential,
        other => return Err(invalid!("\"{other:.40}\" is not a meshopt filter")),
    };
    let bytes = view.count.saturating_mul(view.byte_stride);
    limits::check(
        bytes,
        limits::FILE_BYTES.min((source.len() * MESHOPT_RATIO) as u64),
        "bytes from this much meshopt data",
    )?;
    guarded(FORMAT, || {
        let (damaged, workspace) = (
            |error| Fault::damaged(FORMAT, error),
            &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() }),
        );
        let mut decoded = codec::decode_buffer_view(mode, filter, view.count, view.byte_stride, source, workspace)
            .map_err(damaged)?;
        if view.filter == "COLOR" {
            codec::decode_filter_color(&mut decoded, view.count, view.byte_stride, workspace).map_err(damaged)?;
        }
        Ok(decoded)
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
        let limits = DecodeLimits::default()
            .with_max_points(most)
            .with_max_faces(most)
            .with_max_decoded_bytes((256 * most).min(limits::PRIMITIVE_BYTES));
        guarded("Draco", || {
            let mut mesh = Mesh::new();
            let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(source).with_limits(limits), &mut mesh);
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
        let (width, component) = (attribute.num_components().into(), Component::from_code(accessor.component_type)?);
        let normalized = accessor.normalized && attribute.data_type() != draco_core::DataType::Float32;
        let numbers = attribute
            .read_f32s(self.mesh.num_points(), width)
            .into_iter()
            .map(|raw| T::from_real(component.scale(raw, normalized)));
        Ok(Some(Values { numbers: numbers.collect(), width }))
    }
}
