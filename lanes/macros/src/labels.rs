//! Tells the recorder which `let` each operation belongs to, so that the WGSL can have the same names.

use proc_macro2::Span;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Item, Local, Pat, Stmt, parse_quote};

pub struct Labels;

fn name_of(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(pattern) => pattern.ident.to_string().trim_start_matches("r#").into(),
        Pat::Type(typed) => name_of(&typed.pat),
        _ => String::new(),
    }
}

/// Labels each element of `let (a, b) = (.., ..)`.
fn label_elements(local: &mut Local) {
    let (Pat::Tuple(names), Some(Expr::Tuple(values))) = (&local.pat, local.init.as_mut().map(|init| &mut *init.expr))
    else {
        return;
    };
    for (name, value) in names.elems.iter().map(name_of).zip(&mut values.elems) {
        // A block would end the life of a temporary that the value borrows.
        if !quote!(#value).to_string().contains('&') || matches!(value, Expr::Binary(_)) {
            *value = parse_quote!({
                <F as lanes::number::Backend>::open_label(#name);
                #value
            });
        }
    }
}

impl VisitMut for Labels {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        let outer = Ident::new("outer_label", Span::mixed_site());
        for statement in std::mem::take(&mut block.stmts) {
            let Stmt::Local(mut local) = statement else {
                block.stmts.push(statement);
                continue;
            };
            let name = name_of(&local.pat);
            label_elements(&mut local);
            block.stmts.extend([
                parse_quote!(let #outer = <F as lanes::number::Backend>::open_label(#name);),
                Stmt::Local(local),
                parse_quote!(<F as lanes::number::Backend>::close_label(#outer);),
            ]);
        }
    }

    /// An inner item cannot see `F`.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
}
