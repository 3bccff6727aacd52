//! WGSL's spelling of a [`Shape`], and of the numbers inside it.

use super::names::free_name;
use crate::number::Shape;

const AXES: [&str; 4] = ["x", "y", "z", "w"];

impl Shape {
    pub(super) fn name(&self) -> String {
        match self {
            Shape::Real => "f32".into(),
            Shape::Int => "i32".into(),
            Shape::Mask => "bool".into(),
            Shape::Vector(length) => format!("vec{length}f"),
            Shape::Array(element, length) => format!("array<{}, {length}>", element.name()),
            Shape::Struct(name, _) => (*name).into(),
            Shape::Tuple(elements) => {
                let names: String = elements.iter().map(|element| format!("_{}", element.name())).collect();
                format!("Tuple{names}").replace(['<', '>', ',', ' '], "")
            }
        }
    }

    /// Each direct part, with the suffix that selects it.
    fn parts(&self) -> Vec<(String, Shape)> {
        match self {
            Shape::Real | Shape::Int | Shape::Mask => Vec::new(),
            Shape::Vector(length) => AXES[..*length].iter().map(|axis| (format!(".{axis}"), Shape::Real)).collect(),
            Shape::Array(element, length) => (0..*length).map(|at| (format!("[{at}]"), (**element).clone())).collect(),
            Shape::Tuple(elements) => {
                (0..).zip(elements).map(|(at, part)| (format!(".item{at}"), part.clone())).collect()
            }
            Shape::Struct(_, fields) => {
                fields.iter().map(|(name, part)| (format!(".{}", free_name(name, |_| false)), part.clone())).collect()
            }
        }
    }

    fn is_number(&self) -> bool {
        matches!(self, Shape::Real | Shape::Int | Shape::Mask)
    }

    /// The suffix and type of each number, in field order.
    pub(super) fn numbers(&self) -> Vec<(String, Shape)> {
        if self.is_number() {
            return vec![(String::new(), self.clone())];
        }
        let prefixed = |(prefix, part): (String, Shape)| {
            part.numbers().into_iter().map(move |(suffix, number)| (format!("{prefix}{suffix}"), number))
        };
        self.parts().into_iter().flat_map(prefixed).collect()
    }

    /// An expression that builds the value, with a `$` for each number.
    pub(super) fn constructor(&self) -> String {
        if self.is_number() {
            return "$".into();
        }
        let parts: Vec<_> = self.parts().iter().map(|(_, part)| part.constructor()).collect();
        format!("{}({})", self.name(), parts.join(", "))
    }

    /// The declarations of the structs in this type, innermost first.
    pub(super) fn declarations(&self) -> Vec<String> {
        let parts = self.parts();
        let mut declarations: Vec<_> = parts.iter().flat_map(|(_, part)| part.declarations()).collect();
        if matches!(self, Shape::Struct(..) | Shape::Tuple(_)) && !parts.is_empty() {
            let fields: String =
                parts.iter().map(|(name, part)| format!("    {}: {},\n", &name[1..], part.name())).collect();
            declarations.push(format!("struct {} {{\n{fields}}}\n\n", self.name()));
        }
        declarations
    }
}
