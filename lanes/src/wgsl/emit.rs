//! Emits a recorded function as WGSL, with dead code removed and short expressions inlined.

use std::collections::HashMap;
use std::fmt::Write;

use super::ir::{Function, Node, Operand, Role, Statement, Template};
use super::names::Scope;

/// Longer expressions get a name of their own, to keep lines readable.
const LONGEST_INLINE: usize = 56;

/// All that follows the function's name.
pub fn signature_and_body(function: &Function, returns: Option<&str>, nodes: &[Node]) -> String {
    let uses = count_uses(function, nodes);
    let mut scope = Scope::of(function, nodes, |node| uses.contains_key(&node));
    let mut spelling = HashMap::new();
    let parameters = function.parameters.iter().map(|(node, kind)| {
        format!("{}: {kind}", spelling.entry(*node).or_insert(scope.claim(&nodes[*node].template.text)))
    });
    let parameters = Vec::from_iter(parameters).join(", ");
    let returns = returns.map(|name| format!(" -> {name}")).unwrap_or_default();
    let mut text = format!("({parameters}){returns} {{\n");
    let mut depth = 1;
    for statement in &function.statements {
        let line = match statement {
            Statement::Define(index) if nodes[*index].role == Role::Parameter => continue,
            Statement::Define(index) => {
                let (node, Some(&count)) = (&nodes[*index], uses.get(index)) else { continue };
                let expression = fill(&node.template, &spelling);
                let short = count == 1 && expression.len() <= LONGEST_INLINE && !scope.has_name_for(*index);
                if node.role == Role::Alias || (node.role == Role::Pure && short) {
                    spelling.insert(*index, expression);
                    continue;
                }
                let name = spelling.entry(*index).or_insert(scope.name(*index));
                match node.role {
                    Role::Variable => format!("var {name} = {expression}();"),
                    _ if node.template.text.starts_with('(') => {
                        format!("let {name} = {};", &expression[1..expression.len() - 1])
                    }
                    _ => format!("let {name} = {expression};"),
                }
            }
            Statement::Assign(variable, _) if !uses.contains_key(variable) => continue,
            Statement::Assign(_, template) | Statement::Line(template) => fill(template, &spelling),
            Statement::Open(header) => fill(header, &spelling) + " {",
            Statement::Close => {
                depth -= 1;
                "}".into()
            }
        };
        let _ = writeln!(text, "{:indent$}{line}", "", indent = 4 * depth);
        depth += usize::from(matches!(statement, Statement::Open(_)));
    }
    text + "}\n\n"
}

/// Counts the uses of each live node. A use in another block counts twice, so that work is not inlined into loops.
fn count_uses(function: &Function, nodes: &[Node]) -> HashMap<usize, usize> {
    let mut uses = HashMap::new();
    let mut assignments: HashMap<usize, Vec<&Template>> = HashMap::new();
    let mut pending: Vec<(&Template, Option<usize>)> = Vec::new();
    for statement in &function.statements {
        match statement {
            Statement::Define(index) if nodes[*index].role == Role::Effect => {
                uses.insert(*index, 1);
                pending.push((&nodes[*index].template, None));
            }
            Statement::Assign(variable, template) => assignments.entry(*variable).or_default().push(template),
            Statement::Line(template) | Statement::Open(template) => pending.push((template, None)),
            Statement::Define(_) | Statement::Close => {}
        }
    }
    while let Some((template, block)) = pending.pop() {
        for operand in &template.operands {
            let Operand::Node(index) = *operand else { continue };
            let node = &nodes[index];
            if !uses.contains_key(&index) {
                pending.push((&node.template, Some(node.block)));
                pending.extend(assignments.remove(&index).into_iter().flatten().map(|template| (template, None)));
            }
            *uses.entry(index).or_default() += if block == Some(node.block) { 1 } else { 2 };
        }
    }
    uses
}

fn fill(template: &Template, spelling: &HashMap<usize, String>) -> String {
    let mut pieces = template.text.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (operand, piece) in template.operands.iter().zip(pieces) {
        let _ = match *operand {
            Operand::Node(index) => write!(text, "{}", spelling[&index]),
            Operand::Real(value) if value.is_finite() => write!(text, "{value:?}f"),
            // WGSL refuses these in a constant expression.
            Operand::Real(value) => write!(text, "bitcast<f32>({}i ^ opaque_zero)", value.to_bits().cast_signed()),
            Operand::Int(i32::MIN) => write!(text, "i32({})", i32::MIN),
            Operand::Int(value) => write!(text, "{value}i"),
            Operand::Mask(value) => write!(text, "{value}"),
        };
        text += piece;
    }
    text
}
