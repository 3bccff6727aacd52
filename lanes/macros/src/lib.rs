//! The attribute and the derive that kernels are written with. Use them through `lanes`.

mod kernel;
mod labels;
mod value;

use proc_macro::TokenStream;

/// Marks a function that is generic over `F: Real`.
///
/// The function and its closures are always inlined, because code that is not loses the SIMD instructions of its
/// caller. Options:
///
/// - `named`: becomes a WGSL function of the same name. Arguments passed by value become its parameters; arguments
///   passed by reference (bindings and settings) and generic arguments give a function for each body that they lead to.
/// - `stage`: like `named`, and compiled once per SIMD level instead of into each caller.
/// - `exact`: the GPU may not fuse or reorder its arithmetic, so both paths get the same bits. It may not divide or
///   take a square root, which GPUs do not round correctly.
///
/// In its body, `out_of_line(|| ...)` compiles a closure apart from its caller, as `stage` does a whole function.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `Value<F>` for a struct with named fields whose only type parameter is `F: Real`.
#[proc_macro_derive(Value)]
pub fn derive_value(item: TokenStream) -> TokenStream {
    value::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
