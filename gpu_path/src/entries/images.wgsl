fn images_sample(image: i32, u: f32, v: f32, u_per_x: f32, v_per_x: f32, u_per_y: f32, v_per_y: f32) -> vec4i {
    let uv = vec2(u, v);
    let per_x = vec2(u_per_x, v_per_x);
    let per_y = vec2(u_per_y, v_per_y);
    switch image & 255 {
        // cases
        default: { return vec4(0); }
    }
}

