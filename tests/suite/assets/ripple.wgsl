// A material with every hook: ripples, cut-out stripes, banded light and a rim from the environment.

struct Ripple {
    time: f32,
    height: f32,
    bands: f32,
}

@group(0) @binding(0) var<uniform> ripple: Ripple;
@group(0) @binding(1) var pattern: texture_2d<f32>;
@group(0) @binding(2) var tiled: sampler;

fn displace(vertex: MeshVertex) -> MeshVertex {
    return extruded(vertex, ripple.height * sin(vertex.position.y * 18 + ripple.time));
}

fn surface(given: SurfacePoint) -> SurfacePoint {
    var point = given;
    point.base_color *= textureSample(pattern, tiled, point.uv * 2).rgb;
    point.alpha = step(0.3, fract(point.uv.x * 6));
    return point;
}

fn banded(level: f32) -> f32 {
    return ceil(saturate(level) * ripple.bands) / ripple.bands;
}

fn light(point: SurfacePoint, to_light: vec3f, standard: vec3f) -> vec3f {
    return point_brdf(point, to_light) * banded(dot(point.normal, to_light));
}

fn environment(point: SurfacePoint, arriving: Lobes, standard: Lobes) -> Lobes {
    let rim = smoothstep(0.6, 0.8, 1 - abs(dot(point.normal, point.to_eye)));
    return Lobes(standard.diffuse, standard.specular + arriving.diffuse * rim * vec3f(0.2, 0.6, 1));
}

fn test_full_light_is_the_top_band() -> bool {
    return banded(1.0) == 1 && banded(0.0) == 0;
}
