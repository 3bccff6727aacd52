//! Type-erases a user's generic code, with one instantiation for each SIMD level and one for WGSL.
//!
//! A caller passes a `Call` of its own number type as `dyn Any`. The entry point runs at the caller's SIMD level, so it
//! can downcast to that same type.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use lanes::number::{AnyBuffer, Backend, Memory, Packet, Row, Shape, SimdLevel, Task, Word, parameter, to_rows};
use lanes::prelude::*;
use lanes::wgsl::{Arithmetic, Binding, Sym, record};

use super::{Effect, EffectInputs, MaterialProgram, Method};
use crate::render_target::Hdr;

/// What exported WGSL calls the members of [`EffectInputs`].
pub const EFFECT_TEXTURES: [&str; 3] = ["hdr_picture", "hdr_original", "hdr_geometry"];

/// Which trait a [`Program`] was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    /// [`Effect`].
    Effect,
    /// [`MaterialProgram`].
    Material,
}

/// A user's code, whatever the number type.
#[derive(Debug)]
pub struct Program {
    /// What scene files call it.
    pub name: String,
    /// See [`ProgramKind`].
    pub kind: ProgramKind,
    /// Unique within this process.
    pub id: u64,
    /// The name and the type of each parameter.
    pub keys: Vec<(&'static str, Shape)>,
    /// The record of its default parameters.
    pub defaults: Vec<Row>,
    /// How many passes an effect has.
    pub passes: usize,
    /// Whether it reads [`EffectInputs::geometry`].
    pub reads_geometry: bool,
    entry: fn(Buffers<AnyBuffer>, SimdLevel, &mut dyn Any),
    export: fn(&str),
}

/// All that a program reads.
#[derive(Clone, Copy)]
struct Buffers<B> {
    /// The frame's records, which hold the program's parameters.
    records: B,
    /// An effect's inputs.
    pictures: [B; 3],
}

/// The arguments and the results of any of the traits' methods.
struct Call<F: Real> {
    parameters: Int<Uniform<F>>,
    work: Work<F>,
}

enum Work<F: Real> {
    Effect { pass: usize, size: [Int<F>; 2], pixel: [Int<F>; 2], color: Vec4<F> },
    Material(Method<F>),
}

trait Code {
    fn answer<F: Real>(buffers: Buffers<Buffer<'_, F>>, call: &mut Call<F>);
}

struct OfEffect<E>(PhantomData<E>);
struct OfMaterial<M>(PhantomData<M>);

impl<E: Effect> Code for OfEffect<E> {
    #[kernel]
    fn answer<F: Real>(buffers: Buffers<Buffer<'_, F>>, call: &mut Call<F>) {
        if let Work::Effect { pass, size, pixel: [x, y], color } = &mut call.work {
            let parameters = read::<F, _>(buffers.records, Int::splat(call.parameters));
            *color = E::run_pass::<F>(parameters, *pass, &inputs(buffers.pictures, *size), *x, *y);
        }
    }
}

impl<M: MaterialProgram> Code for OfMaterial<M> {
    #[kernel]
    fn answer<F: Real>(buffers: Buffers<Buffer<'_, F>>, call: &mut Call<F>) {
        let parameters = read::<F, _>(buffers.records, Int::splat(call.parameters));
        let Work::Material(method) = &mut call.work else { return };
        match method {
            Method::Displace(vertex) => *vertex = M::displace::<F>(parameters, *vertex),
            Method::Surface(point) => *point = M::surface::<F>(parameters, *point),
            Method::Light(point, to_light, reflected) => {
                *reflected = M::reflect::<F>(parameters, *point, *to_light, *reflected);
            }
            Method::Environment(point, arriving, reflected) => {
                *reflected = M::environment::<F>(parameters, *point, *arriving, *reflected);
            }
        }
    }
}

#[kernel]
fn inputs<F: Real>([picture, original, geometry]: [Buffer<'_, F>; 3], size: [Int<F>; 2]) -> EffectInputs<'_, F> {
    EffectInputs {
        picture: Hdr::over(picture, size),
        original: Hdr::over(original, size),
        geometry: Hdr::over(geometry, size),
    }
}

struct OnHost<'a, C>(Buffers<&'a [Word]>, &'a mut dyn Any, PhantomData<C>);

impl<C: Code> Task for OnHost<'_, C> {
    type Output = ();
    const IS_NESTED: bool = true;

    #[kernel]
    fn run<F: Packet>(self) {
        C::answer::<F>(self.0, self.1.downcast_mut().expect("a call runs at its caller's level"));
    }
}

fn entry<C: Code>(buffers: Buffers<AnyBuffer>, level: SimdLevel, call: &mut dyn Any) {
    use AnyBuffer::Host;
    if let Buffers { records: Host(records), pictures: [Host(picture), Host(original), Host(geometry)] } = buffers {
        return level.run(OnHost::<C>(Buffers { records, pictures: [picture, original, geometry] }, call, PhantomData));
    }
    let buffers = Buffers { records: binding(buffers.records), pictures: buffers.pictures.map(binding) };
    C::answer::<Sym>(buffers, call.downcast_mut().expect("only symbols have a device"));
}

fn binding(buffer: AnyBuffer) -> Binding {
    let AnyBuffer::Device(binding) = buffer else { unreachable!("a call's buffers lie in one memory") };
    *binding.downcast_ref().expect("only symbols have a device")
}

fn open_export(name: &str, suffix: &str, summary: &str) {
    Sym::open_function(&format!("{suffix}_{}", name.replace('-', "_")), summary);
}

fn any<V: Value<Sym>>(name: &'static str) -> V {
    parameter(name, V::zeroed())
}

fn export_effect<E: Effect>(name: &str) {
    for pass in 0..E::PASSES {
        let name = if pass == 0 { name.into() } else { format!("{name}_{pass}") };
        open_export(&name, "effect", " The new colour of a pixel of `hdr_picture`, whose width and height are `size`.");
        let parameters = any("parameters");
        let inputs = inputs(EFFECT_TEXTURES.map(Binding::named), any("size"));
        let x = any("x");
        let y = any("y");
        Sym::close_function(None, || E::run_pass::<Sym>(parameters, pass, &inputs, x, y));
    }
}

fn export_material<M: MaterialProgram>(name: &str) {
    open_export(name, "displace", " Where the material program puts a vertex.");
    let parameters = any("parameters");
    let vertex = any("vertex");
    Sym::close_function(None, || M::displace::<Sym>(parameters, vertex));
    open_export(name, "surface", " What the material program makes of a point.");
    let parameters = any("parameters");
    let point = any("point");
    Sym::close_function(None, || M::surface::<Sym>(parameters, point));
    open_export(name, "reflect", " The material program's BRDF times the cosine, given the standard one.");
    let parameters = any("parameters");
    let point = any("point");
    let to_light = any("to_light");
    let standard = any("standard");
    Sym::close_function(None, || M::reflect::<Sym>(parameters, point, to_light, standard));
    open_export(name, "environment", " What the material program reflects of the environment.");
    let parameters = any("parameters");
    let point = any("point");
    let arriving = any("arriving");
    let standard = any("standard");
    Sym::close_function(None, || M::environment::<Sym>(parameters, point, arriving, standard));
}

impl Program {
    pub(super) fn effect<E: Effect>(name: &str) -> Result<Self, String> {
        let program = Self::new::<OfEffect<E>, _>(name, ProgramKind::Effect, E::defaults(), export_effect::<E>)?;
        // The G-buffer is drawn only for an effect that reads it, which its WGSL shows.
        let reads_geometry = record(Arithmetic::Fast, || program.export()).contains(EFFECT_TEXTURES[2]);
        Ok(Self { passes: E::PASSES, reads_geometry, ..program })
    }

    pub(super) fn material<M: MaterialProgram>(name: &str) -> Result<Self, String> {
        Self::new::<OfMaterial<M>, _>(name, ProgramKind::Material, M::defaults(), export_material::<M>)
    }

    fn new<C: Code, V: Value<f32>>(name: &str, kind: ProgramKind, values: V, export: fn(&str)) -> Result<Self, String> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let is_simple = |shape: &Shape| matches!(shape, Shape::Real | Shape::Int | Shape::Mask | Shape::Vector(_));
        let keys = match V::shape() {
            Shape::Struct(_, fields) if fields.iter().all(|(_, shape)| is_simple(shape)) => fields,
            Shape::Tuple(elements) if elements.is_empty() => Vec::new(),
            _ => return Err("its parameters must be `()`, or a struct of numbers, masks and vectors".into()),
        };
        let id = MADE.fetch_add(1, Ordering::Relaxed);
        let mut defaults = Vec::new();
        to_rows(values, &mut defaults);
        Ok(Self {
            name: name.into(),
            kind,
            id,
            keys,
            defaults,
            passes: 0,
            reads_geometry: false,
            entry: entry::<C>,
            export,
        })
    }

    pub(crate) fn export(&self) {
        (self.export)(&self.name);
    }

    #[kernel]
    fn answer<F: Real>(&self, buffers: Buffers<Buffer<'_, F>>, parameters: Int<Uniform<F>>, work: Work<F>) -> Work<F> {
        let mut call = Call { parameters, work };
        let pictures = buffers.pictures.each_ref().map(|picture| F::Memory::erase(picture));
        (self.entry)(Buffers { records: F::Memory::erase(&buffers.records), pictures }, F::level(), &mut call);
        call.work
    }

    /// [`Effect::run_pass`], with the parameters at a row.
    #[kernel]
    pub fn run<'a, F: Real>(
        &self,
        records: Buffer<'a, F>,
        parameters: Int<Uniform<F>>,
        pass: usize,
        inputs: [&Hdr<'a, F>; 3],
        pixel: [Int<F>; 2],
    ) -> Vec4<F> {
        let buffers = Buffers { records, pictures: inputs.map(|input| input.pixels) };
        let work = Work::Effect { pass, size: inputs[0].size, pixel, color: Vec4::all(0.0) };
        match self.answer(buffers, parameters, work) {
            Work::Effect { color, .. } => color,
            Work::Material(_) => unreachable!("a call keeps its method"),
        }
    }

    /// A method of [`MaterialProgram`], likewise.
    #[kernel]
    pub(super) fn call<F: Real>(&self, records: Buffer<'_, F>, parameters: Int<Uniform<F>>, method: &mut Method<F>) {
        let buffers = Buffers { records, pictures: [records; 3] };
        if let Work::Material(answered) = self.answer(buffers, parameters, Work::Material(*method)) {
            *method = answered;
        }
    }
}
