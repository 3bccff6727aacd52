// Zero, but no compiler can know that, so none can fuse or reorder across `pin`.
var<private> opaque_zero: i32;

fn load_opaque_zero() {
    opaque_zero = params[15].w;
}

fn pin(value: f32) -> f32 {
    return bitcast<f32>(bitcast<i32>(value) ^ opaque_zero);
}

