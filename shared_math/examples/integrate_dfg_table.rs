//! Writes the table of albedos to the file that is named: `shared_math/src/bsdf/dfg_table.bin`.

use shared_math::bsdf::dfg_integration::integrate_table;

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).ok_or_else(|| std::io::Error::other("name the file to write"))?;
    std::fs::write(path, Vec::from_iter(integrate_table().into_iter().flat_map(i32::to_le_bytes)))
}
