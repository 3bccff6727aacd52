//! Walking one BVH.
//!
//! The rays of a packet walk it together: they share one stack, and visit each node that any of them enters, so no read is
//! a gather. A ray's result depends neither on the others nor on the order of the visits: it hits only what lies in a box
//! that it enters, and never before it enters. Only a shadow ray that is blocked may find either the blocker or something
//! nearer.

use lanes::prelude::*;

use super::{BRANCHES, BvhChild, BvhNode, DEEPEST, RayHit};

/// A ray prepared for the slab test. Its two offset origins pad each box by more than any rounding error.
pub struct Slabs<F: Real> {
    origins: [Vec3<F>; 2],
    inverse_direction: Vec3<F>,
}

impl<F: Real> Slabs<F> {
    #[kernel]
    pub fn new(origin: Vec3<F>, direction: Vec3<F>, rounding: Vec3<F>) -> Self {
        let inverse_direction = direction.map(|axis| axis.abs().less(1e-20).select(F::from(1e-20), axis).inverse());
        Self { origins: [origin + rounding, origin - rounding], inverse_direction }
    }

    /// Whether the ray crosses a box, and a distance short of it. That is never greater for a box's parent.
    #[kernel]
    fn entry(&self, child: BvhChild<Uniform<F>>, span: Vec2<F>) -> (Mask<F>, F) {
        let low = (Vec3::splat(child.low) - self.origins[0]) * self.inverse_direction;
        let high = (Vec3::splat(child.high) - self.origins[1]) * self.inverse_direction;
        let mut enter = span.x;
        let mut leave = span.y;
        for axis in 0..3 {
            let low = low.to_array()[axis];
            let high = high.to_array()[axis];
            enter = enter.at_least(low.at_most(high));
            leave = leave.at_most(low.at_least(high));
        }
        let enter = enter * 0.9999;
        (enter.less_eq(leave), enter)
    }

    /// The octant of these lanes' directions. It is exact if they agree, as they do in all but the largest nodes.
    #[kernel]
    fn octant(&self, lanes: Mask<F>) -> Int<Uniform<F>> {
        let [x, y, z]: [Int<Uniform<F>>; 3] =
            each(|axis| in_any_lane(lanes & self.inverse_direction.to_array()[axis].less(0.0)).then_int(1 << axis));
        x | y | z
    }
}

/// What is yet to be visited: the row of each node, and for each leaf -1 minus the row of its [`BvhChild`].
struct Stack<U: Real> {
    entries: Local<U, { (BRANCHES - 1) * DEEPEST + 1 }>,
    length: Local<U, 1>,
}

impl<U: Real> Stack<U> {
    #[kernel]
    fn with_root() -> Self {
        let mut stack = Self { entries: Local::default(), length: Local::default() };
        stack.push_if(true.into(), 0.into());
        stack
    }

    /// It has no branch, since none could be predicted.
    #[kernel]
    fn push_if(&mut self, is_wanted: Mask<U>, entry: Int<U>) {
        let length = self.length.get(0.into());
        self.entries.set(true.into(), length, entry);
        self.length.set(true.into(), 0.into(), length + is_wanted.then_int(1));
    }

    /// [`EXHAUSTED`] if it is empty.
    #[kernel]
    fn pop(&mut self) -> Int<U> {
        let last = self.length.get(0.into()) - 1;
        self.length.set(true.into(), 0.into(), last);
        last.less(0).select(EXHAUSTED.into(), self.entries.get(last))
    }
}

const EXHAUSTED: i32 = i32::MIN;

/// Pushes the children of the node at `row` that any ray enters, the nearest last.
#[kernel]
fn open_node<F: Real>(
    bvh: Buffer<'_, F>,
    row: Int<Uniform<F>>,
    crosses: impl Fn(BvhChild<Uniform<F>>) -> Mask<F>,
    slabs: &Slabs<F>,
    stack: &mut Stack<Uniform<F>>,
) {
    let node: BvhNode<Uniform<F>> = read_uniform::<F, _>(bvh, row);
    let [a, b, c, d]: [Mask<F>; BRANCHES] = each(|child| crosses(node[child]));
    let octant = slabs.octant(a | b | c | d);
    let [a, b, c, d]: [Int<Uniform<F>>; BRANCHES] = each(|child| in_any_lane([a, b, c, d][child]).then_int(1 << child));
    let entered = a | b | c | d;
    for BvhChild { order, .. } in node {
        let child = order.shifted_right(octant << 1) & 3;
        let own = row + child * BvhChild::<F>::ROWS;
        let link: Int<Uniform<F>> = read_uniform::<F, _>(bvh, own);
        stack.push_if(entered.shifted_right(child).has(1) & !link.equals(0), link.less(0).select(own ^ -1, row + link));
    }
}

/// A leaf, with the rays that enter it.
#[derive(Clone, Copy)]
pub struct Leaf<F: Real> {
    pub index: Int<Uniform<F>>,
    pub lanes: Mask<F>,
    pub entry: F,
}

/// Calls `visit(leaf, nearest)` for each leaf that any ray enters before its closest hit so far. `visit` returns the new
/// closest hit.
#[kernel]
pub fn traverse<F: Real>(
    bvh: Buffer<'_, F>,
    active: Mask<F>,
    slabs: &Slabs<F>,
    start: F,
    nearest: RayHit<F>,
    mut visit: impl FnMut(Leaf<F>, RayHit<F>) -> RayHit<F>,
) -> RayHit<F> {
    let mut stack = Stack::with_root();
    let (nearest, _) = repeat_while(
        (nearest, active),
        |(nearest, has_more)| has_more & nearest.distance.greater_eq(0.0),
        |(nearest, _), active| {
            let span = vec2(start, nearest.distance);
            // On a GPU, every thread reaches a leaf before any visits one, since leaves cost more than boxes.
            let next = repeat_while(
                stack.pop(),
                |next| next.greater(-1),
                |row, _| {
                    open_node(bvh, row, |child| active & slabs.entry(child, span).0, slabs, &mut stack);
                    stack.pop()
                },
            );
            when_uniform(!next.equals(EXHAUSTED), (nearest, false.into()), || {
                let child: BvhChild<Uniform<F>> = read_uniform::<F, _>(bvh, next ^ -1);
                let (crosses, entry) = slabs.entry(child, span);
                let leaf = Leaf { index: child.link ^ -1, lanes: active & crosses, entry };
                (when(leaf.lanes, nearest, || visit(leaf, nearest)), true.into())
            })
        },
    );
    nearest
}
