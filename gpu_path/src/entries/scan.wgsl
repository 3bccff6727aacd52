// One workgroup sums a run of SIDE * SIDE * SHARE counts. `scan.rs` has the layout of the buffer, and the parameters.
const SIDE = 16;
const SHARE = 8;

// The sum of each invocation's share, and of each SIDE of those.
var<workgroup> shares: array<i32, SIDE * SIDE>;
var<workgroup> lines: array<i32, SIDE>;

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let level = params[0].x;
    let above = params[0].y;
    let gives_sum = params[0].z != 0;
    let gives_prefixes = params[0].w != 0;
    let run = i32(group.x);
    let column = i32(local.x);
    let line = i32(local.y);

    let first = level + ((run * SIDE + line) * SIDE + column) * SHARE;
    var values: array<i32, SHARE>;
    var share = 0;
    for (var index = 0; index < SHARE; index++) {
        if first + index < above {
            values[index] = counts[first + index];
        }
        share += values[index];
    }
    shares[line * SIDE + column] = share;
    workgroupBarrier();

    var before = 0;
    for (var earlier = 0; earlier < column; earlier++) {
        before += shares[line * SIDE + earlier];
    }
    if column == SIDE - 1 {
        lines[line] = before + share;
    }
    workgroupBarrier();

    for (var earlier = 0; earlier < line; earlier++) {
        before += lines[earlier];
    }
    if !gives_sum {
        before += counts[above + run];
    } else if column == SIDE - 1 && line == SIDE - 1 {
        counts[above + run] = before + share;
    }
    for (var index = 0; index < SHARE; index++) {
        if gives_prefixes && first + index < above {
            counts[first + index] = before;
        }
        before += values[index];
    }
}
