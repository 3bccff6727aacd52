//! The numbers of accessors: their component types, and how they lie in bytes.

use crate::error::{Fault, invalid};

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

    /// Only the `wanted` elements, if any are given.
    pub fn keeping(self, wanted: Option<&[u32]>) -> Self
    where
        T: Copy,
    {
        let Some(wanted) = wanted else { return self };
        let element = |&index: &u32| &self.numbers[index as usize * self.width..][..self.width];
        Self { numbers: wanted.iter().flat_map(element).copied().collect(), width: self.width }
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
    /// Not in glTF, but next to its codes in OpenGL.
    I32,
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
            (5124, Self::I32),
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

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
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
    /// Reads only these elements.
    pub fn gather<T: Number>(&self, wanted: &[u32]) -> Result<Vec<T>, Fault> {
        let size = self.width * self.component.bytes();
        let bytes = Vec::from_iter(
            wanted.iter().flat_map(|&index| &self.bytes[index as usize * self.stride..][..size]).copied(),
        );
        T::read(&Strided { bytes: &bytes, stride: size, count: wanted.len(), ..*self })
    }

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
    /// Whether glTF lets this be stored so.
    fn suits(component: Component) -> bool;
}

impl Number for f32 {
    fn from_real(value: f32) -> f32 {
        value
    }

    fn suits(component: Component) -> bool {
        component != Component::I32
    }

    fn read(data: &Strided) -> Result<Vec<f32>, Fault> {
        let scaled = |value: f32| data.component.scale(value, data.normalized);
        let numbers = match data.component {
            Component::I8 => data.convert(|bytes| scaled(i8::from_le_bytes(bytes).into())),
            Component::U8 => data.convert(|bytes| scaled(u8::from_le_bytes(bytes).into())),
            Component::I16 => data.convert(|bytes| scaled(i16::from_le_bytes(bytes).into())),
            Component::U16 => data.convert(|bytes| scaled(u16::from_le_bytes(bytes).into())),
            Component::I32 => data.convert(|bytes| i32::from_le_bytes(bytes) as f32),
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

    fn suits(component: Component) -> bool {
        matches!(component, Component::U8 | Component::U16 | Component::U32)
    }

    /// No index is negative, so a signed type is read as the unsigned one.
    fn read(data: &Strided) -> Result<Vec<u32>, Fault> {
        match data.component {
            Component::I8 | Component::U8 => Ok(data.convert(|bytes| u8::from_le_bytes(bytes).into())),
            Component::I16 | Component::U16 => Ok(data.convert(|bytes| u16::from_le_bytes(bytes).into())),
            Component::I32 | Component::U32 => Ok(data.convert(u32::from_le_bytes)),
            Component::F32 => {
                let whole = |value: f32| (value as u32 as f32 == value).then_some(value as u32);
                let numbers: Option<_> = data.convert(f32::from_le_bytes).into_iter().map(whole).collect();
                numbers.ok_or_else(|| invalid!("indices and joints must be whole numbers"))
            }
        }
    }
}
