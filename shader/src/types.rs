//! The types of a shader's data.

use std::fmt;
use std::sync::Arc;

use naga::{ArraySize, ScalarKind, TypeInner};

use crate::limits;

/// The type of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are WGSL's")]
pub enum Scalar {
    F32,
    I32,
    U32,
    Bool,
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// So many numbers; one for a scalar.
    Vector(Scalar, usize),
    /// So many columns of so many floats.
    Matrix(usize, usize),
    /// An array.
    Array(Arc<Array>),
    /// A struct.
    Struct(Arc<Struct>),
}

/// An array type.
#[derive(Debug, PartialEq)]
pub struct Array {
    /// The type of its elements.
    pub element: Type,
    /// `None` if its buffer decides.
    pub length: Option<usize>,
    /// Bytes from one element to the next, in a buffer.
    pub stride: usize,
}

/// A struct type.
#[derive(Debug, PartialEq)]
pub struct Struct {
    /// Its name.
    pub name: String,
    /// Its members, in order.
    pub members: Vec<Member>,
    /// Its size in a buffer, with one element of an array that has no length.
    pub bytes: usize,
    words: usize,
    depth: usize,
}

/// A member of a struct.
#[derive(Debug, PartialEq)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// In bytes, in a buffer.
    pub offset: usize,
}

/// A component, column, element or member of a value.
pub struct Part {
    /// Its type.
    pub ty: Type,
    /// How many of the value's numbers come before it.
    pub word: usize,
    /// Its offset in a buffer.
    pub byte: usize,
}

/// What is not supported, such as "f16".
pub(crate) type Unsupported = &'static str;

impl Scalar {
    pub(crate) fn of(scalar: naga::Scalar) -> Result<Self, Unsupported> {
        match (scalar.kind, scalar.width) {
            (ScalarKind::Bool, _) => Ok(Self::Bool),
            (ScalarKind::Float, 4) => Ok(Self::F32),
            (ScalarKind::Sint, 4) => Ok(Self::I32),
            (ScalarKind::Uint, 4) => Ok(Self::U32),
            (ScalarKind::Float, 2) => Err("f16"),
            (ScalarKind::Float, _) => Err("f64"),
            _ => Err("an integer of other than 32 bits"),
        }
    }
}

impl Type {
    /// `known` has the types of the module that come before it.
    pub(crate) fn of(inner: &TypeInner, name: &str, known: &[Result<Self, Unsupported>]) -> Result<Self, Unsupported> {
        let ty = match *inner {
            TypeInner::Scalar(scalar) => Self::Vector(Scalar::of(scalar)?, 1),
            TypeInner::Vector { size, scalar } => Self::Vector(Scalar::of(scalar)?, size as usize),
            TypeInner::Matrix { columns, rows, scalar } => {
                Scalar::of(scalar).map(|_| Self::Matrix(columns as usize, rows as usize))?
            }
            TypeInner::Array { base, size, stride } => {
                let length = match size {
                    ArraySize::Constant(length) => Some(length.get() as usize),
                    ArraySize::Dynamic => None,
                    ArraySize::Pending(_) => return Err("an array whose length is an `override`"),
                };
                Self::Array(Arc::new(Array { element: known[base.index()].clone()?, length, stride: stride as usize }))
            }
            TypeInner::Struct { ref members, span } => {
                let member = |member: &naga::StructMember| {
                    let name = member.name.clone().unwrap_or_default();
                    Ok(Member { name, ty: known[member.ty.index()].clone()?, offset: member.offset as usize })
                };
                let members: Vec<_> = members.iter().map(member).collect::<Result<_, _>>()?;
                let words = members.iter().map(|member| member.ty.words()).fold(0, usize::saturating_add);
                let depth = 1 + members.iter().map(|member| member.ty.depth()).max().unwrap_or(0);
                Self::Struct(Arc::new(Struct { name: name.into(), members, bytes: span as usize, words, depth }))
            }
            TypeInner::Atomic(_) => return Err("an atomic"),
            TypeInner::BindingArray { .. } => return Err("a binding array"),
            TypeInner::CooperativeMatrix { .. } => return Err("a cooperative matrix"),
            _ => return Err("ray tracing"),
        };
        if ty.depth() > limits::TYPE_NESTING { Err("a type that is nested more than 32 deep") } else { Ok(ty) }
    }

    /// How many numbers a value has.
    pub fn words(&self) -> usize {
        match self {
            Self::Vector(_, width) => *width,
            Self::Matrix(columns, rows) => columns * rows,
            Self::Array(array) => array.element.words().saturating_mul(array.length.unwrap_or(0)),
            Self::Struct(inner) => inner.words,
        }
    }

    /// Its size in a buffer, with one element of an array that has no length.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Vector(_, width) => 4 * width,
            Self::Matrix(columns, rows) => 4 * columns * rows.next_power_of_two(),
            Self::Array(array) => array.stride * array.length.unwrap_or(1),
            Self::Struct(inner) => inner.bytes,
        }
    }

    fn depth(&self) -> usize {
        match self {
            Self::Vector(..) | Self::Matrix(..) => 0,
            Self::Array(array) => 1 + array.element.depth(),
            Self::Struct(inner) => inner.depth,
        }
    }

    /// How many parts it has; `None` for an array whose buffer decides.
    pub fn part_count(&self) -> Option<usize> {
        match self {
            Self::Vector(_, count) | Self::Matrix(count, _) => Some(*count),
            Self::Array(array) => array.length,
            Self::Struct(inner) => Some(inner.members.len()),
        }
    }

    /// The part with this index.
    pub fn part(&self, index: usize) -> Part {
        let repeated = |ty: Self, stride: usize| Part { word: index * ty.words(), byte: index * stride, ty };
        match self {
            Self::Vector(scalar, _) => repeated(Self::Vector(*scalar, 1), 4),
            Self::Matrix(_, rows) => repeated(Self::Vector(Scalar::F32, *rows), 4 * rows.next_power_of_two()),
            Self::Array(array) => repeated(array.element.clone(), array.stride),
            Self::Struct(inner) => {
                let Member { ty, offset, .. } = &inner.members[index];
                let word = inner.members[..index].iter().map(|member| member.ty.words()).sum();
                Part { ty: ty.clone(), word, byte: *offset }
            }
        }
    }

    /// What selects a part in WGSL, such as `.x` or `[2]`.
    pub fn selector(&self, index: usize) -> String {
        match self {
            Self::Vector(..) => format!(".{}", ["x", "y", "z", "w"][index % 4]),
            Self::Struct(inner) => format!(".{}", inner.members[index].name),
            _ => format!("[{index}]"),
        }
    }

    /// The type of its numbers, unless it is an array or a struct.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Vector(scalar, _) => Some(*scalar),
            Self::Matrix(..) => Some(Scalar::F32),
            _ => None,
        }
    }

    /// The type of each of its numbers.
    pub(crate) fn scalars(&self) -> Vec<Scalar> {
        match self.scalar() {
            Some(scalar) => vec![scalar; self.words()],
            None => (0..self.part_count().unwrap_or(0)).flat_map(|index| self.part(index).ty.scalars()).collect(),
        }
    }

    /// Appends the offset in a buffer of each of its numbers, in words.
    pub(crate) fn offsets(&self, byte: usize, offsets: &mut Vec<usize>) {
        if let Self::Vector(_, width) = self {
            return offsets.extend((byte / 4..).take(*width));
        }
        for index in 0..self.part_count().unwrap_or(0) {
            let part = self.part(index);
            part.ty.offsets(byte + part.byte, offsets);
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(scalar, 1) => scalar.fmt(formatter),
            Self::Vector(scalar, width) => write!(formatter, "vec{width}<{scalar}>"),
            Self::Matrix(columns, rows) => write!(formatter, "mat{columns}x{rows}<f32>"),
            Self::Array(array) => match array.length {
                Some(length) => write!(formatter, "array<{}, {length}>", array.element),
                None => write!(formatter, "array<{}>", array.element),
            },
            Self::Struct(inner) => formatter.write_str(&inner.name),
        }
    }
}
