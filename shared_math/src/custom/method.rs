//! The places at which a material's own code is called.

use lanes::number::{from_words, to_words};
use lanes::prelude::*;
use shader::{Invocation, Output};

use super::{MeshVertex, SurfacePoint};
use crate::bsdf::metallic_roughness::Lobes;

/// A function that a material's shader may define.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumCount, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Hook {
    /// [`MaterialProgram::displace`](super::MaterialProgram::displace).
    Displace,
    /// [`MaterialProgram::surface`](super::MaterialProgram::surface).
    Surface,
    /// [`MaterialProgram::reflect`](super::MaterialProgram::reflect), whose name WGSL has taken.
    Light,
    /// [`MaterialProgram::environment`](super::MaterialProgram::environment).
    Environment,
}

impl Hook {
    /// The types of its parameters and its result.
    pub fn signature(self) -> &'static str {
        match self {
            Self::Displace => "(MeshVertex) -> MeshVertex",
            Self::Surface => "(SurfacePoint) -> SurfacePoint",
            Self::Light => "(SurfacePoint, vec3<f32>, vec3<f32>) -> vec3<f32>",
            Self::Environment => "(SurfacePoint, Lobes, Lobes) -> Lobes",
        }
    }

    /// How many numbers its parameters have in all, and how many its result has.
    pub fn word_counts(self) -> [usize; 2] {
        let point = SurfacePoint::<f32>::WORDS;
        let lobes = Lobes::<f32>::WORDS;
        match self {
            Self::Displace => [MeshVertex::<f32>::WORDS; 2],
            Self::Surface => [point; 2],
            Self::Light => [point + 6, 3],
            Self::Environment => [point + 2 * lobes, lobes],
        }
    }
}

/// The arguments of a [`Hook`]. Its result takes the place of the last one.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "they are those of `MaterialProgram`")]
pub enum Method<F: Real> {
    Displace(MeshVertex<F>),
    Surface(SurfacePoint<F>),
    Light(SurfacePoint<F>, Vec3<F>, Vec3<F>),
    Environment(SurfacePoint<F>, Lobes<F>, Lobes<F>),
}

impl<F: Real> Method<F> {
    #[kernel]
    pub(super) fn hook(&self) -> Hook {
        match self {
            Self::Displace(..) => Hook::Displace,
            Self::Surface(..) => Hook::Surface,
            Self::Light(..) => Hook::Light,
            Self::Environment(..) => Hook::Environment,
        }
    }

    #[kernel]
    pub(super) fn words(self) -> Vec<Int<F>> {
        match self {
            Self::Displace(vertex) => to_words(vertex),
            Self::Surface(point) => to_words(point),
            Self::Light(point, to_light, standard) => to_words((point, to_light, standard)),
            Self::Environment(point, arriving, standard) => to_words((point, arriving, standard)),
        }
    }

    #[kernel]
    pub(super) fn take_result(&mut self, invocation: &Invocation<F>) {
        match self {
            Self::Displace(vertex) => *vertex = result(invocation),
            Self::Surface(point) => *point = result(invocation),
            Self::Light(.., reflected) => *reflected = result(invocation),
            Self::Environment(.., reflected) => *reflected = result(invocation),
        }
    }
}

#[kernel]
fn result<F: Real, V: Value<F>>(invocation: &Invocation<F>) -> V {
    from_words(|index| invocation.output(Output::Word(index)))
}
