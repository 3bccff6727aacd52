//! Small vectors whose components are [`Real`]s, so that each lane has a vector of its own.

use std::ops::{Add, Mul, Neg, Sub};

use crate::kernel;
use crate::number::{Bundle, Mask, Packet, Real, Shape, Sink, Source, Uniform, Value};

macro_rules! vector {
    ($type:ident $constructor:ident $length:literal: $first:ident $($rest:ident)*) => {
        vector!(@all $type $constructor $length: $first $($rest)*);

        impl<F: Real> $type<F> {
            /// The dot product, summed from the first component to the last.
            #[inline(always)]
            pub fn dot(self, other: Self) -> F {
                self.$first * other.$first $(+ self.$rest * other.$rest)*
            }
        }
    };
    (@all $type:ident $constructor:ident $length:literal: $($axis:ident)*) => {
        #[doc = concat!("A vector of ", $length, " numbers.")]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $type<F> {
            $(#[doc = concat!("The `", stringify!($axis), "` component.")] pub $axis: F),*
        }

        #[doc = concat!("A [`", stringify!($type), "`] from its components.")]
        #[inline(always)]
        pub const fn $constructor<F>($($axis: F),*) -> $type<F> {
            $type { $($axis),* }
        }

        impl<F: Real> $type<F> {
            /// The same number in every component.
            #[inline(always)]
            pub fn all(value: impl Into<F>) -> Self {
                let value = value.into();
                Self { $($axis: value),* }
            }

            /// The same vector in every lane.
            #[inline(always)]
            pub fn splat(vector: $type<Uniform<F>>) -> Self {
                Self { $($axis: F::splat(vector.$axis)),* }
            }

            /// Applies a function to each component.
            #[inline(always)]
            pub fn map(self, mut function: impl FnMut(F) -> F) -> Self {
                Self { $($axis: function(self.$axis)),* }
            }

            /// `self` at `t = 0`, `other` at `t = 1`.
            #[inline(always)]
            pub fn mix(self, other: Self, t: F) -> Self {
                Self { $($axis: self.$axis.mix(other.$axis, t)),* }
            }

            /// The components in order.
            #[inline(always)]
            pub fn to_array(self) -> [F; $length] {
                [$(self.$axis),*]
            }
        }

        impl<F: Real> From<[f32; $length]> for $type<F> {
            #[inline(always)]
            fn from([$($axis),*]: [f32; $length]) -> Self {
                Self { $($axis: F::from($axis)),* }
            }
        }

        vector!(@operator $type Add add: $($axis)*);
        vector!(@operator $type Sub sub: $($axis)*);
        vector!(@operator $type Mul mul: $($axis)*);

        impl<F: Real> Mul<F> for $type<F> {
            type Output = Self;
            #[inline(always)]
            fn mul(self, factor: F) -> Self {
                Self { $($axis: self.$axis * factor),* }
            }
        }

        impl<F: Real> Neg for $type<F> {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self { $($axis: -self.$axis),* }
            }
        }

        impl<F: Real> Value<F> for $type<F> {
            const WORDS: usize = $length;
            fn shape() -> Shape {
                Shape::Vector($length)
            }
            #[inline(always)]
            fn build(source: &mut impl Source<F>) -> Self {
                Self { $($axis: source.real()),* }
            }
            #[inline(always)]
            fn visit(self, sink: &mut impl Sink<F>) {
                $(sink.real(self.$axis);)*
            }
            #[inline(always)]
            fn choose(mask: Mask<F>, yes: Self, no: Self) -> Self {
                Self { $($axis: mask.select(yes.$axis, no.$axis)),* }
            }
        }
    };
    (@operator $type:ident $operator:ident $method:ident: $($axis:ident)*) => {
        impl<F: Real> $operator for $type<F> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { $($axis: $operator::$method(self.$axis, other.$axis)),* }
            }
        }
    };
}

vector!(Vec2 vec2 2: x y);
vector!(Vec3 vec3 3: x y z);
vector!(Vec4 vec4 4: x y z w);

/// Below this a squared length is too near underflow to give a direction.
const SMALLEST_SQUARE: f32 = 1e-34;

impl<F: Real> Vec2<F> {
    /// The signed area of the parallelogram of the two vectors.
    #[kernel]
    pub fn cross(self, other: Self) -> F {
        self.x * other.y - self.y * other.x
    }
}

impl<F: Real> Vec3<F> {
    /// The right-handed cross product.
    #[kernel]
    pub fn cross(self, other: Self) -> Self {
        vec3(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The unit vector in this direction; zero stays zero.
    #[kernel]
    pub fn normalized(self) -> Self {
        self * self.dot(self).at_least(SMALLEST_SQUARE).sqrt().inverse()
    }

    /// The unit vector in this direction, or `fallback` if there is no direction.
    #[kernel]
    pub fn normalized_or(self, fallback: Self) -> Self {
        self.dot(self).greater(SMALLEST_SQUARE).select(self.normalized(), fallback)
    }

    /// The greatest component.
    #[kernel]
    pub fn greatest(self) -> F {
        self.x.at_least(self.y).at_least(self.z)
    }

    /// Reflects a vector about a unit normal. Both it and the result point away from the surface, unlike GLSL's
    /// `reflect`.
    #[kernel]
    pub fn reflected(self, normal: Self) -> Self {
        normal * (normal.dot(self) * 2.0) - self
    }

    /// The horizontal unit vector perpendicular to this one, anticlockwise about +Y; +X at the poles.
    #[kernel]
    pub fn any_tangent(self) -> Self {
        vec3(self.z, F::from(0.0), -self.x).normalized_or([1.0, 0.0, 0.0].into())
    }

    /// Appends a fourth component.
    #[kernel]
    pub fn extend(self, w: impl Into<F>) -> Vec4<F> {
        vec4(self.x, self.y, self.z, w.into())
    }

    /// The rows of a matrix's cofactors: its inverse transpose times its determinant, which transforms normals.
    #[kernel]
    pub fn cofactors([x, y, z]: [Self; 3]) -> [Self; 3] {
        [y.cross(z), z.cross(x), x.cross(y)]
    }

    /// The product of a matrix, given by its rows, and this vector.
    #[kernel]
    pub fn transformed(self, rows: [Self; 3]) -> Self {
        vec3(rows[0].dot(self), rows[1].dot(self), rows[2].dot(self))
    }
}

impl<F: Real> Vec4<F> {
    /// The first three components.
    #[kernel]
    pub fn xyz(self) -> Vec3<F> {
        vec3(self.x, self.y, self.z)
    }

    /// This row of an affine matrix, applied to a point.
    #[kernel]
    pub fn at(self, point: Vec3<F>) -> F {
        self.xyz().dot(point) + self.w
    }
}

impl<F: Packet, const N: usize> Vec4<Bundle<F, N>> {
    /// One of its packets.
    #[doc(hidden)]
    #[inline(always)]
    pub fn packet(self, index: usize) -> Vec4<F> {
        vec4(self.x.0[index], self.y.0[index], self.z.0[index], self.w.0[index])
    }
}
