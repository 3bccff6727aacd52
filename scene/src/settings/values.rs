//! Laying a scene file's values out as a shader's buffers and attributes hold them.

use assets::error::invalid;
use assets::limits;
use lanes::number::Word;
use shader::{Scalar, Type};
use strum::VariantArray;

use super::document::{Node, Problem, Value};
use super::reader::mismatch;

/// A value of the scene's own, which a buffer can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SceneValue {
    Time,
    Resolution,
    Eye,
    View,
    Projection,
    ViewProjection,
    InverseView,
    InverseProjection,
    InverseViewProjection,
    Model,
    ModelViewProjection,
    NormalMatrix,
    BaseColor,
    Metallic,
    Roughness,
    Emissive,
}

/// What a [`SceneValue`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Clock,
    Camera,
    Instance,
    Material,
}

impl SceneValue {
    pub fn named(name: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|&value| <&str>::from(value) == name)
    }

    pub fn owner(self) -> Owner {
        match self {
            Self::Time => Owner::Clock,
            Self::Model | Self::ModelViewProjection | Self::NormalMatrix => Owner::Instance,
            Self::BaseColor | Self::Metallic | Self::Roughness | Self::Emissive => Owner::Material,
            _ => Owner::Camera,
        }
    }

    /// Whether a variable of this type can hold it.
    pub fn fits(self, ty: &Type) -> bool {
        match self {
            Self::Time | Self::Metallic | Self::Roughness => *ty == Type::Vector(Scalar::F32, 1),
            Self::Resolution => matches!(ty, Type::Vector(_, 2) | Type::Vector(Scalar::F32, 3..)),
            Self::Eye | Self::BaseColor | Self::Emissive => matches!(ty, Type::Vector(Scalar::F32, 3..)),
            Self::Model | Self::NormalMatrix | Self::View | Self::InverseView if *ty == Type::Matrix(3, 3) => true,
            _ => *ty == Type::Matrix(4, 4),
        }
    }
}

/// A place in a buffer that each frame fills in.
#[derive(Clone, Debug)]
pub struct NamedPart {
    pub value: SceneValue,
    pub ty: Type,
    /// Its first word.
    pub word: usize,
}

/// A buffer's content.
#[derive(Clone, Debug, Default)]
pub struct BufferContent {
    pub words: Vec<Word>,
    pub named: Vec<NamedPart>,
}

impl BufferContent {
    /// `path` is the node's key.
    pub(super) fn read(path: &str, node: &Node, ty: &Type) -> Result<Self, Problem> {
        let mut content = Self::default();
        content.reserve(ty.bytes(), node)?;
        content.fill(path, node, ty, 0).map(|()| content)
    }

    fn reserve(&mut self, bytes: usize, node: &Node) -> Result<(), Problem> {
        limits::check(bytes, limits::BINDING_BYTES, "bytes in a buffer").map_err(|fault| Problem(node.line, fault))?;
        self.words.resize(self.words.len().max(bytes / 4), 0);
        Ok(())
    }

    fn fill(&mut self, path: &str, node: &Node, ty: &Type, byte: usize) -> Result<(), Problem> {
        let wrong = || mismatch(path, node, &expected(ty));
        match (&node.value, ty) {
            (Value::Text(name), _) => {
                let value = SceneValue::named(name).filter(|value| value.fits(ty)).ok_or_else(wrong)?;
                self.named.push(NamedPart { value, ty: ty.clone(), word: byte / 4 });
            }
            (value, &Type::Vector(scalar, 1)) => self.words[byte / 4] = word(value, scalar).ok_or_else(wrong)?,
            (Value::Table(entries), Type::Struct(inner)) => {
                for (name, node) in entries {
                    let Some(member) = inner.members.iter().find(|member| member.name == *name) else {
                        let members = inner.members.iter().map(|member| format!("{}: {}", member.name, member.ty));
                        let members = Vec::from_iter(members).join(", ");
                        return Err(Problem(node.line, invalid!("unknown key `{path}.{name}`; `{ty}` has {members}")));
                    };
                    self.fill(&format!("{path}.{name}"), node, &member.ty, byte + member.offset)?;
                }
            }
            (Value::List(items), _) if has_room(ty, items.len()) => {
                if ty.part_count().is_none() {
                    self.reserve(byte + ty.part(items.len()).byte, node)?;
                }
                for (index, item) in items.iter().enumerate() {
                    let part = ty.part(index);
                    self.fill(&format!("{path}.{index}"), item, &part.ty, byte + part.byte)?;
                }
            }
            _ => return Err(wrong()),
        }
        Ok(())
    }
}

fn has_room(ty: &Type, items: usize) -> bool {
    match ty {
        Type::Struct(_) => false,
        Type::Array(array) => array.length.map_or(items > 0, |length| items <= length),
        _ => ty.part_count() == Some(items),
    }
}

fn expected(ty: &Type) -> String {
    let form = match ty {
        Type::Vector(scalar, 1) => describe(*scalar).into(),
        Type::Vector(_, width) => format!("{width} numbers"),
        Type::Matrix(columns, rows) => format!("{columns} columns of {rows} numbers"),
        Type::Array(array) => {
            array.length.map_or("a list that is not empty".into(), |most| format!("a list of up to {most}"))
        }
        Type::Struct(_) => "a table".into(),
    };
    let names = SceneValue::VARIANTS
        .iter()
        .filter(|value| value.fits(ty))
        .map(|&value| format!(" or \"{}\"", <&str>::from(value)));
    format!("{form}{}, for `{ty}`", String::from_iter(names))
}

pub(super) fn describe(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F32 => "a number",
        Scalar::I32 => "a whole number from -2147483648 to 2147483647",
        Scalar::U32 => "a whole number from 0 to 4294967295",
        Scalar::Bool => "true or false",
    }
}

/// The bits of a number, if that type can hold it. A shader's `true` is all ones.
pub(super) fn word(value: &Value, scalar: Scalar) -> Option<Word> {
    match (value, scalar) {
        (&Value::Flag(flag), Scalar::Bool) => Some(-Word::from(flag)),
        (&Value::Flag(flag), Scalar::I32 | Scalar::U32) => Some(flag.into()),
        (&Value::Number(number), _) => bits(number, scalar),
        _ => None,
    }
}

/// The bits of a number, if that type can hold it.
pub fn bits(number: f64, scalar: Scalar) -> Option<Word> {
    match scalar {
        Scalar::F32 if number.is_nan() => Some(f32::NAN.to_bits().cast_signed()),
        Scalar::F32 => {
            ((number as f32).is_finite() == number.is_finite()).then(|| (number as f32).to_bits().cast_signed())
        }
        Scalar::I32 => (f64::from(number as i32) == number).then_some(number as i32),
        Scalar::U32 => (f64::from(number as u32) == number).then_some((number as u32).cast_signed()),
        Scalar::Bool => [0.0, 1.0].contains(&number).then_some(-(number as Word)),
    }
}

/// A vertex's attribute or a texel, of up to `most` numbers. As in WebGPU, those left out are 0, but the fourth is 1.
pub(super) fn row(value: &Value, scalar: Scalar, most: usize) -> Option<[Word; 4]> {
    let given = super::reader::one_or_more(value, |number| word(number, scalar)).filter(|given| given.len() <= most)?;
    let mut row = [0, 0, 0, bits(1.0, scalar)?];
    row[..given.len()].copy_from_slice(&given);
    Some(row)
}
