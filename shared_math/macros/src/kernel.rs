//! Expansion of `#[kernel]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FnArg, Ident, ItemFn, Pat, Token, Type, parse_quote};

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
    let block = &function.block;
    let mut body = quote!(#block);
    if has("exact") {
        body = quote!(<F as ::shared_math::number::Backend>::exactly(#[inline(always)] || #body));
    }
    if has("stage") {
        body = quote!(<F as ::shared_math::number::Backend>::out_of_line(#[inline(always)] || #body));
    }
    if has("named") || has("stage") {
        body = named_function(&function, &body)?;
    }
    if !options.is_empty() {
        function.block = parse_quote!({ #body });
    }
    Ok(quote!(#[inline(always)] #function))
}

fn named_function(function: &ItemFn, body: &TokenStream) -> syn::Result<TokenStream> {
    let name = function.sig.ident.to_string();
    let mut parameters = Vec::new();
    for input in &function.sig.inputs {
        let FnArg::Typed(typed) = input else { continue };
        match (&*typed.ty, &*typed.pat) {
            (Type::Reference(_), _) => {}
            (_, Pat::Ident(pattern)) => parameters.push(&pattern.ident),
            _ => return Err(syn::Error::new_spanned(typed, "a named kernel's parameters need plain names")),
        }
    }
    let names = parameters.iter().map(ToString::to_string);
    Ok(quote! {
        <F as ::shared_math::number::Backend>::open_function(#name);
        #(let #parameters = ::shared_math::number::parameter(#names, #parameters);)*
        <F as ::shared_math::number::Backend>::close_function(#[inline(always)] || #body)
    })
}

/// Stable Rust allows an attribute on a closure only where the closure is an argument.
struct InlineClosures;

impl VisitMut for InlineClosures {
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
    }
}
