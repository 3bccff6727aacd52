//! Random programs, against the driver's own compiler. They compute only what WGSL defines exactly.
//!
//! `DIPTYCH_PROGRAMS` says how many to try.

use std::fmt::Write;

use super::{project, unlike_the_driver};

crate::tests! {
    Gpu random_programs_agree_with_the_driver,
}

fn random_programs_agree_with_the_driver() {
    let count = std::env::var("DIPTYCH_PROGRAMS").map_or(16, |count| count.parse().unwrap());
    for seed in 0..count {
        let shader = Generator { state: seed << 32, ..Generator::default() }.program();
        let project =
            project("image.size = [12, 10]\n[[pass]]\nshader = 'a.wgsl'\nbind.table = [3, 1, 4, 1, 5]", &shader);
        let outcome = std::panic::catch_unwind(|| unlike_the_driver(&project, 0));
        assert!(outcome.is_ok_and(|off| off.is_empty()), "seed {seed}:\n{shader}");
    }
}

const FUNCTIONS: usize = 3;

const DECLARATIONS: &str = "
struct State { word: u32, pair: vec2u, cells: array<u32, 4> }
@group(0) @binding(0) var<storage> table: array<u32>;
var<private> hash: u32;
fn note(word: u32) -> u32 { hash = (hash ^ word) * 0x01000193u + (hash >> 15u); return word; }
";

#[derive(Default)]
struct Generator {
    state: u64,
    /// The functions that can be called.
    functions: usize,
    /// The `let`s and the loop counters in scope.
    names: Vec<String>,
    is_in_loop: bool,
    /// How many names have been made.
    serial: usize,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        self.state += 1;
        xxhash_rust::xxh3::xxh3_64(&self.state.to_le_bytes()) as usize % count
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn program(mut self) -> String {
        let mut text = DECLARATIONS.to_owned();
        for index in 0..FUNCTIONS {
            let (body, result) = (self.block(3), self.number(2));
            let start = "var a = x; var b = 7u; var own = *s;";
            _ = writeln!(
                text,
                "fn f{index}(x: u32, s: ptr<function, State>) -> u32 {{ {start}\n{body}return {result}; }}"
            );
            self.functions += 1;
        }
        let calls = String::from_iter((0..FUNCTIONS).map(|index| format!("note(f{index}(x + hash % 3u, &s)); ")));
        text + &format!(
            "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                let x = u32(at.x) + 12u * u32(at.y) + table[0];
                var s = State(x * 0x9E3779B9u, vec2u(at.xy), array(1u, x, 2u, 3u));
                {calls}note(x + s.word + s.pair.x * 3u + s.pair.y * 5u + s.cells[x % 4u]);
                return unpack4x8unorm(hash);
            }}"
        )
    }

    fn place(&mut self, depth: usize) -> String {
        let state = self.pick(&["own", "(*s)"]);
        match self.below(if depth == 0 { 4 } else { 6 }) {
            0 | 1 => self.pick(&["a", "b"]).into(),
            2 => format!("{state}.{}", self.pick(&["word", "pair.x", "pair.y"])),
            3 => format!("{state}.cells[{}]", self.below(4)),
            4 => format!("{state}.cells[{} % 4u]", self.number(depth - 1)),
            _ => format!("{state}.pair[{} & 1u]", self.number(depth - 1)),
        }
    }

    /// An expression of type `u32`. It is never a constant one, for which an overflow would be an error.
    fn number(&mut self, depth: usize) -> String {
        if depth == 0 {
            let index = self.below(self.names.len() + 3);
            return self
                .names
                .get(index)
                .cloned()
                .unwrap_or_else(|| if index.is_multiple_of(3) { "x".into() } else { self.place(0) });
        }
        let [a, b] = [(); 2].map(|()| self.number(depth - 1));
        match self.below(12) {
            0..=2 => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^", "/", "%"])),
            3 => format!("({a} {} {}u)", self.pick(&["+", "*", "&", "^", "/", "%", ">>", "<<"]), 1 + self.below(30)),
            4 => format!("bitcast<u32>(bitcast<i32>({a}) {} (bitcast<i32>({b}) % 99))", self.pick(&["/", "%", "*"])),
            5 => format!("({a} {} ({b} & 31u))", self.pick(&["<<", ">>"])),
            6 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            7 => format!("{}({a})", self.pick(&["countOneBits", "reverseBits", "firstLeadingBit", "~"])),
            8 => format!("select({a}, {b}, {})", self.condition(depth - 1)),
            9 => format!("u32(floor(f32({a} & 255u) * 0.75 + f32({b} & 63u)))"),
            10 => format!("table[{a} % 5u]"),
            _ => self.place(depth),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 2 } else { 4 }) {
            0 => format!("(({} & 3u) != {}u)", self.number(depth), self.below(4)),
            1 => format!("({} {} {})", self.number(depth), self.pick(&["<", "<=", ">", ">="]), self.number(0)),
            2 => format!("!{}", self.condition(depth - 1)),
            _ => format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1)),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let scope = self.names.len();
        let text = String::from_iter((0..1 + self.below(3) + depth / 3 * 2).map(|_| self.statement(depth) + "\n"));
        self.names.truncate(scope);
        text
    }

    fn name(&mut self) -> String {
        self.serial += 1;
        self.names.push(format!("n{}", self.serial));
        format!("n{}", self.serial)
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 7 } else { 13 }) {
            0 | 1 => format!("{} {} {};", self.place(1), self.pick(&["=", "+=", "^="]), self.number(2)),
            2 => format!("note({});", self.number(2)),
            3 => {
                let value = self.number(2);
                format!("let {} = {value};", self.name())
            }
            4 if self.functions > 0 => {
                let (callee, argument) = (self.below(self.functions), self.number(1));
                format!(
                    "if {} || f{callee}({argument}, {}) > b {{ a ^= hash; }}",
                    self.condition(0),
                    self.pick(&["s", "&own"])
                )
            }
            4 => self.pick(&["own = *s;", "*s = own;", "own.pair = (*s).pair.yx;"]).into(),
            5 | 6 if self.is_in_loop => {
                format!("if {} {{ {}; }}", self.condition(1), self.pick(&["break", "continue"]))
            }
            5 | 6 => format!("if {} % 5u == 0u {{ return {}; }}", self.number(1), self.number(1)),
            7 => {
                format!("if {} {{\n{}}} else {{\n{}}}", self.condition(1), self.block(depth - 1), self.block(depth - 1))
            }
            8 => format!("if {} {{\n{}return {}; }}", self.condition(1), self.block(depth - 1), self.number(1)),
            9 => {
                let [first, second, third] = [(); 3].map(|()| self.block(depth - 1));
                let (selector, early) = (self.number(1), self.condition(0));
                format!(
                    "switch {selector} % 5u {{ case 0u, 3u: {{\n{first}}} default: {{\n{second}}} case 1u: {{ if {early} {{ break; }}\n{third}}} }}"
                )
            }
            kind => self.repeated(kind, depth),
        }
    }

    /// A loop of at most four rounds, whose count may or may not be known.
    fn repeated(&mut self, kind: usize, depth: usize) -> String {
        let count =
            if self.below(2) == 0 { format!("{}u", 1 + self.below(3)) } else { format!("({} & 3u)", self.number(1)) };
        let counter = self.name();
        let outer = std::mem::replace(&mut self.is_in_loop, true);
        let (body, last) = (self.block(depth - 1), self.number(1));
        self.is_in_loop = outer;
        self.names.pop();
        match kind {
            10 => format!("for (var {counter} = 0u; {counter} < {count}; {counter}++) {{\n{body}}}"),
            11 => format!("{{ var {counter} = {count}; while {counter} > 0u {{ {counter}--;\n{body}}} }}"),
            _ => format!(
                "{{ var {counter} = 0u; loop {{\n{body}continuing {{ b += {last}; {counter}++; break if {counter} > {count}; }} }} }}"
            ),
        }
    }
}
