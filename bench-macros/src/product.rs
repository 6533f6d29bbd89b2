//! What a challenger or dataset returns, and the types that a protocol can take it as.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    GenericArgument, PathArguments, Result, ReturnType, Signature, Token, TraitBound, Type,
    TypeParamBound, punctuated::Punctuated, spanned::Spanned,
};

use crate::{
    Role, bail,
    signature::{is_named, unwrapped, without_lifetimes},
};

/// Bounds that a protocol's `dyn Trait` may add.
const AUTO_TRAITS: [&str; 2] = ["Send", "Sync"];

/// Bounds that say nothing about which protocol an item is for.
const INCIDENTAL_TRAITS: [&str; 8] =
    ["Clone", "Copy", "Debug", "Default", "RefUnwindSafe", "Sized", "Unpin", "UnwindSafe"];

pub struct Product {
    fallible: bool,
    shape: Shape,
}

enum Shape {
    Concrete(Type),
    /// `impl Trait` or `Box<dyn Trait>`.
    Object {
        principal: TraitBound,
        auto: Vec<TraitBound>,
        boxed: bool,
    },
}

impl Product {
    pub fn of(role: Role, signature: &Signature) -> Result<Self> {
        let ReturnType::Type(_, output) = &signature.output else {
            bail!(signature.ident, "a {} returns what protocols take; add `-> T`", role.name());
        };
        let output = without_lifetimes(output, signature);
        let success = first_argument(&output).filter(|_| is_named(&output, "Result"));
        let value = success.unwrap_or(&output);
        let shape = match (value, first_argument(value)) {
            (Type::ImplTrait(ty), _) => object(&ty.bounds, false)?,
            (_, Some(Type::TraitObject(ty))) if is_named(value, "Box") => object(&ty.bounds, true)?,
            (_, Some(Type::ImplTrait(ty))) => {
                bail!(ty, "a protocol could not name this type; use a concrete one or `Box<dyn _>`")
            }
            _ => Shape::Concrete(value.clone()),
        };
        Ok(Self { fallible: success.is_some(), shape })
    }

    /// The type that the harness holds.
    pub fn held(&self) -> TokenStream {
        match &self.shape {
            Shape::Concrete(ty) => quote!(#ty),
            Shape::Object { principal, auto, .. } => {
                quote_spanned!(principal.span()=> ::std::boxed::Box<dyn #principal #(+ #auto)*>)
            }
        }
    }

    /// An expression that turns the function's `call` into the held type, or returns its error.
    pub fn build(&self, call: TokenStream, at: &ReturnType) -> TokenStream {
        let value = match self.fallible {
            true => quote_spanned!(at.span()=> __bench::succeeded(#call)?),
            false => call,
        };
        match self.shape {
            Shape::Object { boxed: false, .. } => quote!(::std::boxed::Box::new(#value)),
            _ => value,
        }
    }

    /// A list of the library's `View`s of the held type.
    pub fn views(&self, role: Role) -> TokenStream {
        let held = self.held();
        let (view, inner, borrow) = match role {
            Role::Challenger => (quote!(exclusive), quote!(inner_exclusive), quote!(&mut)),
            _ => (quote!(shared), quote!(inner_shared), quote!(&)),
        };
        let mut views = vec![quote!(Some(__bench::View::#view::<#held, #held>(|held| held)))];
        match &self.shape {
            Shape::Concrete(_) => views.push(quote!((&__bench::Probe::<#held>::NEW).#inner())),
            Shape::Object { principal, auto, .. } => {
                for subset in (0..1 << auto.len()).rev() {
                    let auto = auto.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
                    let auto = auto.map(|(_, bound)| bound);
                    views.push(quote! {
                        Some(__bench::View::#view::<#held, dyn #principal #(+ #auto)*>(
                            |held| #borrow **held,
                        ))
                    });
                }
            }
        }
        quote!([#(#views),*].into_iter().flatten().collect())
    }
}

fn object(bounds: &Punctuated<TypeParamBound, Token![+]>, boxed: bool) -> Result<Shape> {
    let is_one_of = |bound: &TraitBound, names: &[&str]| {
        bound.path.segments.last().is_some_and(|last| names.iter().any(|name| last.ident == name))
    };
    let traits = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(bound.clone()),
        _ => None,
    });
    let (auto, mut named): (Vec<_>, Vec<_>) = traits.partition(|it| is_one_of(it, &AUTO_TRAITS));
    named.sort_by_key(|bound| is_one_of(bound, &INCIDENTAL_TRAITS));
    if let Some(second) = named.get(1).filter(|bound| !is_one_of(bound, &INCIDENTAL_TRAITS)) {
        bail!(
            second,
            "a protocol takes one `dyn Trait`; remove this bound, or make it a supertrait"
        );
    }
    match named.into_iter().next() {
        Some(principal) => Ok(Shape::Object { principal, auto, boxed }),
        None => bail!(bounds, "name the trait that protocols take this item as"),
    }
}

/// The `T` of `Name<T, ...>`.
fn first_argument(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = ty else { return None };
    let PathArguments::AngleBracketed(arguments) = &ty.path.segments.last()?.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(ty) => Some(unwrapped(ty)),
        _ => None,
    }
}
