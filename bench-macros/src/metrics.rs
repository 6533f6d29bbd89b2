//! A protocol's options about its metrics.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Expr, Ident, LitStr, Result, Token,
    ext::IdentExt,
    parse::{Parse, ParseStream},
};

use crate::{attribute::list, bail};

/// A metric's name: an identifier or, for any other name, a string.
struct Name(LitStr);

impl Parse for Name {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) {
            return input.parse().map(Self);
        }
        let name = Ident::parse_any(input).map_err(|_| input.error("expected a metric's name"))?;
        Ok(Self(LitStr::new(&name.unraw().to_string(), name.span())))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.0.value() == other.0.value()
    }
}

impl ToTokens for Name {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// `metric = value`
struct Assignment(Name, Expr);

impl Parse for Assignment {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = input.parse()?;
        if input.parse::<Token![=]>().is_err() {
            bail!(name, "give this metric a value");
        }
        Ok(Self(name, input.parse()?))
    }
}

#[derive(Default)]
pub struct Metrics {
    declared: Vec<(Name, TokenStream)>,
    ties: Vec<Assignment>,
    tolerances: Vec<Assignment>,
    tradeoffs: Vec<[Name; 2]>,
    watched: Vec<Name>,
}

impl Metrics {
    pub fn store(&mut self, option: &str, arguments: TokenStream) -> Result<()> {
        match option {
            "ties" => self.ties.extend(list(arguments)?),
            "tolerance" => self.tolerances.extend(list(arguments)?),
            "watch" => self.watched.extend(list(arguments)?),
            "tradeoff" => match list(arguments.clone())?.try_into() {
                Ok(pair) => self.tradeoffs.push(pair),
                Err(_) => bail!(arguments, "name exactly two metrics"),
            },
            _ => {
                let direction =
                    if option == "minimize" { quote!(Minimize) } else { quote!(Maximize) };
                let names = list(arguments)?.into_iter();
                self.declared.extend(names.map(|name| (name, direction.clone())));
            }
        }
        Ok(())
    }

    pub fn validate(&self) -> Result<()> {
        let declared: Vec<_> = self.declared.iter().map(|(name, _)| name).collect();
        let [ties, tolerances] = [&self.ties, &self.tolerances]
            .map(|assignments| assignments.iter().map(|Assignment(name, _)| name).collect());
        for names in [&declared, &ties, &tolerances] {
            if let Some(index) = (0..names.len()).find(|&i| names[..i].contains(&names[i])) {
                bail!(names[index], "`{}` is named twice; remove one", names[index].0.value());
            }
        }
        for used in self.tradeoffs.iter().flatten().chain(ties).chain(tolerances) {
            if !declared.contains(&used) {
                let name = used.0.value();
                bail!(
                    used,
                    "`{name}` is not declared; add `minimize({name})` or `maximize({name})`"
                );
            }
        }
        Ok(())
    }

    /// The fields of the library's `Evaluation` that concern metrics.
    pub fn fields(&self) -> TokenStream {
        let metrics = self.declared.iter().map(|(name, direction)| {
            let assigned = |assignments: &[Assignment], expand: fn(&Expr) -> TokenStream| {
                let found = assignments.iter().find(|assignment| assignment.0 == *name);
                crate::expand::optional(found.map(|assignment| expand(&assignment.1)))
            };
            let ties = assigned(&self.ties, |gap| quote!(::std::convert::Into::into(#gap)));
            let tolerance = assigned(&self.tolerances, |value| tolerance(value, false, false));
            quote!((#name, __bench::Direction::#direction, #ties, #tolerance))
        });
        let tradeoffs = self.tradeoffs.iter().map(|[a, b]| quote!((#a, #b)));
        let watched = &self.watched;
        quote! {
            metrics: || ::std::vec![#(#metrics),*],
            tradeoffs: &[#(#tradeoffs),*],
            watched: &[#(#watched),*],
        }
    }
}

/// `off`, or an amount inside any of `relative(...)` and `worse(...)`.
fn tolerance(value: &Expr, relative: bool, only_worse: bool) -> TokenStream {
    let is = |expr: &Expr, name| matches!(expr, Expr::Path(path) if path.path.is_ident(name));
    match value {
        _ if is(value, "off") => quote!(__bench::Tolerance::Off),
        Expr::Call(call) if call.args.len() == 1 && is(&call.func, "relative") => {
            tolerance(&call.args[0], true, only_worse)
        }
        Expr::Call(call) if call.args.len() == 1 && is(&call.func, "worse") => {
            tolerance(&call.args[0], relative, true)
        }
        amount => quote! {
            __bench::Tolerance::Within {
                amount: ::std::convert::Into::into(#amount),
                relative: #relative,
                only_worse: #only_worse,
            }
        },
    }
}
