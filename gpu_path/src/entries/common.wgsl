// Constants that no compiler can know, so that none can fuse or reorder the operations that they take part in.
var<private> opaque_zero: i32;
var<private> opaque_one: f32;
var<private> opaque_negative_zero: f32;

fn load_opaque_constants() {
    opaque_zero = params[15].w;
    opaque_one = pin(1.0);
    opaque_negative_zero = bitcast<f32>(opaque_zero ^ i32(-2147483648));
}

fn pin(value: f32) -> f32 {
    return bitcast<f32>(bitcast<i32>(value) ^ opaque_zero);
}

