// What another engine would write around the exported library. Each column has other inputs.

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index / 2u) * 4.0 - 1.0, f32(index % 2u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4u {
    let t = at.x / 16.0;
    let normal = vec3f(0.0, 0.0, 1.0);
    let to_light = normalize(vec3f(t, 0.3, 0.6));
    let material = Reflectance(vec3f(0.8, 0.4, t), t, 0.3 + 0.5 * t);
    var harmonics: array<vec3f, 9>;
    for (var band = 0; band < 9; band++) {
        harmonics[band] = vec3f(1.0, 0.5, 0.25) / f32(band + 1);
    }
    let reflected = brdf(material, normal, normalize(vec3f(-0.5, 0.0, 1.0)), to_light);
    let arriving = Lobes(diffuse_radiance(harmonics, to_light), vec3f(0.5));
    let fitted = ibl_brdf(material, 1.0 - t, arriving);
    let lossless = ibl_brdf_multiscatter(material, vec2f(0.8 * t, 0.1), arriving);
    let light = reflected * 3.0 + fitted.diffuse + lossless.diffuse + lossless.specular;
    return bitcast<vec4u>(vec4f(tonemap_neutral(light).xy, tonemap_aces(light).z, pq_encode(light).x));
}
