@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) at: vec3u) {
    load_opaque_constants();
    run_pixel(i32(at.x), i32(at.y));
}
