use crate::picture::Pair;
pub(crate) fn drift(_pair: &Pair, _width: usize, _counts: impl Fn(usize) -> bool) -> (f64, [u32; 2]) {
    (0.0, [0, 0])
}
