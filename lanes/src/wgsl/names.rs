//! Choosing names that WGSL allows, and that follow the kernels' own.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::ir::{Function, Node, Operand, Role, Statement};

/// Identifiers that recorded code relies on, besides WGSL's own keywords.
const IN_USE: [&str; 21] = [
    "abs",
    "array",
    "bitcast",
    "bool",
    "f32",
    "floor",
    "fma",
    "i32",
    "main",
    "max",
    "min",
    "opaque_negative_zero",
    "opaque_one",
    "opaque_zero",
    "pin",
    "select",
    "sqrt",
    "u32",
    "vec2",
    "vec3",
    "vec4",
];

/// `wanted`, or with the first suffix that makes it neither reserved nor taken.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let wanted = wanted.trim_start_matches("r#").trim_start_matches('_');
    let is_reserved = naga::keywords::wgsl::RESERVED.contains(&wanted) || IN_USE.contains(&wanted);
    let first = if is_reserved { format!("{wanted}_") } else { wanted.into() };
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    [first].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// The names within one function.
pub struct Scope {
    /// The preferred name of each node that is the value of a Rust `let`, or part of that value.
    wanted: HashMap<usize, String>,
    taken: HashSet<String>,
    unlabelled: usize,
}

impl Scope {
    /// Names a function's nodes after its `let`s. `is_used` says which nodes are emitted.
    pub fn of(function: &Function, nodes: &[Node], is_used: impl Fn(usize) -> bool) -> Self {
        let mut results = BTreeMap::<usize, BTreeSet<usize>>::new();
        let mut taken = HashSet::new();
        let defined = function.statements.iter().enumerate().filter_map(|(place, statement)| match statement {
            Statement::Define(index) => Some((nodes[*index].label, place)),
            _ => None,
        });
        let ends: HashMap<usize, usize> = defined.collect();
        for (place, statement) in function.statements.iter().enumerate() {
            let template = match statement {
                Statement::Define(index) if is_used(*index) => &nodes[*index].template,
                Statement::Assign(_, template) | Statement::Line(template) => template,
                _ => continue,
            };
            // A local name would hide a function that is called.
            taken.extend(template.text.split_once('(').map(|(callee, _)| callee.to_owned()));
            for operand in &template.operands {
                let Operand::Node(index) = *operand else { continue };
                let whole = whole_of(index, nodes);
                if place > ends[&nodes[whole].label] && !function.labels[nodes[whole].label].is_empty() {
                    results.entry(nodes[whole].label).or_default().insert(whole);
                }
            }
        }
        let names = results.into_iter().flat_map(|(label, parts)| {
            let label = function.labels[label];
            let count = parts.len();
            parts.into_iter().enumerate().map(move |(place, node)| match count {
                1 => (node, label.into()),
                2..=4 => (node, format!("{label}_{}", ["x", "y", "z", "w"][place])),
                _ => (node, format!("{label}_{place}")),
            })
        });
        Self { wanted: names.collect(), taken, unlabelled: 0 }
    }

    pub fn has_name_for(&self, node: usize) -> bool {
        self.wanted.contains_key(&node)
    }

    pub fn claim(&mut self, wanted: &str) -> String {
        let name = free_name(wanted, |name| self.taken.contains(name));
        self.taken.insert(name.clone());
        name
    }

    pub fn name(&mut self, node: usize) -> String {
        let wanted = self.wanted.remove(&node).unwrap_or_else(|| {
            self.unlabelled += 1;
            format!("t{}", self.unlabelled)
        });
        self.claim(&wanted)
    }
}

/// The value that an alias is part of.
fn whole_of(index: usize, nodes: &[Node]) -> usize {
    match (nodes[index].role, &nodes[index].template.operands[..]) {
        (Role::Alias, &[Operand::Node(whole)]) => whole_of(whole, nodes),
        _ => index,
    }
}
