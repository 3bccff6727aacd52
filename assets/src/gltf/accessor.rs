//! Reading accessors of any component type, interleaved or sparse, as floats or as indices.

use super::buffers::Buffers;
use super::elements::{Component, Number, Strided, Values};
use super::{element, schema};
use crate::error::{Fault, invalid};
use crate::limits;

impl Buffers<'_> {
    /// Reads an accessor whose elements have one of these widths.
    pub fn accessor<T: Number>(&self, index: usize, widths: &[usize]) -> Result<Values<T>, Fault> {
        let accessor = element(&self.root.accessors, index, "accessor")?;
        self.read(accessor, widths).map_err(|fault| fault.within(format!("accessor {index}")))
    }

    /// Like [`accessor`](Self::accessor), for numbers that place things, where NaN has no meaning.
    pub fn finite(&self, index: usize, widths: &[usize]) -> Result<Values<f32>, Fault> {
        let values = self.accessor::<f32>(index, widths)?;
        match values.numbers.iter().position(|number| !number.is_finite()) {
            Some(at) => Err(invalid!("accessor {index}: element {} is NaN or infinite", at / values.width)),
            None => Ok(values),
        }
    }

    fn read<T: Number>(&self, accessor: &schema::Accessor, widths: &[usize]) -> Result<Values<T>, Fault> {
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
        self.reads.spend(size_of::<T>() * accessor.count * width, "bytes read from accessors")?;
        let mut numbers = match data {
            Some(data) => T::read(&data)?,
            None => vec![T::default(); accessor.count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(sparse, shape, &mut numbers).map_err(|fault| fault.within("sparse"))?;
        }
        Ok(Values { numbers, width })
    }

    fn apply_sparse<T: Number>(&self, sparse: &schema::Sparse, shape: Strided, numbers: &mut [T]) -> Result<(), Fault> {
        let (total, width) = (shape.count, shape.width);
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
