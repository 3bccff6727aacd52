//! Tells the recorder which `let` each operation belongs to, so that the WGSL can have the same names.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Ident, Item, Pat, Stmt, parse_quote};

pub struct Labels;

fn name_of(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(pattern) => pattern.ident.to_string().trim_start_matches("r#").into(),
        Pat::Type(typed) => name_of(&typed.pat),
        _ => String::new(),
    }
}

impl VisitMut for Labels {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        let outer = Ident::new("outer_label", Span::mixed_site());
        for statement in std::mem::take(&mut block.stmts) {
            let Stmt::Local(local) = statement else {
                block.stmts.push(statement);
                continue;
            };
            let name = name_of(&local.pat);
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
