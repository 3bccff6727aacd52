@fragment
fn fragment(varyings: Varyings) -> @builtin(frag_depth) f32 {
    let covered = cover(varyings);
    if !covered.opaque {
        discard;
    }
    return covered.depth;
}
