//! The attributes of bench-core. Depend on `bench-core`, which re-exports and documents them.
//!
//! Each attribute leaves its function as it is and registers a description beside it. All
//! decisions are the library's.

mod attribute;
mod compiler;
mod expand;
mod metrics;
mod product;
mod signature;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{ItemFn, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Challenger,
    Dataset,
    Protocol,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Challenger => "challenger",
            Self::Dataset => "dataset",
            Self::Protocol => "protocol",
        }
    }
}

/// Marks a function that builds an algorithm under test.
#[proc_macro_attribute]
pub fn challenger(attribute: TokenStream, item: TokenStream) -> TokenStream {
    annotate(item, |function| expand::item(Role::Challenger, attribute.into(), function))
}

/// Marks a function that loads or generates data.
#[proc_macro_attribute]
pub fn dataset(attribute: TokenStream, item: TokenStream) -> TokenStream {
    annotate(item, |function| expand::item(Role::Dataset, attribute.into(), function))
}

/// Marks a function that evaluates one challenger on one dataset.
#[proc_macro_attribute]
pub fn protocol(attribute: TokenStream, item: TokenStream) -> TokenStream {
    annotate(item, |function| expand::item(Role::Protocol, attribute.into(), function))
}

/// Marks a function that runs after the cases, as a test, and takes their results.
#[proc_macro_attribute]
pub fn synthesis(attribute: TokenStream, item: TokenStream) -> TokenStream {
    annotate(item, |function| expand::synthesis(attribute.into(), function))
}

/// Marks a function whose serializable value joins each run's provenance.
#[proc_macro_attribute]
pub fn context(attribute: TokenStream, item: TokenStream) -> TokenStream {
    annotate(item, |function| expand::context(attribute.into(), function))
}

/// Writes the `main` function of a suite.
#[proc_macro]
pub fn main(input: TokenStream) -> TokenStream {
    expand::main(input.into()).into()
}

/// Keeps the item even when the attribute is wrong, so that one mistake gives one error.
fn annotate(item: TokenStream, register: impl FnOnce(&ItemFn) -> Result<Tokens>) -> TokenStream {
    let item = Tokens::from(item);
    let not_a_function = |error: syn::Error| {
        syn::Error::new(error.span(), "this attribute goes on a free function; move it to one")
    };
    let registration = syn::parse2(item.clone())
        .map_err(not_a_function)
        .and_then(|function| register(&function))
        .unwrap_or_else(syn::Error::into_compile_error);
    quote!(#item #registration).into()
}

/// Returns a compile error at the given tokens.
macro_rules! bail {
    ($tokens:expr, $($message:tt)+) => {
        return Err(syn::Error::new_spanned(&$tokens, format!($($message)+)))
    };
}
use bail;
