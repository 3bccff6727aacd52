//! Type-erases a user's generic code, with one instantiation for each SIMD level and one for WGSL.
//!
//! A caller passes a `Call` of its own number type as `dyn Any`. The entry point runs at the caller's SIMD level, so it
//! can downcast to that same type.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use lanes::number::{AnyBuffer, Backend, Memory, Packet, Row, Shape, SimdLevel, Task, Word, parameter, to_rows};
use lanes::prelude::*;
use lanes::wgsl::{Binding, Sym};

use super::{Effect, MaterialProgram, SurfacePoint};
use crate::render_target::Hdr;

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
    entry: fn(Buffers<AnyBuffer>, SimdLevel, &mut dyn Any),
    export: fn(&str),
}

/// All that a program reads.
#[derive(Clone, Copy)]
struct Buffers<B> {
    /// The frame's records, which hold the program's parameters.
    records: B,
    /// An effect's source.
    picture: B,
}

/// The arguments and the results of any of the traits' methods.
struct Call<F: Real> {
    parameters: Int<Uniform<F>>,
    method: Method<F>,
}

enum Method<F: Real> {
    Run { size: [Int<F>; 2], pixel: [Int<F>; 2], color: Vec4<F> },
    Surface(SurfacePoint<F>),
    Reflect { point: SurfacePoint<F>, to_light: Vec3<F>, reflected: Vec3<F> },
}

trait Code {
    fn answer<F: Real>(buffers: Buffers<Buffer<'_, F>>, call: &mut Call<F>);
}

struct OfEffect<E>(PhantomData<E>);
struct OfMaterial<M>(PhantomData<M>);

impl<E: Effect> Code for OfEffect<E> {
    #[kernel]
    fn answer<F: Real>(buffers: Buffers<Buffer<'_, F>>, call: &mut Call<F>) {
        if let Method::Run { size, pixel: [x, y], color } = &mut call.method {
            let parameters = read::<F, _>(buffers.records, Int::splat(call.parameters));
            *color = E::run::<F>(parameters, &Hdr::over(buffers.picture, *size), *x, *y);
        }
    }
}

impl<M: MaterialProgram> Code for OfMaterial<M> {
    #[kernel]
    fn answer<F: Real>(buffers: Buffers<Buffer<'_, F>>, call: &mut Call<F>) {
        let parameters = read::<F, _>(buffers.records, Int::splat(call.parameters));
        match &mut call.method {
            Method::Surface(point) => *point = M::surface::<F>(parameters, *point),
            Method::Reflect { point, to_light, reflected } => {
                *reflected = M::reflect::<F>(parameters, *point, *to_light, *reflected);
            }
            Method::Run { .. } => {}
        }
    }
}

struct OnHost<'a, C>(Buffers<&'a [Word]>, &'a mut dyn Any, PhantomData<C>);

impl<C: Code> Task for OnHost<'_, C> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        C::answer::<F>(self.0, self.1.downcast_mut().expect("a call runs at its caller's level"));
    }
}

fn entry<C: Code>(buffers: Buffers<AnyBuffer>, level: SimdLevel, call: &mut dyn Any) {
    if let (AnyBuffer::Host(records), AnyBuffer::Host(picture)) = (buffers.records, buffers.picture) {
        return level.run(OnHost::<C>(Buffers { records, picture }, call, PhantomData));
    }
    let buffers = Buffers { records: binding(buffers.records), picture: binding(buffers.picture) };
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
    open_export(name, "effect", " The new colour of a pixel of `hdr_picture`, whose width and height are `size`.");
    let parameters = any("parameters");
    let size = any("size");
    let x = any("x");
    let y = any("y");
    Sym::close_function(None, || E::run::<Sym>(parameters, &Hdr::over(Binding::named("hdr_picture"), size), x, y));
}

fn export_material<M: MaterialProgram>(name: &str) {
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
}

impl Program {
    pub(super) fn effect<E: Effect>(name: &str) -> Result<Self, String> {
        Self::new::<OfEffect<E>, _>(name, ProgramKind::Effect, E::defaults(), export_effect::<E>)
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
        Ok(Self { name: name.into(), kind, id, keys, defaults, entry: entry::<C>, export })
    }

    pub(crate) fn export(&self) {
        (self.export)(&self.name);
    }

    #[kernel]
    fn call<F: Real>(
        &self,
        buffers: Buffers<Buffer<'_, F>>,
        parameters: Int<Uniform<F>>,
        method: Method<F>,
    ) -> Method<F> {
        let mut call = Call { parameters, method };
        let erased =
            Buffers { records: F::Memory::erase(&buffers.records), picture: F::Memory::erase(&buffers.picture) };
        (self.entry)(erased, F::level(), &mut call);
        call.method
    }

    /// [`Effect::run`], with the parameters at a row.
    #[kernel]
    pub fn run<'a, F: Real>(
        &self,
        records: Buffer<'a, F>,
        parameters: Int<Uniform<F>>,
        picture: &Hdr<'a, F>,
        pixel: [Int<F>; 2],
    ) -> Vec4<F> {
        let buffers = Buffers { records, picture: picture.pixels };
        match self.call(buffers, parameters, Method::Run { size: picture.size, pixel, color: Vec4::all(0.0) }) {
            Method::Run { color, .. } => color,
            _ => unreachable!("a call keeps its method"),
        }
    }

    /// [`MaterialProgram::surface`], likewise.
    #[kernel]
    pub fn surface<F: Real>(
        &self,
        records: Buffer<'_, F>,
        parameters: Int<Uniform<F>>,
        point: SurfacePoint<F>,
    ) -> SurfacePoint<F> {
        match self.call(Buffers { records, picture: records }, parameters, Method::Surface(point)) {
            Method::Surface(point) => point,
            _ => unreachable!("a call keeps its method"),
        }
    }

    /// [`MaterialProgram::reflect`], likewise.
    #[kernel]
    pub fn reflect<F: Real>(
        &self,
        records: Buffer<'_, F>,
        parameters: Int<Uniform<F>>,
        point: SurfacePoint<F>,
        [to_light, reflected]: [Vec3<F>; 2],
    ) -> Vec3<F> {
        match self.call(
            Buffers { records, picture: records },
            parameters,
            Method::Reflect { point, to_light, reflected },
        ) {
            Method::Reflect { reflected, .. } => reflected,
            _ => unreachable!("a call keeps its method"),
        }
    }
}
