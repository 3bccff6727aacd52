//! Branches and loops. State goes in and out by value, so that the recorder sees every change to it.

use super::{Int, Mask, Real, Uniform, Value};

/// `body()` in the lanes of `mask` and `otherwise` in the rest. The body is skipped when no lane needs it.
#[inline(always)]
pub fn when<F: Real, V: Value<F>>(mask: Mask<F>, otherwise: V, body: impl FnOnce() -> V) -> V {
    F::when(mask, otherwise, body)
}

/// A branch that all lanes take together.
#[inline(always)]
pub fn either<F: Real, V: Value<F>>(condition: Mask<Uniform<F>>, yes: impl FnOnce() -> V, no: impl FnOnce() -> V) -> V {
    F::either(condition, yes, no)
}

/// [`when`] for a condition that all lanes share.
#[inline(always)]
pub fn when_uniform<F: Real, V: Value<F>>(condition: Mask<Uniform<F>>, otherwise: V, body: impl FnOnce() -> V) -> V {
    F::either(condition, body, || otherwise)
}

/// Whether `mask` holds in any lane. What depends on it may change how long a kernel takes, but never a lane's result.
#[inline(always)]
pub fn in_any_lane<F: Real>(mask: Mask<F>) -> Mask<Uniform<F>> {
    F::in_any_lane(mask)
}

/// Passes `state` through `body(index, state)` for each index in `0..count`.
#[inline(always)]
pub fn repeat<F: Real, V: Value<F>>(count: Int<Uniform<F>>, state: V, body: impl FnMut(Int<Uniform<F>>, V) -> V) -> V {
    F::repeat(count, state, body)
}

/// Passes `state` through `body(state, active)` in each lane for as long as `condition(state)` holds there.
#[inline(always)]
pub fn repeat_while<F: Real, V: Value<F>>(
    state: V,
    condition: impl FnMut(V) -> Mask<F>,
    body: impl FnMut(V, Mask<F>) -> V,
) -> V {
    F::repeat_while(state, condition, body)
}

/// Passes `state` through `body(bit, state)` for each set bit in a range within `0..=32`, lowest first.
#[inline(always)]
pub fn for_each_bit<F: Real, V: Value<F>>(
    bits: Int<Uniform<F>>,
    range: [Int<Uniform<F>>; 2],
    state: V,
    body: impl FnMut(Int<Uniform<F>>, V) -> V,
) -> V {
    F::for_each_bit(bits, range, state, body)
}

/// Calls `body(key, lanes)` once for each value that `key` has in the `active` lanes, and merges the results.
#[inline(always)]
pub fn for_each_distinct<F: Real, V: Value<F>>(
    active: Mask<F>,
    key: Int<F>,
    otherwise: V,
    body: impl FnMut(Int<Uniform<F>>, Mask<F>) -> V,
) -> V {
    F::for_each_distinct(active, key, otherwise, body)
}

/// The branch and the loop of a type with several lanes, which has an `any`: all lanes run the body, and a mask picks the results.
macro_rules! many_lanes {
    () => {
        #[inline(always)]
        fn in_any_lane(mask: Mask<Self>) -> Mask<f32> {
            Mask(Self::any(mask))
        }

        #[inline(always)]
        fn when<V: Value<Self>>(mask: Mask<Self>, otherwise: V, body: impl FnOnce() -> V) -> V {
            if Self::any(mask) { mask.select(body(), otherwise) } else { otherwise }
        }

        #[inline(always)]
        fn repeat_while<V: Value<Self>>(
            mut state: V,
            mut condition: impl FnMut(V) -> Mask<Self>,
            mut body: impl FnMut(V, Mask<Self>) -> V,
        ) -> V {
            let mut active = Mask::from(true);
            loop {
                active = active & condition(state);
                if !Self::any(active) {
                    return state;
                }
                state = active.select(body(state, active), state);
            }
        }
    };
}
pub(super) use many_lanes;
