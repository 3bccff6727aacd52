//! Expansion of `#[derive(Value)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ItemStruct;

pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let item: ItemStruct = syn::parse2(item)?;
    let name = &item.ident;
    let label = name.to_string();
    let fields: Vec<_> = item.fields.iter().filter_map(|field| field.ident.as_ref()).collect();
    if fields.is_empty() {
        return Err(syn::Error::new(name.span(), "a `Value` needs named fields"));
    }
    let labels = fields.iter().map(ToString::to_string);
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let number = quote!(lanes::number);
    let constants = Vec::from_iter(item.generics.const_params());
    let constant_names = constants.iter().map(|constant| &constant.ident);
    Ok(quote! {
        impl<F: #number::Real #(, #constants)*> #number::Value<F> for #name<F #(, #constant_names)*> {
            const WORDS: usize = 0 #(+ <#types as #number::Value<F>>::WORDS)*;

            fn shape() -> #number::Shape {
                #number::Shape::Struct(#label, vec![#((#labels, <#types as #number::Value<F>>::shape())),*])
            }

            #[inline(always)]
            fn build(source: &mut impl #number::Source<F>) -> Self {
                Self { #(#fields: #number::Value::<F>::build(source)),* }
            }

            #[inline(always)]
            fn visit(self, sink: &mut impl #number::Sink<F>) {
                #(#number::Value::<F>::visit(self.#fields, sink);)*
            }

            #[inline(always)]
            fn choose(mask: #number::Mask<F>, yes: Self, no: Self) -> Self {
                Self { #(#fields: #number::Value::<F>::choose(mask, yes.#fields, no.#fields)),* }
            }
        }
    })
}
