// A small forward renderer: a shadow map, a lit pass with two targets, and a glow from the second of those.

struct Object {
    model: mat4x4f,
    normal_matrix: mat3x3f,
    base_color: vec4f,
    roughness: f32,
}

struct View {
    view_projection: mat4x4f,
    eye: vec3f,
    to_sun: vec3f,
}

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

struct Targets {
    @location(0) color: vec4f,
    @location(1) highlight: vec4f,
}

override taps = 3;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;
@group(0) @binding(3) var sky: texture_cube<f32>;
@group(0) @binding(4) var filtered: sampler;
@group(1) @binding(0) var<uniform> object: Object;
@group(1) @binding(1) var albedo: texture_2d<f32>;
@group(2) @binding(0) var colors: texture_2d<f32>;
@group(2) @binding(1) var highlights: texture_2d<f32>;

fn seen_by_sun(world: vec3f) -> vec3f {
    let forward = -normalize(view.to_sun);
    let right = normalize(cross(forward, vec3f(0, 1, 0)));
    return world * mat3x3f(right, cross(right, forward), forward) * vec3f(0.3, 0.3, 0.1) + vec3f(0, 0, 0.5);
}

@vertex
fn cast_shadow(@location(0) position: vec4f) -> @builtin(position) vec4f {
    return vec4f(seen_by_sun((object.model * position).xyz), 1);
}

@vertex
fn place(@location(0) position: vec4f, @location(1) normal: vec3f, @location(2) uv: vec2f) -> Varyings {
    let world = object.model * position;
    return Varyings(view.view_projection * world, world.xyz, object.normal_matrix * normal, uv);
}

@fragment
fn shade(in: Varyings) -> Targets {
    let normal = normalize(in.normal);
    let to_sun = normalize(view.to_sun);
    let at = seen_by_sun(in.world + normal * 0.04);
    let sun = textureSampleCompare(shadow_map, shadow_sampler, at.xy * vec2f(0.5, -0.5) + 0.5, at.z);
    let mirrored = reflect(normalize(in.world - view.eye), normal);
    let color = object.base_color.rgb * textureSample(albedo, filtered, in.uv).rgb;
    let gloss = (1 - object.roughness) * (1 - object.roughness);
    let reflection = min(textureSample(sky, filtered, mirrored).rgb, vec3f(2)) * gloss * 0.4;
    let highlight = sun * gloss * pow(saturate(dot(mirrored, to_sun)), 40) * 8;
    return Targets(vec4f(color * (0.15 + sun * saturate(dot(normal, to_sun))) + reflection, 1), vec4f(highlight));
}

@fragment
fn glow(@location(0) uv: vec2f) -> @location(0) vec4f {
    let texel = 1.5 / vec2f(textureDimensions(highlights));
    var sum = 0.0;
    for (var y = -taps; y <= taps; y++) {
        for (var x = -taps; x <= taps; x++) {
            sum += textureSampleLevel(highlights, filtered, uv + vec2f(f32(x), f32(y)) * texel, 0).r;
        }
    }
    return vec4f(textureSampleLevel(colors, filtered, uv, 0).rgb + sum / pow(f32(2 * taps + 1), 2), 1);
}

fn test_the_sun_looks_at_the_origin() -> bool {
    return all(seen_by_sun(vec3f()) == vec3f(0, 0, 0.5));
}
