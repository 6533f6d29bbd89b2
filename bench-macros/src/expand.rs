//! The code that registers an annotated function. It names the library only as `__bench`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, Index, ItemFn, Result, Type, ext::IdentExt, spanned::Spanned};

use crate::{
    Role,
    attribute::{Attribute, Axis},
    bail, compiler,
    product::Product,
    signature::{self, Argument},
};

pub fn item(role: Role, attribute: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let signature = &function.sig;
    let attribute = Attribute::parse(role, attribute)?;
    signature::check_callable(signature)?;
    let arguments = signature::arguments(role, &attribute, signature)?;
    let mut params: Vec<_> = (arguments.iter())
        .filter_map(|argument| match argument {
            Argument::Param { index, held, .. } => Some((*index, held)),
            _ => None,
        })
        .collect();
    params.sort_by_key(|(index, _)| *index);
    let types: Vec<&Type> = params.into_iter().map(|(_, held)| held).collect();

    let kind = kind(role, &attribute, function, &arguments)?;
    let mut remaining = types.as_slice();
    let axes = attribute.axes.iter().map(|declared| {
        axis(declared, remaining.split_off(..declared.names.len()).unwrap_or_default())
    });
    let only = only(&attribute, &types);
    let name = attribute.name.as_ref().map_or_else(|| plain(&signature.ident), |name| name.value());
    let origin = origin(&signature.ident);
    let Attribute { tags, sources, .. } = &attribute;
    let averaged = attribute.average.iter().map(plain);
    let timeline = optional(attribute.timeline.as_ref().map(plain));
    let ignore = optional(attribute.ignore.as_ref());
    let timeout = optional(
        attribute.timeout_nanos.map(|nanos| quote!(::std::time::Duration::from_nanos(#nanos))),
    );
    let version = optional(attribute.version.as_ref().map(|version| {
        quote_spanned!(version.span()=> || __bench::Ok(::std::string::ToString::to_string(&#version)))
    }));
    let registration = register(quote! {
        __bench::Item {
            name: #name,
            origin: #origin,
            tags: &[#(#tags),*],
            ignore: #ignore,
            timeout: #timeout,
            version: #version,
            sources: &[#(#sources),*],
            averaged: &[#(#averaged),*],
            timeline: #timeline,
            axes: || __bench::Ok(::std::vec![#(#axes),*]),
            only: #only,
            kind: #kind,
        }
    });
    let lens = lens(&signature.ident);
    Ok(quote!(#registration #lens))
}

fn kind(
    role: Role,
    attribute: &Attribute,
    function: &ItemFn,
    arguments: &[Argument],
) -> Result<TokenStream> {
    let (args, case) = (hidden("args"), hidden("case"));
    let supplied = arguments.iter().map(|argument| match argument {
        Argument::Param { index, lent: true, .. } => quote!(&#args.param(#index)),
        Argument::Param { index, .. } => quote!(#args.param(#index)),
        Argument::Seed => quote!(#args.seed()),
        Argument::Limits => quote!(#args.limits()),
        Argument::Bag => quote!(#case.bag()),
        Argument::Challenger(ty) => quote!(#case.challenger::<#ty>()),
        Argument::Dataset(ty) => quote!(#case.dataset::<#ty>()),
    });
    let (name, output) = (&function.sig.ident, &function.sig.output);
    let call = quote_spanned!(output.span()=> #name(#(#supplied),*));
    if role != Role::Protocol {
        let product = Product::of(role, &function.sig)?;
        let (held, views, build) =
            (product.held(), product.views(role), product.build(call, output));
        let variant = if role == Role::Challenger { quote!(Challenger) } else { quote!(Dataset) };
        return Ok(quote! {
            __bench::Kind::#variant(__bench::Maker {
                views: || #views,
                build: |#args| __bench::hold::<#held>(#build),
            })
        });
    }

    let wanted = |pick: fn(&Argument) -> Option<&Type>| {
        optional(arguments.iter().find_map(pick).map(|ty| quote!(__bench::TypeKey::of::<#ty>)))
    };
    let challenger = wanted(|it| if let Argument::Challenger(ty) = it { Some(ty) } else { None });
    let dataset = wanted(|it| if let Argument::Dataset(ty) = it { Some(ty) } else { None });
    let Attribute { challenger_tags, dataset_tags, exclusive, .. } = attribute;
    let repeats = attribute.repeats.unwrap_or(1);
    let metrics = attribute.metrics.fields();
    let finish = quote_spanned!(output.span()=> __bench::finished(#call));
    Ok(quote! {
        __bench::Kind::Protocol(__bench::Evaluation {
            challenger: #challenger,
            dataset: #dataset,
            challenger_tags: &[#(#challenger_tags),*],
            dataset_tags: &[#(#dataset_tags),*],
            repeats: #repeats,
            exclusive: #exclusive,
            #metrics
            run: |#args, #case| #finish,
        })
    })
}

/// Evaluates the values and deals them out to the parameters that they couple.
fn axis(Axis { names, values }: &Axis, types: &[&Type]) -> TokenStream {
    let (rows, row) = (hidden("rows"), hidden("row"));
    let coupled = names.len() > 1;
    let row_type = if coupled { quote!((#(#types),*)) } else { quote!(#(#types)*) };
    let collect = quote_spanned!(values.span()=> __bench::values::<#row_type, _>(#values));
    let params = names.iter().zip(types).enumerate().map(|(position, (name, ty))| {
        let (key, position) = (plain(name), Index::from(position));
        let pick = if coupled { quote!(&#row.#position) } else { quote!(#row) };
        quote_spanned! {ty.span()=>
            __bench::Parameter::new::<#ty, _>(
                #key,
                &mut #rows.iter().map(|#row| #pick),
                (&__bench::Probe::<#ty>::NEW).parser(),
            )
        }
    });
    quote!({
        let #rows = #collect?;
        ::std::vec![#(#params),*]
    })
}

fn only(attribute: &Attribute, types: &[&Type]) -> TokenStream {
    let (values, conditions) = (hidden("values"), &attribute.only);
    let (names, indices) = (attribute.params(), 0..types.len());
    optional((!conditions.is_empty()).then(|| {
        quote! {
            |#values| {
                #(let #names: #types = #values.get(#indices);)*
                #(if #conditions {} else { return false })*
                true
            }
        }
    }))
}

pub fn synthesis(attribute: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let signature = plain_function(attribute, function)?;
    let name = &signature.ident;
    let takes_results = |input: &syn::FnArg| {
        matches!(input, syn::FnArg::Typed(input) if matches!(&*input.ty, Type::Reference(to)
            if to.mutability.is_none() && signature::is_named(&to.elem, "Results")))
    };
    if signature.inputs.len() != 1 || !signature.inputs.iter().all(takes_results) {
        bail!(name, "a synthesis takes the table alone: `fn {name}(results: &Results)`");
    }
    let (origin, results) = (origin(name), hidden("results"));
    let run = quote_spanned!(signature.output.span()=> __bench::finished(#name(#results)));
    let registration =
        register(quote!(__bench::Synthesis { origin: #origin, run: |#results| #run }));
    let lens = lens(name);
    Ok(quote!(#registration #lens))
}

pub fn context(attribute: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let signature = plain_function(attribute, function)?;
    let name = &signature.ident;
    if !signature.inputs.is_empty() {
        bail!(signature.inputs, "a context function takes no arguments; remove them");
    }
    let origin = origin(name);
    let mut value = quote_spanned!(signature.output.span()=> #name());
    if matches!(&signature.output, syn::ReturnType::Type(_, ty) if signature::is_named(ty, "Result"))
    {
        value = quote!(__bench::succeeded(#value)?);
    }
    let value = quote_spanned!(signature.output.span()=> __bench::Value::from_serialize(&#value));
    Ok(register(quote!(__bench::Context { origin: #origin, value: || #value })))
}

fn plain_function(attribute: TokenStream, function: &ItemFn) -> Result<&syn::Signature> {
    if !attribute.is_empty() {
        bail!(attribute, "this attribute takes no arguments; remove them");
    }
    signature::check_callable(&function.sig)?;
    Ok(&function.sig)
}

pub fn main(input: TokenStream) -> TokenStream {
    let refuse = |message| quote!(::std::compile_error!(#message); fn main() {});
    if !input.is_empty() {
        return refuse("`main!()` takes no arguments; remove them");
    }
    if compiler::uses_libtest() && compiler::is_test_target() {
        return refuse(
            "a suite has its own harness; add `harness = false` to its `[[test]]` entry in Cargo.toml",
        );
    }
    let (opt_level, features) = (compiler::opt_level(), compiler::features());
    quote! {
        fn main() -> ::std::process::ExitCode {
            ::bench_core::__private::main(::bench_core::__private::Target {
                package: ::std::env!("CARGO_PKG_NAME"),
                crate_name: ::std::env!("CARGO_CRATE_NAME"),
                manifest_dir: ::std::env!("CARGO_MANIFEST_DIR"),
                opt_level: #opt_level,
                debug_assertions: ::std::cfg!(debug_assertions),
                features: &[#(#features),*],
            })
        }
    }
}

fn register(description: TokenStream) -> TokenStream {
    quote! {
        #[allow(unused, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::bench_core::__private::{self as __bench, probes::*};
            __bench::inventory::submit!(#description);
        };
    }
}

fn origin(function: &Ident) -> TokenStream {
    let name = plain(function);
    let line = quote_spanned!(function.span()=> ::std::line!());
    quote! {
        __bench::Origin {
            module: ::std::module_path!(),
            function: #name,
            file: ::std::file!(),
            line: #line,
        }
    }
}

/// A test with the function's own name and span, which makes rust-analyzer offer "Run Test" and
/// "Debug" over it. rustc drops it, except under libtest, where it would collide.
fn lens(function: &Ident) -> Option<TokenStream> {
    (!compiler::uses_libtest()).then(|| quote!(#[test] fn #function() {}))
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::std::option::Option::Some(#value)),
        None => quote!(::std::option::Option::None),
    }
}

fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}

/// A variable that the user's expressions cannot see.
fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
