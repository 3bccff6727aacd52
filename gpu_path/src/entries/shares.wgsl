@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) at: vec3u) {
    load_opaque_constants();
    run_share(i32(at.x), i32(at.y));
}
