//! Moving vertices by their material's own code. The result is an ordinary mesh to every later stage.

use lanes::prelude::*;
use shader::Driver;

use crate::custom::{Caller, MaterialCode, MeshVertex, Method};
use crate::geometry::deform::Deformation;
use crate::records::Records;

/// Displaces vertex `index` of the [`Deformation`] at `row`, into `target`. The row of the code's parameters follows that.
#[kernel(stage)]
pub fn displace_vertex<F: Real>(
    records: &Records<'_, F::Memory>,
    driver: &dyn Driver,
    code: &MaterialCode,
    row: Int<Uniform<F>>,
    target: &Target<'_, F>,
    index: Int<F>,
) {
    let job: Deformation<Uniform<F>> = records.get::<F, _>(row);
    let active = index.less(Int::splat(job.count));
    let source = open::<F>(records.rows, job.source);
    let first = active.then_int(index) * Int::splat(job.stride);
    let [position, normal]: [Vec4<F>; 2] = read(source, first);
    let vertex = MeshVertex { position: position.xyz(), normal: normal.xyz(), uv: vec2(position.w, normal.w) };
    let parameters = records.get::<F, _>(row + Deformation::<F>::ROWS);
    let mut method = Method::Displace(vertex);
    let caller = Caller { records: records.buffer, driver, parameters, active };
    code.call(&caller, &mut method, || [index, 0.into()], |_| Method::Displace(vertex));
    if let Method::Displace(MeshVertex { position, normal, uv }) = method {
        write(*target, active, first * 4, [position.extend(uv.x), normal.extend(uv.y)]);
    }
    repeat::<F, ()>(job.stride - 2, (), |offset, ()| {
        let row = first + Int::splat(offset + 2);
        write(*target, active, row * 4, F::row(source, row));
    });
}
