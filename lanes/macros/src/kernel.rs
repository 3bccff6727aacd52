//! Expansion of `#[kernel]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FnArg, Ident, ItemFn, Lit, Meta, Pat, Token, Type, parse_quote};

use crate::labels::Labels;

pub fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let options = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options)?;
    if let Some(unknown) =
        options.iter().find(|option| !["named", "stage", "exact"].iter().any(|known| option == known))
    {
        return Err(syn::Error::new(unknown.span(), "expected `named`, `stage` or `exact`"));
    }
    let has = |name: &str| options.iter().any(|option| option == name);

    let mut function: ItemFn = syn::parse2(function)?;
    InlineClosures.visit_block_mut(&mut function.block);
    if has("named") || function.sig.generics.type_params().any(is_real_named_f) {
        Labels.visit_block_mut(&mut function.block);
    }
    let block = &function.block;
    let mut body = quote!(#block);
    if has("exact") {
        body = quote!(<F as lanes::number::Backend>::exactly(#[inline(always)] || #body));
    }
    if has("stage") {
        // A borrowed argument would have to live in memory in the caller, even where that does not make the call.
        body = out_of_line(&quote!(#[inline(always)] move || #body));
    }
    if has("named") || has("stage") {
        body = named_function(&function, &body)?;
    }
    if !options.is_empty() {
        function.block = parse_quote!({ #body });
    }
    Ok(quote!(#[inline(always)] #function))
}

/// rustc gives a generic function's instances to the codegen unit of the module that defines it. With a wrapper of its
/// own, each body is compiled in parallel with the others, and again only if it changes.
fn out_of_line(closure: &TokenStream) -> TokenStream {
    quote!({
        #[inline(never)]
        fn out_of_line<F: lanes::number::Backend, R>(body: impl FnOnce() -> R) -> R {
            F::with_instruction_set(body)
        }
        out_of_line::<F, _>(#closure)
    })
}

fn is_real_named_f(parameter: &syn::TypeParam) -> bool {
    let bounds = &parameter.bounds;
    parameter.ident == "F" && quote!(#bounds).to_string().starts_with("Real")
}

/// Its documentation, up to the first empty line.
fn summary(function: &ItemFn) -> String {
    let lines = function.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    Vec::from_iter(lines.take_while(|line| !line.trim().is_empty())).join("\n")
}

fn named_function(function: &ItemFn, body: &TokenStream) -> syn::Result<TokenStream> {
    let name = function.sig.ident.to_string();
    let summary = summary(function);
    let mut parameters = Vec::new();
    for input in &function.sig.inputs {
        let FnArg::Typed(typed) = input else { continue };
        match (&*typed.ty, &*typed.pat) {
            (Type::Reference(_), _) => {}
            (_, Pat::Ident(pattern)) => parameters.push(&pattern.ident),
            _ => return Err(syn::Error::new_spanned(typed, "a named kernel's parameters need plain names")),
        }
    }
    let takes_reference = parameters.len() < function.sig.inputs.len();
    let place = if takes_reference { quote!(None) } else { quote!(Some(concat!(module_path!(), ":", line!()))) };
    let names = parameters.iter().map(ToString::to_string);
    Ok(quote! {
        <F as lanes::number::Backend>::open_function(#name, #summary);
        #(let #parameters = lanes::number::parameter(#names, #parameters);)*
        <F as lanes::number::Backend>::close_function(#place, #[inline(always)] || #body)
    })
}

/// Stable Rust allows an attribute on a closure only where the closure is an argument, or ends a block.
struct InlineClosures;

impl VisitMut for InlineClosures {
    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        visit_mut::visit_local_init_mut(self, init);
        if let Expr::Closure(closure) = &*init.expr {
            *init.expr = Expr::Verbatim(quote!({ #[inline(always)] #closure }));
        }
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let arguments = match expression {
            Expr::Call(call) => &mut call.args,
            Expr::MethodCall(call) => &mut call.args,
            _ => return,
        };
        for argument in arguments {
            if let Expr::Closure(closure) = argument {
                closure.attrs.push(parse_quote!(#[inline(always)]));
            }
        }
        if let Expr::Call(call) = expression
            && matches!(&*call.func, Expr::Path(callee) if callee.path.is_ident("out_of_line"))
        {
            let arguments = &call.args;
            *expression = Expr::Verbatim(out_of_line(&quote!(#arguments)));
        }
    }
}
