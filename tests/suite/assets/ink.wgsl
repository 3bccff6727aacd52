// Two effects: outlines from depths and normals, softened in a second pass; and fewer levels after the tone map.

fn edges(pixel: vec2i) -> vec4f {
    var edge = 0.0;
    for (var axis = 0; axis < 2; axis++) {
        let next = pixel + vec2(1 - axis, axis);
        let is_step = abs(depth_at(next) - depth_at(pixel)) > 0.25;
        edge = max(edge, f32(is_step || distance(normal_at(next), normal_at(pixel)) > 0.9));
    }
    return vec4f(edge);
}

fn ink(pixel: vec2i) -> vec4f {
    let edge = color_at(pixel).r * 0.7 + (color_at(pixel - vec2(1, 0)).r + color_at(pixel - vec2(0, 1)).r) * 0.15;
    return vec4f(original_at(pixel).rgb * (1 - edge), original_at(pixel).a);
}

override levels = 8.0;

fn effect(pixel: vec2i) -> vec4f {
    if pixel.x < picture_size().x * 3 / 4 {
        discard;
    }
    return round(color_at(pixel) * levels) / levels;
}
