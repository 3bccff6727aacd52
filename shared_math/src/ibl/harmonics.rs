//! Diffuse environment light as nine spherical harmonics.
//!
//! Ramamoorthi and Hanrahan 2001, "An Efficient Representation for Irradiance Environment Maps".

use lanes::prelude::*;

/// The coefficient of each basis function, per colour channel.
pub type Harmonics<F> = [Vec3<F>; 9];

/// The real orthonormal basis of bands 0 to 2, at a unit vector.
#[kernel]
pub fn basis<F: Real>(direction: Vec3<F>) -> [F; 9] {
    let Vec3 { x, y, z } = direction;
    [
        F::from(0.282_094_8),
        y * 0.488_602_5,
        z * 0.488_602_5,
        x * 0.488_602_5,
        x * y * 1.092_548_4,
        y * z * 1.092_548_4,
        (z * z * 3.0 - 1.0) * 0.315_391_57,
        x * z * 1.092_548_4,
        (x * x - y * y) * 0.546_274_2,
    ]
}

/// Projects light from one direction onto the basis, and adds it to `sum`. `power` is radiance times solid angle.
#[kernel]
pub fn project<F: Real>(sum: Harmonics<F>, direction: Vec3<F>, power: Vec3<F>) -> Harmonics<F> {
    let basis = basis(direction);
    each(|index| sum[index] + power * basis[index])
}

/// Irradiance over π: the radiance that a white Lambertian surface with this normal gives back.
#[kernel(named)]
pub fn diffuse_radiance<F: Real>(harmonics: Harmonics<F>, normal: Vec3<F>) -> Vec3<F> {
    let basis = basis(normal);
    let linear = harmonics[1] * basis[1] + harmonics[2] * basis[2] + harmonics[3] * basis[3];
    let quadratic = harmonics[4] * basis[4]
        + harmonics[5] * basis[5]
        + harmonics[6] * basis[6]
        + harmonics[7] * basis[7]
        + harmonics[8] * basis[8];
    // A strong sun makes the truncated series ring below zero on the far side.
    (harmonics[0] * basis[0] + linear * F::from(2.0 / 3.0) + quadratic * F::from(0.25)).map(|value| value.at_least(0.0))
}
