//! What a shader declares: its functions with their inputs and outputs, its bindings and its `override`s.

use naga::{AddressSpace, Binding, Handle, ImageClass, ImageDimension, ShaderStage, Span, StorageAccess, TypeInner};

use crate::binding::Dimension;
use crate::error::{Location, ShaderError};
use crate::module::{Shader, start};
use crate::types::{Scalar, Type, Unsupported};

/// What a function is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// A `@vertex` entry point.
    Vertex,
    /// A `@fragment` entry point.
    Fragment,
    /// An entry point of another kind, which cannot be run.
    Compute,
    /// Not an entry point.
    Plain,
}

/// A function of a shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub stage: Stage,
    /// Where it is declared.
    pub location: Location,
    /// Its place among naga's entry points, or among the other functions.
    index: usize,
}

/// A vector among a function's parameters or in its result. A program's words are those of its ports, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The name of the parameter or member.
    pub name: String,
    /// What it is connected to.
    pub role: Role,
    /// The type of its numbers.
    pub scalar: Scalar,
    /// How many it has.
    pub width: usize,
    /// The index of the first.
    pub first: usize,
}

/// A port's attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they have WGSL's names")]
pub enum Role {
    Location(u32, Interpolation),
    Position,
    VertexIndex,
    InstanceIndex,
    FrontFacing,
    PrimitiveIndex,
    SampleIndex,
    SampleMask,
    FragDepth,
}

/// How a value varies over a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they have WGSL's names")]
pub enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

/// A global variable that must be bound.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its index among all the module's variables.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Where it is declared.
    pub location: Location,
    /// Its `@group` and `@binding`.
    pub slot: Option<[u32; 2]>,
    /// What it holds, or why that cannot be bound.
    pub kind: Result<GlobalKind, ShaderError>,
}

/// What a [`Global`] holds.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "they have WGSL's names")]
pub enum GlobalKind {
    Uniform(Type),
    Storage(Type),
    Texture(TextureType),
    Sampler { compares: bool },
}

/// The type of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureType {
    /// What its coordinates mean.
    pub dimension: Dimension,
    /// Whether it is an array.
    pub is_array: bool,
    /// Whether it holds depths.
    pub is_depth: bool,
    /// The type of its texels' channels.
    pub scalar: Scalar,
}

/// An `override` declaration.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its name.
    pub name: String,
    /// What a pipeline calls it: its `@id`, or else its name in the whole text.
    pub key: String,
    /// Its type.
    pub scalar: Scalar,
    /// Whether it has a value of its own.
    pub has_default: bool,
}

impl Shader {
    /// Its functions, entry points first.
    pub fn functions(&self) -> impl Iterator<Item = Function> {
        let entries = self.module.entry_points.iter().enumerate().map(|(index, entry)| {
            let stage = match entry.stage {
                ShaderStage::Vertex => Stage::Vertex,
                ShaderStage::Fragment => Stage::Fragment,
                _ => Stage::Compute,
            };
            (self.source.written_name(&entry.name), stage, self.entry_offsets[index], index)
        });
        let others = self.module.functions.iter().map(|(handle, function)| {
            (self.name(&function.name), Stage::Plain, start(self.module.functions.get_span(handle)), handle.index())
        });
        entries.chain(others).map(|(name, stage, offset, index)| Function {
            name: name.into(),
            stage,
            location: self.source.locate(offset),
            index,
        })
    }

    /// Its unit tests: each `fn test_*() -> bool`.
    pub fn tests(&self) -> impl Iterator<Item = Function> {
        let is_test = |function: &Function| self.signature(function) == "() -> bool";
        self.functions().filter(move |function| function.name.starts_with("test_") && is_test(function))
    }

    /// The types of a function's parameters and result, such as `(f32, f32) -> bool`.
    pub fn signature(&self, function: &Function) -> String {
        let spell = |ty: Handle<naga::Type>| self.types[ty.index()].as_ref().map_or("_".into(), Type::to_string);
        let (body, _) = self.body(function);
        let parameters = Vec::from_iter(body.arguments.iter().map(|argument| spell(argument.ty))).join(", ");
        let result = body.result.as_ref().map(|result| format!(" -> {}", spell(result.ty)));
        format!("({parameters}){}", result.unwrap_or_default())
    }

    /// How many numbers a function's parameters have in all, and how many its result has.
    pub fn word_counts(&self, function: &Function) -> [usize; 2] {
        let words = |ty: Handle<naga::Type>| self.types[ty.index()].as_ref().map_or(0, Type::words);
        let (body, _) = self.body(function);
        let parameters = body.arguments.iter().map(|argument| words(argument.ty)).fold(0, usize::saturating_add);
        [parameters, body.result.as_ref().map_or(0, |result| words(result.ty))]
    }

    /// The type of each number of a function's result.
    pub(crate) fn result_scalars(&self, function: &Function) -> Vec<Scalar> {
        let result = self.body(function).0.result.as_ref();
        result.and_then(|result| self.types[result.ty.index()].as_ref().ok()).map(Type::scalars).unwrap_or_default()
    }

    pub(crate) fn body(&self, function: &Function) -> (&naga::Function, &naga::valid::FunctionInfo) {
        match self.module.functions.iter().nth(function.index).filter(|_| function.stage == Stage::Plain) {
            Some((handle, body)) => (body, &self.info[handle]),
            None => (&self.module.entry_points[function.index].function, self.info.get_entry_point(function.index)),
        }
    }

    /// An entry point's inputs and its outputs.
    pub fn ports(&self, entry: &Function) -> Result<[Vec<Port>; 2], ShaderError> {
        let (body, _) = self.body(entry);
        let inputs = body.arguments.iter().map(|argument| (&argument.name, argument.ty, &argument.binding));
        let outputs = body.result.iter().map(|result| (&None, result.ty, &result.binding));
        let refuse =
            |what| ShaderError { location: entry.location.clone(), message: format!("{what} is not supported") };
        Ok([self.flattened(inputs).map_err(refuse)?, self.flattened(outputs).map_err(refuse)?])
    }

    fn flattened<'a>(
        &'a self,
        declared: impl Iterator<Item = (&'a Option<String>, Handle<naga::Type>, &'a Option<Binding>)>,
    ) -> Result<Vec<Port>, String> {
        let members = declared.flat_map(|(name, ty, binding)| match &self.module.types[ty].inner {
            TypeInner::Struct { members, .. } => members.iter().map(|it| (&it.name, it.ty, &it.binding)).collect(),
            _ => vec![(name, ty, binding)],
        });
        let mut ports = Vec::<Port>::new();
        for (name, ty, binding) in members {
            let role = role(binding.as_ref().ok_or("a parameter without an attribute")?)?;
            let Type::Vector(scalar, width) = self.types[ty.index()].clone()? else {
                return Err("an input or output that is not a vector".into());
            };
            let first = ports.last().map_or(0, |port| port.first + port.width);
            ports.push(Port { name: name.clone().unwrap_or_default(), role, scalar, width, first });
        }
        Ok(ports)
    }

    /// Its variables that are bound from outside.
    pub fn globals(&self) -> impl Iterator<Item = Global> {
        let variables = &self.module.global_variables;
        let is_bound = |space| !matches!(space, AddressSpace::Private | AddressSpace::WorkGroup);
        variables.iter().filter(move |(_, variable)| is_bound(variable.space)).map(|(handle, variable)| Global {
            index: handle.index(),
            name: self.name(&variable.name).into(),
            location: self.source.locate(start(variables.get_span(handle))),
            slot: variable.binding.as_ref().map(|slot| [slot.group, slot.binding]),
            kind: self.kind(variable, variables.get_span(handle)),
        })
    }

    /// Whether a function uses a variable, itself or through a call.
    pub fn uses(&self, function: &Function, global: &Global) -> bool {
        let handle = self.module.global_variables.iter().nth(global.index);
        handle.is_some_and(|(handle, _)| !self.body(function).1[handle].is_empty())
    }

    fn kind(&self, variable: &naga::GlobalVariable, span: Span) -> Result<GlobalKind, ShaderError> {
        match (variable.space, &self.module.types[variable.ty].inner) {
            (AddressSpace::Uniform | AddressSpace::Immediate, _) => {
                self.type_of(variable.ty, span).map(GlobalKind::Uniform)
            }
            (AddressSpace::Storage { access }, _) => {
                let ty = self.type_of(variable.ty, span)?;
                let is_written = access.contains(StorageAccess::STORE);
                if is_written {
                    Err(self.refusal(span, "a `read_write` storage buffer"))
                } else {
                    Ok(GlobalKind::Storage(ty))
                }
            }
            (_, &TypeInner::Sampler { comparison }) => Ok(GlobalKind::Sampler { compares: comparison }),
            (_, &TypeInner::Image { dim, arrayed, class }) => {
                TextureType::of(dim, arrayed, class).map(GlobalKind::Texture).map_err(|what| self.refusal(span, what))
            }
            _ => Err(self.type_of(variable.ty, span).err().unwrap_or_else(|| self.refusal(span, "this address space"))),
        }
    }

    /// Its `override` declarations.
    pub fn constants(&self) -> impl Iterator<Item = Constant> {
        self.module.overrides.iter().filter_map(|(_, constant)| {
            Some(Constant {
                name: self.name(&constant.name).into(),
                key: constant.id.map(|id| id.to_string()).or_else(|| constant.name.clone())?,
                scalar: self.types[constant.ty.index()].as_ref().ok()?.scalar()?,
                has_default: constant.init.is_some(),
            })
        })
    }
}

fn role(binding: &Binding) -> Result<Role, String> {
    use naga::{BuiltIn, Interpolation as Naga};
    Ok(match *binding {
        Binding::Location { blend_src: Some(_), .. } => return Err("dual-source blending".into()),
        Binding::Location { interpolation: Some(Naga::PerVertex), .. } => return Err("`per_vertex`".into()),
        Binding::Location { location, interpolation: Some(Naga::Perspective), .. } => {
            Role::Location(location, Interpolation::Perspective)
        }
        Binding::Location { location, interpolation: Some(Naga::Linear), .. } => {
            Role::Location(location, Interpolation::Linear)
        }
        Binding::Location { location, .. } => Role::Location(location, Interpolation::Flat),
        Binding::BuiltIn(BuiltIn::Position { .. }) => Role::Position,
        Binding::BuiltIn(BuiltIn::VertexIndex) => Role::VertexIndex,
        Binding::BuiltIn(BuiltIn::InstanceIndex) => Role::InstanceIndex,
        Binding::BuiltIn(BuiltIn::FrontFacing) => Role::FrontFacing,
        Binding::BuiltIn(BuiltIn::PrimitiveIndex) => Role::PrimitiveIndex,
        Binding::BuiltIn(BuiltIn::SampleIndex) => Role::SampleIndex,
        Binding::BuiltIn(BuiltIn::SampleMask) => Role::SampleMask,
        Binding::BuiltIn(BuiltIn::FragDepth) => Role::FragDepth,
        Binding::BuiltIn(other) => {
            let words = format!("{other:?}").chars().fold(String::new(), |mut words, letter| {
                words.extend((letter.is_uppercase() && !words.is_empty()).then_some('_'));
                words + &letter.to_lowercase().to_string()
            });
            return Err(format!("`@builtin({words})`"));
        }
    })
}

impl TextureType {
    pub(crate) fn of(dimension: ImageDimension, is_array: bool, class: ImageClass) -> Result<Self, Unsupported> {
        let dimension = match dimension {
            ImageDimension::D1 => Dimension::Line,
            ImageDimension::D2 => Dimension::Flat,
            ImageDimension::D3 => Dimension::Volume,
            ImageDimension::Cube => Dimension::Cube,
        };
        let (scalar, is_depth) = match class {
            ImageClass::Sampled { kind, multi: false } => (Scalar::of(naga::Scalar { kind, width: 4 })?, false),
            ImageClass::Depth { multi: false } => (Scalar::F32, true),
            ImageClass::Storage { .. } => return Err("a storage texture"),
            ImageClass::External => return Err("an external texture"),
            _ => return Err("a multisampled texture"),
        };
        Ok(Self { dimension, is_array, is_depth, scalar })
    }
}

impl std::fmt::Display for GlobalKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let TextureType { dimension, is_array, is_depth, scalar } = match self {
            Self::Uniform(ty) | Self::Storage(ty) => return ty.fmt(formatter),
            Self::Sampler { compares } => {
                return formatter.write_str(["sampler", "sampler_comparison"][usize::from(*compares)]);
            }
            Self::Texture(texture) => *texture,
        };
        let shape = [["1d", "2d", "3d", "cube"][dimension as usize], if is_array { "_array" } else { "" }].concat();
        if is_depth {
            write!(formatter, "texture_depth_{shape}")
        } else {
            write!(formatter, "texture_{shape}<{scalar}>")
        }
    }
}

impl std::fmt::Display for Port {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let location =
            if let Role::Location(location, _) = self.role { format!("@location({location}) ") } else { String::new() };
        let name = if self.name.is_empty() { String::new() } else { format!("{}: ", self.name) };
        write!(formatter, "`{location}{name}{}`", Type::Vector(self.scalar, self.width))
    }
}
