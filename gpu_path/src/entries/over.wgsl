struct Placement {
    origin: vec2i,
    // The depth of the far plane.
    far: f32,
}

@group(0) @binding(0) var<uniform> placement: Placement;
@group(0) @binding(1) var colors: texture_2d<f32>;
// Negative where a pixel sees nothing.
@group(0) @binding(2) var depths: texture_2d<f32>;

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn color_at(at: vec2i) -> vec4f {
    let color = textureLoad(colors, at, 0);
    if color.a == 0.0 {
        discard;
    }
    return color;
}

@fragment
fn without_depth(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return color_at(vec2i(position.xy) - placement.origin);
}

struct Fragment {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn with_depth(@builtin(position) position: vec4f) -> Fragment {
    let at = vec2i(position.xy) - placement.origin;
    let color = color_at(at);
    let depth = textureLoad(depths, at, 0).x;
    return Fragment(color, select(depth, placement.far, depth < 0.0));
}
