//! Reading accessors of any component type, interleaved or sparse, as floats or as indices.

use super::buffers::Buffers;
use super::elements::{Component, Number, Strided, Values};
use super::schema;
use crate::error::{Fault, invalid};
use crate::limits;

pub const READS: &str = "bytes read from accessors";

impl Buffers<'_> {
    /// Reads an accessor whose elements have one of these widths.
    pub fn accessor<T: Number>(&self, index: usize, widths: &[usize]) -> Result<Values<T>, Fault> {
        self.elements(index, self.root.accessors.get(index)?, widths, None)
    }

    /// Like [`accessor`](Self::accessor), by a description that may have been repaired. `wanted` picks some elements,
    /// in rising order, since many primitives may each use a few of one long accessor.
    pub fn elements<T: Number>(
        &self,
        index: usize,
        accessor: &schema::Accessor,
        widths: &[usize],
        wanted: Option<&[u32]>,
    ) -> Result<Values<T>, Fault> {
        if Component::from_code(accessor.component_type).is_ok_and(|component| !T::suits(component)) {
            self.notes.repair(
                format!("accessors[{index}].componentType"),
                "glTF does not allow this type here, but its numbers are read",
            );
        }
        self.read(accessor, widths, wanted).map_err(|fault| fault.within(format!("accessor {index}")))
    }

    /// Like [`accessor`](Self::accessor), for numbers that place things, where NaN has no meaning.
    pub fn finite(&self, index: usize, widths: &[usize]) -> Result<Values<f32>, Fault> {
        let values = self.accessor::<f32>(index, widths)?;
        match values.numbers.iter().position(|number| !number.is_finite()) {
            Some(at) => Err(invalid!("accessor {index}: element {} is NaN or infinite", at / values.width)),
            None => Ok(values),
        }
    }

    fn read<T: Number>(
        &self,
        accessor: &schema::Accessor,
        widths: &[usize],
        wanted: Option<&[u32]>,
    ) -> Result<Values<T>, Fault> {
        let kinds = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = kinds
            .iter()
            .find(|(name, width)| *name == accessor.kind && widths.contains(width))
            .map(|&(_, width)| width);
        let width =
            width.ok_or_else(|| invalid!("its type \"{:.20}\" does not suit what it is used for", accessor.kind))?;
        let component = Component::from_code(accessor.component_type)?;
        let shape =
            Strided { bytes: &[], stride: 0, count: accessor.count, width, component, normalized: accessor.normalized };
        limits::check(accessor.count, limits::ACCESSOR_ELEMENTS, "elements")?;
        let data = accessor.buffer_view.map(|view| self.locate(view, accessor.byte_offset, &shape)).transpose()?;
        if data.is_none() {
            let most = limits::UNBACKED_FREE_ELEMENTS + limits::UNBACKED_PER_BYTE * self.stored_bytes as u64;
            limits::check(accessor.count, most.min(limits::UNBACKED_ELEMENTS), "elements without a buffer view")?;
        }
        let wanted = wanted.filter(|wanted| wanted.len() < accessor.count);
        if let (Some(data), Some(wanted), None) = (&data, wanted, &accessor.sparse) {
            self.reads.spend(size_of::<T>() * wanted.len() * width, READS)?;
            return Ok(Values { numbers: data.gather(wanted)?, width });
        }
        self.reads.spend(size_of::<T>() * accessor.count * width, READS)?;
        let mut numbers = match data {
            Some(data) => T::read(&data)?,
            None => vec![T::default(); accessor.count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(sparse, shape, &mut numbers).map_err(|fault| fault.within("sparse"))?;
        }
        Ok(Values { numbers, width }.keeping(wanted))
    }

    fn apply_sparse<T: Number>(&self, sparse: &schema::Sparse, shape: Strided, numbers: &mut [T]) -> Result<(), Fault> {
        let total = shape.count;
        let width = shape.width;
        let values = Strided { count: sparse.count, ..shape };
        let indices = Strided { width: 1, component: Component::from_code(sparse.indices.component_type)?, ..values };
        let indices = u32::read(&self.locate(sparse.indices.buffer_view, sparse.indices.byte_offset, &indices)?)?;
        let values = T::read(&self.locate(sparse.values.buffer_view, sparse.values.byte_offset, &values)?)?;
        for (&index, value) in indices.iter().zip(values.chunks_exact(width)) {
            let place = numbers.chunks_exact_mut(width).nth(index as usize);
            place
                .ok_or_else(|| invalid!("index {index} is past the accessor's {total} elements"))?
                .copy_from_slice(value);
        }
        Ok(())
    }

    /// Finds elements of this shape in a view, if they fit.
    fn locate(&self, view: usize, offset: usize, shape: &Strided) -> Result<Strided<'_>, Fault> {
        let (bytes, stride) = self.view(view)?;
        let size = shape.width * shape.component.bytes();
        let stride = if stride == 0 { size } else { stride };
        if stride < size {
            return Err(invalid!("buffer view {view} has a stride of {stride} for elements of {size} bytes"));
        }
        let length = shape.count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let slice = bytes.get(offset..).and_then(|rest| rest.get(..length));
        let overrun =
            || invalid!("its {} elements run past the {} bytes of buffer view {view}", shape.count, bytes.len());
        Ok(Strided { bytes: slice.ok_or_else(overrun)?, stride, ..*shape })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Reads one accessor over these bytes. View 0 has them all with this stride, and view 1 is them from byte 4 on.
    fn read<T: Number>(bytes: &[u8], stride: usize, accessor: Value) -> Result<Vec<T>, String> {
        let views = json!([
            { "buffer": 0, "byteLength": bytes.len(), "byteStride": stride },
            { "buffer": 0, "byteOffset": 4, "byteLength": bytes.len().saturating_sub(4) },
        ]);
        let root = schema::Root::take(json!({ "bufferViews": views, "accessors": [accessor] })).unwrap();
        let notes = Default::default();
        let values = Buffers::of_bytes(&root, &notes, bytes).accessor(0, &[1, 2]);
        values.map(|values| values.numbers).map_err(|fault| fault.to_string())
    }

    fn accessor(kind: &str, component: u32, count: usize) -> Value {
        json!({ "bufferView": 0, "type": kind, "componentType": component, "count": count })
    }

    #[test]
    fn normalized_integers_span_the_unit_range() {
        let normalized = |component, count| {
            let mut accessor = accessor("SCALAR", component, count);
            accessor["normalized"] = true.into();
            read::<f32>(&[0x00, 0x80, 0xFF, 0x7F], 0, accessor).unwrap()
        };
        assert_eq!(normalized(5120, 4), [0.0, -1.0, -1.0 / 127.0, 1.0]);
        assert_eq!(normalized(5121, 4), [0.0, 128.0 / 255.0, 1.0, 127.0 / 255.0]);
        assert_eq!(normalized(5122, 2), [-1.0, 1.0]);
        assert_eq!(normalized(5123, 2), [32768.0 / 65535.0, 32767.0 / 65535.0]);
    }

    #[test]
    fn the_last_element_needs_no_padding_to_its_stride() {
        assert_eq!(read::<u32>(&[1, 2, 9, 9, 3, 4], 4, accessor("VEC2", 5121, 2)), Ok(vec![1, 2, 3, 4]));
    }

    #[test]
    fn sparse_values_replace_zeros_where_there_is_no_view() {
        let sparse = |count| {
            let replaced = json!({ "count": 2, "indices": { "bufferView": 0, "componentType": 5121 }, "values": { "bufferView": 1 } });
            let accessor = json!({ "type": "SCALAR", "componentType": 5121, "count": count, "sparse": replaced });
            read::<u32>(&[1, 3, 0, 0, 7, 8], 0, accessor)
        };
        assert_eq!(sparse(4), Ok(vec![0, 7, 0, 8]));
        assert_eq!(sparse(3).unwrap_err(), "accessor 0: sparse: index 3 is past the accessor's 3 elements");
    }

    #[test]
    fn what_does_not_fit_is_refused_with_the_cause() {
        for (stride, accessor, cause) in [
            (0, accessor("VEC2", 5123, 3), "its 3 elements run past the 8 bytes of buffer view 0"),
            (2, accessor("VEC2", 5123, 1), "a stride of 2 for elements of 4 bytes"),
            (0, accessor("VEC3", 5121, 1), "does not suit"),
            (0, accessor("SCALAR", 5127, 1), "5127 is not a component type"),
            (0, accessor("SCALAR", 5126, 1), "must be whole numbers"),
        ] {
            let error = read::<u32>(&[1; 8], stride, accessor).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
