//! Reading accessors of any component type, interleaved or sparse, as floats or as indices.

use super::buffers::Buffers;
use super::{element, schema};
use crate::error::{Fault, invalid};
use crate::limits;

/// An accessor's numbers, element after element.
pub struct Values<T> {
    pub numbers: Vec<T>,
    /// Numbers in an element.
    pub width: usize,
}

impl<T> Values<T> {
    pub fn count(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn elements(&self) -> std::slice::ChunksExact<'_, T> {
        self.numbers.chunks_exact(self.width)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    pub fn from_code(code: u32) -> Result<Self, Fault> {
        let known = [
            (5120, Self::I8),
            (5121, Self::U8),
            (5122, Self::I16),
            (5123, Self::U16),
            (5125, Self::U32),
            (5126, Self::F32),
        ];
        known
            .iter()
            .find(|(known, _)| *known == code)
            .map(|&(_, kind)| kind)
            .ok_or_else(|| invalid!("{code} is not a component type"))
    }

    /// An integer's value, as a fraction of its range if it is normalised.
    pub fn scale(self, value: f32, normalized: bool) -> f32 {
        let most = match self {
            Self::I8 if normalized => 127.0,
            Self::U8 if normalized => 255.0,
            Self::I16 if normalized => 32767.0,
            Self::U16 if normalized => 65535.0,
            _ => return value,
        };
        (value / most).max(-1.0)
    }

    fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }
}

/// Where some elements lie.
pub struct Strided<'a> {
    pub bytes: &'a [u8],
    pub stride: usize,
    pub count: usize,
    pub width: usize,
    pub component: Component,
    pub normalized: bool,
}

impl Strided<'_> {
    fn convert<T, const N: usize>(&self, convert: impl Fn([u8; N]) -> T) -> Vec<T> {
        let mut numbers = Vec::with_capacity(self.count * self.width);
        if self.stride == self.width * N {
            numbers.extend(self.bytes.as_chunks().0[..self.count * self.width].iter().copied().map(convert));
            return numbers;
        }
        for element in self.bytes.chunks(self.stride).take(self.count) {
            numbers.extend(element.as_chunks().0[..self.width].iter().copied().map(&convert));
        }
        numbers
    }
}

/// What an accessor can be read as.
pub trait Number: Copy + Default {
    fn read(data: &Strided) -> Result<Vec<Self>, Fault>;
    fn from_real(value: f32) -> Self;
}

impl Number for f32 {
    fn from_real(value: f32) -> f32 {
        value
    }

    fn read(data: &Strided) -> Result<Vec<f32>, Fault> {
        let scaled = |value: f32| data.component.scale(value, data.normalized);
        let numbers = match data.component {
            Component::I8 => data.convert(|bytes| scaled(i8::from_le_bytes(bytes).into())),
            Component::U8 => data.convert(|bytes| scaled(u8::from_le_bytes(bytes).into())),
            Component::I16 => data.convert(|bytes| scaled(i16::from_le_bytes(bytes).into())),
            Component::U16 => data.convert(|bytes| scaled(u16::from_le_bytes(bytes).into())),
            Component::U32 => data.convert(|bytes| u32::from_le_bytes(bytes) as f32),
            Component::F32 => data.convert(f32::from_le_bytes),
        };
        Ok(numbers)
    }
}

impl Number for u32 {
    fn from_real(value: f32) -> u32 {
        value as u32
    }

    fn read(data: &Strided) -> Result<Vec<u32>, Fault> {
        match data.component {
            Component::U8 => Ok(data.convert(|bytes| u8::from_le_bytes(bytes).into())),
            Component::U16 => Ok(data.convert(|bytes| u16::from_le_bytes(bytes).into())),
            Component::U32 => Ok(data.convert(u32::from_le_bytes)),
            _ => Err(invalid!("indices and joints must be unsigned integers")),
        }
    }
}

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
