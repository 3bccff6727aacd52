// An instance's custom data is its first block of triangle ids.
fn world_cast(x: f32, y: f32, z: f32, along_x: f32, along_y: f32, along_z: f32, least: f32, most: f32) -> vec4i {
    var query: ray_query;
    rayQueryInitialize(&query, world, RayDesc(0u, 0xFFu, least, most, vec3(x, y, z), vec3(along_x, along_y, along_z)));
    while rayQueryProceed(&query) {}
    let found = rayQueryGetCommittedIntersection(&query);
    if found.kind == RAY_QUERY_INTERSECTION_NONE {
        return vec4(-1, 0, 0, 0);
    }
    let id = found.instance_custom_data * ID_BLOCK + found.primitive_index;
    return vec4(i32(id), bitcast<vec3i>(vec3(found.t, found.barycentrics)));
}
