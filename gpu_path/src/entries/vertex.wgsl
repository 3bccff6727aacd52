// The triangle's record rides along unread, so that fragments need not fetch it.
struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) first: vec4i,
    @location(1) @interpolate(flat) second: vec4i,
    @location(2) @interpolate(flat) third: vec4i,
}

var<private> carried: array<vec4i, 3>;

fn carried_row(i: i32) -> vec4i {
    return carried[i];
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    load_opaque_constants();
    let row = i32(index - index % 3u);
    carried = array(triangles_row(row), triangles_row(row + 1), triangles_row(row + 2));
    return Varyings(corner_position(i32(index % 3u)), carried[0], carried[1], carried[2]);
}

fn cover(varyings: Varyings) -> CoveredSample {
    load_opaque_constants();
    carried = array(varyings.first, varyings.second, varyings.third);
    return cover_sample(i32(varyings.position.x), i32(varyings.position.y));
}

