// What WebGPU needs beside a user's own shader: the triangle that covers a target, and copies between formats.
struct Cover {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@location(0) position: vec4f, @location(1) uv: vec2f) -> Cover {
    return Cover(position, uv);
}

@group(0) @binding(0) var original: texture_2d<f32>;

@fragment
fn copy_color(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return textureLoad(original, vec2i(position.xy), 0);
}

@fragment
fn copy_depth(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return textureLoad(original, vec2i(position.xy), 0).x;
}
