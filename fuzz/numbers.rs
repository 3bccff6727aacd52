//! Changing one number in TOML or glTF, and leaving the syntax whole so that the change gets past the parser.

/// Small indices, component types, and the edges of the number types and of the limits.
const NUMBERS: &str = "0 1 2 3 4 5 6 7 8 9 12 16 17 64 255 5120 5121 5122 5123 5125 5126 16384 65536 1000000 \
    2097152 8388608 134217728 2147483648 4294967295 9223372036854775807 18446744073709551615 \
    -1 -0.0 0.5 1e-9 1e-40 1e-320 1e9 -1e9 1e12 3e38 1e39 1e308 -1e308";

/// Replaces the number that `place` picks with the one that `choice` picks. In a GLB, that is within its JSON.
pub fn replace(file: &[u8], place: usize, choice: usize) -> Vec<u8> {
    let Some((json, rest)) = split_glb(file) else { return replace_in_text(file, place, choice) };
    let json = replace_in_text(json, place, choice);
    let [whole, chunk] = [20 + json.len() + rest.len(), json.len()].map(|length| (length as u32).to_le_bytes());
    [&file[..8], &whole, &chunk, b"JSON", &json, rest].concat()
}

fn split_glb(file: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = file.strip_prefix(b"glTF")?.get(8..)?.first_chunk()?;
    file.get(20..)?.split_at_checked(u32::from_le_bytes(*length) as usize)
}

fn replace_in_text(text: &[u8], place: usize, choice: usize) -> Vec<u8> {
    let begins_number = |&at: &usize| b":[, =".contains(&text[at - 1]) && matches!(text[at], b'-' | b'0'..=b'9');
    let starts: Vec<_> = (1..text.len()).filter(begins_number).collect();
    let Some(&start) = starts.get(place % starts.len().max(1)) else { return text.into() };
    let length = text[start..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    let numbers: Vec<_> = NUMBERS.split(' ').collect();
    [&text[..start], numbers[choice % numbers.len()].as_bytes(), &text[start + length..]].concat()
}
