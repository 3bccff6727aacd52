struct Seen {
    @builtin(frag_depth) depth: f32,
    @location(0) id: i32,
}

@fragment
fn fragment(varyings: Varyings) -> Seen {
    let covered = cover(varyings);
    if !covered.opaque {
        discard;
    }
    return Seen(covered.depth, covered.id);
}
