// A list of items may need more workgroups than one dimension allows.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) at: vec3u, @builtin(num_workgroups) groups: vec3u) {
    load_opaque_constants();
    run_item(i32(at.y * groups.x * 64u + at.x));
}
