//! The number type whose operations are recorded instead of carried out.

use super::ir::{Operand, Role};
use super::recorder::{Instance, with};
use crate::number::{AnyBuffer, Backend, Int, Mask, Memory, RawInt, Shape, Sink, Source, Value, each};

/// A number that stands for a WGSL expression. It can only be used inside [`record`](super::record).
#[derive(Clone, Copy)]
pub struct Sym(pub(super) Operand);

/// The memory of [`Sym`].
pub struct Device;

/// Names the functions through which recorded code reaches a binding.
#[derive(Clone, Copy)]
pub struct Binding {
    name: &'static str,
    start: Int<Sym>,
}

impl Binding {
    /// The binding with this name.
    pub fn named(name: &'static str) -> Self {
        Self { name, start: Int::from(0) }
    }

    /// Reads a cell of a grid whose `_cell` function returns integers.
    pub fn int_cell(self, x: Int<Sym>, y: Int<Sym>, layer: Int<Sym>) -> Int<Sym> {
        Int(self.call(Role::Pure, "cell", &[x.0, y.0, layer.0]))
    }

    /// Calls the hand-written `name_FUNCTION`, which takes the numbers of `arguments` and returns a `vec4i`.
    pub fn call_for_row(self, function: &str, arguments: impl Value<Sym>) -> [Int<Sym>; 4] {
        Self::columns(self.call(Role::Snapshot, function, &flatten(arguments)))
    }

    fn columns(row: Operand) -> [Int<Sym>; 4] {
        ["$.x", "$.y", "$.z", "$.w"].map(|column| Int(with(|recorder| recorder.node(Role::Alias, column, &[row]))))
    }

    fn call(self, role: Role, function: &str, arguments: &[Operand]) -> Operand {
        let text = format!("{}_{function}({})", self.name, vec!["$"; arguments.len()].join(", "));
        with(|recorder| recorder.node(role, text, arguments))
    }
}

impl Memory for Device {
    type Buffer<'a> = Binding;
    type Pool<'a> = Binding;
    type Grid<'a> = Binding;
    type Target<'a> = Binding;

    fn erase<'a>(buffer: &'a Self::Buffer<'_>) -> AnyBuffer<'a> {
        AnyBuffer::Device(buffer)
    }
}

pub(super) fn pure(text: &str, operands: &[Operand]) -> Operand {
    with(|recorder| recorder.node(Role::Pure, text, operands))
}

/// Constants are folded here because WGSL refuses constant expressions that overflow.
macro_rules! integer_operations {
    ($($method:ident $text:literal $result:ident),*) => {$(
        fn $method(self, other: Self) -> Self {
            match (self, other) {
                (Operand::Int(a), Operand::Int(b)) => Operand::$result(RawInt::$method(a, b)),
                (_, Operand::Int(0)) if $text == "($ + $)" => self,
                _ => pure($text, &[self, other]),
            }
        }
    )*};
}

impl RawInt for Operand {
    type Mask = Operand;
    integer_operations!(
        add "($ + $)" Int, sub "($ - $)" Int, mul "($ * $)" Int, and "($ & $)" Int, or "($ | $)" Int, xor "($ ^ $)" Int,
        min "min($, $)" Int, max "max($, $)" Int, less "($ < $)" Mask, equals "($ == $)" Mask,
        shift_left_by "($ << u32($))" Int, shift_right_by "($ >> u32($))" Int,
        unsigned_quotient "bitcast<i32>(bitcast<u32>($) / bitcast<u32>($))" Int
    );

    fn constant(value: i32) -> Self {
        Operand::Int(value)
    }
    fn shift_left(self, count: u32) -> Self {
        match self {
            Operand::Int(value) => Operand::Int(value << count),
            _ => pure(&format!("($ << {count}u)"), &[self]),
        }
    }
    fn shift_right(self, count: u32) -> Self {
        pure(&format!("($ >> {count}u)"), &[self])
    }
    fn select(mask: Self, yes: Self, no: Self) -> Self {
        match mask {
            Operand::Mask(true) => yes,
            Operand::Mask(false) => no,
            _ => pure("select($, $, $)", &[no, yes, mask]),
        }
    }
    fn mask_constant(value: bool) -> Self {
        Operand::Mask(value)
    }
    fn mask_and(a: Self, b: Self) -> Self {
        match (a, b) {
            (Operand::Mask(true), other) | (other, Operand::Mask(true)) => other,
            _ => pure("($ & $)", &[a, b]),
        }
    }
    fn mask_or(a: Self, b: Self) -> Self {
        pure("($ | $)", &[a, b])
    }
    fn mask_not(a: Self) -> Self {
        if let Operand::Mask(value) = a { Operand::Mask(!value) } else { pure("!$", &[a]) }
    }
}

struct Operands(Vec<Operand>);

impl Sink<Sym> for Operands {
    fn real(&mut self, value: Sym) {
        self.0.push(value.0);
    }
    fn int(&mut self, value: Int<Sym>) {
        self.0.push(value.0);
    }
    fn mask(&mut self, value: Mask<Sym>) {
        self.0.push(value.0);
    }
}

impl Operands {
    fn next(&mut self) -> Operand {
        self.0.remove(0)
    }
}

impl Source<Sym> for Operands {
    fn real(&mut self) -> Sym {
        Sym(self.next())
    }
    fn int(&mut self) -> Int<Sym> {
        Int(self.next())
    }
    fn mask(&mut self) -> Mask<Sym> {
        Mask(self.next())
    }
}

fn flatten(value: impl Value<Sym>) -> Vec<Operand> {
    let mut operands = Operands(Vec::new());
    value.visit(&mut operands);
    operands.0
}

/// One `var` for each number of a value that a branch or loop changes.
struct Variables(Vec<Operand>);

impl Variables {
    fn new<V: Value<Sym>>(initial: V) -> Self {
        let declare =
            |(_, number): &(String, Shape)| with(|recorder| recorder.node(Role::Variable, number.name(), &[]));
        let variables = Self(V::shape().numbers().iter().map(declare).collect());
        variables.set(initial);
        variables
    }

    fn set(&self, value: impl Value<Sym>) {
        for (&variable, operand) in self.0.iter().zip(flatten(value)) {
            with(|recorder| recorder.assign(variable, "$ = $;", &[variable, operand]));
        }
    }

    fn get<V: Value<Sym>>(&self) -> V {
        let snapshot = |&variable| with(|recorder| recorder.node(Role::Snapshot, "$", &[variable]));
        V::build(&mut Operands(self.0.iter().map(snapshot).collect()))
    }
}

pub(super) fn block(header: &str, operands: &[Operand], body: impl FnOnce()) {
    with(|recorder| recorder.open(header, operands));
    body();
    with(|recorder| recorder.close());
}

impl Backend for Sym {
    type Uniform = Self;
    type Memory = Device;
    type RawInt = Operand;
    type RawLocal<const N: usize> = Operand;

    fn splat_int(value: Int<Self>) -> Int<Self> {
        value
    }
    fn truncate_in_range(self) -> Operand {
        pure("i32($)", &[self.0])
    }
    fn from_int(value: Int<Self>) -> Self {
        Self(pure("f32($)", &[value.0]))
    }
    fn from_raw_bits(bits: Int<Self>) -> Self {
        Self(pure("bitcast<f32>($)", &[bits.0]))
    }
    fn select(mask: Mask<Self>, yes: Self, no: Self) -> Self {
        Self(RawInt::select(mask.0, yes.0, no.0))
    }

    fn when<V: Value<Self>>(mask: Mask<Self>, otherwise: V, body: impl FnOnce() -> V) -> V {
        if let Operand::Mask(taken) = mask.0 {
            return if taken { body() } else { otherwise };
        }
        let result = Variables::new(otherwise);
        block("if $", &[mask.0], || result.set(body()));
        result.get()
    }

    fn either<V: Value<Self>>(condition: Mask<Self>, yes: impl FnOnce() -> V, no: impl FnOnce() -> V) -> V {
        if let Operand::Mask(taken) = condition.0 {
            return if taken { yes() } else { no() };
        }
        let result = Variables::new(V::zeroed());
        block("if $", &[condition.0], || result.set(yes()));
        block("else", &[], || result.set(no()));
        result.get()
    }

    fn repeat<V: Value<Self>>(count: Int<Self>, state: V, mut body: impl FnMut(Int<Self>, V) -> V) -> V {
        let more = |(index, _): (Int<Self>, V)| index.less(count);
        Self::repeat_while((Int::from(0), state), more, |(index, state), _| (index + 1, body(index, state))).1
    }

    fn repeat_while<V: Value<Self>>(
        state: V,
        mut condition: impl FnMut(V) -> Mask<Self>,
        mut body: impl FnMut(V, Mask<Self>) -> V,
    ) -> V {
        let variables = Variables::new(state);
        block("loop", &[], || {
            let state = variables.get();
            let more = condition(state);
            with(|recorder| recorder.line("if !$ { break; }", &[more.0]));
            variables.set(body(state, Mask::from(true)));
        });
        variables.get()
    }

    fn for_each_bit<V: Value<Self>>(
        bits: Int<Self>,
        [first, end]: [Int<Self>; 2],
        state: V,
        mut body: impl FnMut(Int<Self>, V) -> V,
    ) -> V {
        let range = Int(pure("insertBits(0i, -1i, u32($), u32($))", &[first.0, (end - first).0]));
        let step = |(bits, state): (Int<Self>, V), _| {
            (bits & (bits - 1), body(Int(pure("firstTrailingBit($)", &[bits.0])), state))
        };
        Self::repeat_while((bits & range, state), |(bits, _)| !bits.equals(0), step).1
    }

    fn in_any_lane(mask: Mask<Self>) -> Mask<Self> {
        mask
    }

    fn for_each_distinct<V: Value<Self>>(
        active: Mask<Self>,
        key: Int<Self>,
        otherwise: V,
        mut body: impl FnMut(Int<Self>, Mask<Self>) -> V,
    ) -> V {
        Self::when(active, otherwise, || body(key, Mask::from(true)))
    }

    fn entry<'a>(pool: crate::number::Pool<'a, Self>, handle: Int<Self>) -> crate::number::Buffer<'a, Self> {
        Binding { start: Int(pool.call(Role::Pure, "start", &[handle.0])), ..pool }
    }
    fn word(buffer: Binding, index: Int<Self>) -> Int<Self> {
        Int(buffer.call(Role::Pure, "word", &[(index + buffer.start).0]))
    }
    fn row(buffer: Binding, index: Int<Self>) -> [Int<Self>; 4] {
        Binding::columns(buffer.call(Role::Snapshot, "row", &[(index + buffer.start).0]))
    }
    fn span(grid: Binding, x: Int<Self>, y: Int<Self>, layer: Int<Self>) -> [Self; 4] {
        each(|step| Self(grid.call(Role::Pure, "cell", &[(x + step as i32).0, y.0, layer.0])))
    }
    fn store(target: Binding, mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
        let text = format!("{}_store($, $);", target.name);
        Self::when(mask, (), || with(|recorder| recorder.effect(text, &[index.0, value.0])));
    }
    fn load(target: Binding, index: Int<Self>) -> Int<Self> {
        Int(target.call(Role::Snapshot, "load", &[index.0]))
    }
    fn fetch_add(target: Binding, mask: Mask<Self>, index: Int<Self>, value: Int<Self>) -> Int<Self> {
        Self::when(mask, Int::from(0), || Int(target.call(Role::Effect, "add", &[index.0, value.0])))
    }

    const IS_RECORDED: bool = true;

    fn sample_image(image: Int<Self>, footprint: [Self; 6]) -> [Self; 4] {
        let texel = Binding::named("images").call_for_row("sample", (image, footprint));
        texel.map(Int::as_real_bits)
    }

    fn new_local<const N: usize>() -> Operand {
        with(|recorder| recorder.node(Role::Variable, format!("array<i32, {N}>"), &[]))
    }
    fn get_local<const N: usize>(local: &Operand, index: Int<Self>) -> Int<Self> {
        Int(with(|recorder| recorder.node(Role::Snapshot, "$[$]", &[*local, index.0])))
    }
    fn set_local<const N: usize>(local: &mut Operand, mask: Mask<Self>, index: Int<Self>, value: Int<Self>) {
        Self::when(mask, (), || with(|recorder| recorder.assign(*local, "$[$] = $;", &[*local, index.0, value.0])));
    }

    fn open_function(name: &str, summary: &str) {
        with(|recorder| recorder.open_function(name, summary));
    }

    fn open_label(name: &'static str) -> usize {
        with(|recorder| recorder.open_label(name))
    }

    fn close_label(outer: usize) {
        with(|recorder| recorder.close_label(outer));
    }
    fn parameter<V: Value<Self>>(name: &'static str, argument: V) -> V {
        V::build(&mut Operands(with(|recorder| recorder.parameter(name, &V::shape(), flatten(argument)))))
    }
    fn close_function<V: Value<Self>>(place: Option<&'static str>, body: impl FnOnce() -> V) -> V {
        let exact = with(|recorder| recorder.exact);
        let instance = place.map(|place| Instance { place, type_name: std::any::type_name_of_val(&body), exact });
        let callee = instance.and_then(|instance| with(|recorder| recorder.known(instance))).unwrap_or_else(|| {
            let result = flatten(body());
            with(|recorder| recorder.finish_body(instance, &V::shape(), &result))
        });
        V::build(&mut Operands(with(|recorder| recorder.call(&callee, &V::shape()))))
    }
    fn exactly<R>(body: impl FnOnce() -> R) -> R {
        let outer = with(|recorder| std::mem::replace(&mut recorder.exact, true));
        let result = body();
        with(|recorder| recorder.exact = outer);
        result
    }
}
