//! A skin's joint matrices, and the part of them that becomes the skinned mesh's own transform.

use assets::error::{Fault, invalid};
use assets::model::{Material, Mesh, Model, Tree};
use glam::{DAffine3, DMat3, DVec3};

/// Posed vertices are `f32`. This far from their origin, in radii of the mesh, they still have 14 bits.
const FARTHEST_ORIGIN: f64 = 1024.0;

/// Each joint's matrix from the mesh to the model's space. A broken joint is a fault only if the mesh uses it.
pub fn joint_matrices(
    model: &Model,
    skin: usize,
    mesh: &Mesh,
    tree: &Tree,
    transforms: &[DAffine3],
) -> Result<Vec<DAffine3>, Fault> {
    let joints = &model.skins.get(skin)?.joints;
    if mesh.joint_weights.len() > joints.len() {
        return Err(invalid!(
            "its mesh uses joint {}, but its skin has {}",
            mesh.joint_weights.len() - 1,
            joints.len()
        ));
    }
    let matrix = |&(node, inverse_bind): &(usize, DAffine3)| {
        model.nodes.get(node).and_then(|_| tree.check(node))?;
        let matrix = transforms[node] * inverse_bind;
        matrix
            .is_finite()
            .then_some(matrix)
            .ok_or_else(|| invalid!("its transform or inverse bind matrix is missing, NaN or infinite"))
    };
    let checked = |(index, joint)| match matrix(joint) {
        Err(_) if mesh.joint_weights.get(index).is_none_or(|&weight| weight == 0.0) => Ok(DAffine3::IDENTITY),
        matrix => matrix.map_err(|fault| fault.within(format!("skin {skin}: joint {index}"))),
    };
    joints.iter().enumerate().map(checked).collect()
}

/// An invertible transform to factor out of all the joints, so that the mesh is drawn as if its node had it.
///
/// Its translation keeps posed coordinates small. Its mirroring, that of the joint with the most weight, decides the
/// winding. For a volume it also has that joint's scale, which the thickness must follow.
pub fn common_transform(joints: &[DAffine3], mesh: &Mesh, material: &Material) -> DAffine3 {
    let weighted = joints.iter().zip(&mesh.joint_weights);
    let Some((main, _)) = weighted.min_by(|a, b| b.1.total_cmp(a.1)) else { return DAffine3::IDENTITY };
    let posed = mesh.bounds.transformed(main);
    let is_near = joints[0].translation.distance(posed.centre()) <= FARTHEST_ORIGIN * posed.radius();
    let origin = if is_near { joints[0].translation } else { posed.centre() };

    let determinant = main.matrix3.determinant();
    let is_rigid = (main.matrix3.transpose() * main.matrix3).abs_diff_eq(DMat3::IDENTITY, 1e-4);
    let axes = if material.has_volume() && !is_rigid && determinant.is_normal() {
        main.matrix3
    } else {
        DMat3::from_diagonal(DVec3::new(1.0_f64.copysign(determinant), 1.0, 1.0))
    };
    DAffine3::from_mat3_translation(axes, origin)
}
