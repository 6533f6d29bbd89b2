//! What stands between an attribute's parentheses: `name = values` and `option(...)`.

use proc_macro2::TokenStream;
use syn::{
    Expr, Ident, LitInt, LitStr, Result, Token,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream, Parser},
    punctuated::Punctuated,
    token::Paren,
};

use crate::{
    Role::{self, Challenger, Dataset, Protocol},
    bail,
    metrics::Metrics,
};

const ANY: &[Role] = &[Challenger, Dataset, Protocol];

/// Each option, the items that take it, and an example of its arguments.
const OPTIONS: &[(&str, &[Role], &str)] = &[
    ("name", ANY, r#""knn""#),
    ("tags", ANY, r#""real", "slow""#),
    ("ignore", ANY, r#""needs a GPU""#),
    ("timeout", ANY, r#""10m""#),
    ("only", ANY, "l1 <= 1.0"),
    ("average", ANY, "fold"),
    ("version", &[Challenger, Dataset], r#""1.4""#),
    ("sources", &[Challenger, Dataset], r#""src/loda.rs""#),
    ("timeline", &[Dataset], "file"),
    ("minimize", &[Protocol], "rmse"),
    ("maximize", &[Protocol], "accuracy"),
    ("challengers", &[Protocol], r#""tag""#),
    ("datasets", &[Protocol], r#""tag""#),
    ("repeats", &[Protocol], "5"),
    ("exclusive", &[Protocol], ""),
    ("tradeoff", &[Protocol], "recall, qps"),
    ("ties", &[Protocol], "loss = 1e-6"),
    ("tolerance", &[Protocol], "auroc = 0.005"),
    ("watch", &[Protocol], "missing_pct"),
];

/// How the option with this name is written, if there is one.
pub fn option_example(name: &str) -> Option<String> {
    let (name, _, arguments) = OPTIONS.iter().find(|option| option.0 == name)?;
    Some(if arguments.is_empty() { format!("`{name}`") } else { format!("`{name}({arguments})`") })
}

/// Parameters that take their values together: `a = values` or `(a, b) = values`.
pub struct Axis {
    pub names: Vec<Ident>,
    pub values: Expr,
}

#[derive(Default)]
pub struct Attribute {
    pub axes: Vec<Axis>,
    pub name: Option<LitStr>,
    pub tags: Vec<LitStr>,
    /// The reason, which may be empty.
    pub ignore: Option<String>,
    pub timeout_nanos: Option<u64>,
    pub only: Vec<Expr>,
    pub average: Vec<Ident>,
    pub timeline: Option<Ident>,
    pub version: Option<Expr>,
    pub sources: Vec<LitStr>,
    pub challenger_tags: Vec<LitStr>,
    pub dataset_tags: Vec<LitStr>,
    pub repeats: Option<u32>,
    pub exclusive: bool,
    pub metrics: Metrics,
}

impl Attribute {
    pub fn parse(role: Role, tokens: TokenStream) -> Result<Self> {
        let mut attribute = Self::default();
        let entries = |input: ParseStream| {
            while !input.is_empty() {
                attribute.parse_entry(role, input)?;
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        entries.parse2(tokens)?;
        attribute.validate()?;
        Ok(attribute)
    }

    /// Every parameter, in the order of declaration.
    pub fn params(&self) -> impl Iterator<Item = &Ident> {
        self.axes.iter().flat_map(|axis| &axis.names)
    }

    fn parse_entry(&mut self, role: Role, input: ParseStream) -> Result<()> {
        let names = if input.peek(Paren) {
            list(group(input)?)?
        } else {
            let expected = "expected a parameter, `name = values`, or an option, `name(...)`";
            let name = input.parse().map_err(|_| input.error(expected))?;
            if !input.peek(Token![=]) {
                let arguments = input.peek(Paren).then(|| group(input)).transpose()?;
                return self.parse_option(role, &name, arguments.unwrap_or_default());
            }
            vec![name]
        };
        input.parse::<Token![=]>()?;
        self.axes.push(Axis { names, values: input.parse()? });
        Ok(())
    }

    fn parse_option(&mut self, role: Role, option: &Ident, arguments: TokenStream) -> Result<()> {
        let name = option.to_string();
        let Some((_, roles, _)) = OPTIONS.iter().find(|known| known.0 == name) else {
            let known = OPTIONS.iter().filter(|known| known.1.contains(&role)).map(|known| known.0);
            bail!(
                option,
                "`{name}` is not an option. For a parameter, write `{name} = values`. \
                 The options of a {} are: {}",
                role.name(),
                known.collect::<Vec<_>>().join(", ")
            );
        };
        if !roles.contains(&role) {
            let roles: Vec<_> = roles.iter().map(|role| format!("`#[{}]`", role.name())).collect();
            bail!(
                option,
                "`{name}` is not for a {}; move it to {}",
                role.name(),
                roles.join(" or ")
            );
        }
        let example = option_example(&name).unwrap_or_default();
        let has_arguments = !arguments.is_empty();
        if has_arguments == (name == "exclusive") && name != "ignore" {
            bail!(option, "write this option as in {example}");
        }
        self.store(&name, arguments)
            .map_err(|error| syn::Error::new(error.span(), format!("{error}, as in {example}")))
    }

    fn store(&mut self, option: &str, arguments: TokenStream) -> Result<()> {
        let at = arguments.clone();
        match option {
            "name" => {
                let name: LitStr = syn::parse2(arguments)?;
                if name.value().is_empty() {
                    bail!(name, "give a name that is not empty");
                }
                set_once(&mut self.name, name, at)?;
            }
            "ignore" => {
                let reason: Option<LitStr> = syn::parse2(arguments)?;
                self.ignore = Some(reason.map(|reason| reason.value()).unwrap_or_default());
            }
            "timeout" => {
                let limit = humantime::parse_duration(&syn::parse2::<LitStr>(arguments)?.value());
                let nanos = limit.ok().and_then(|limit| u64::try_from(limit.as_nanos()).ok());
                let Some(nanos @ 1..) = nanos else { bail!(at, "give a time with its unit") };
                set_once(&mut self.timeout_nanos, nanos, at)?;
            }
            "repeats" => {
                let Ok(repeats @ 1..) = syn::parse2::<LitInt>(arguments)?.base10_parse() else {
                    bail!(at, "give a count of at least 1")
                };
                set_once(&mut self.repeats, repeats, at)?;
            }
            "version" => set_once(&mut self.version, syn::parse2(arguments)?, at)?,
            "tags" => self.tags.extend(list(arguments)?),
            "only" => self.only.extend(list(arguments)?),
            "average" => self.average.extend(list(arguments)?),
            "timeline" => set_once(&mut self.timeline, syn::parse2(arguments)?, at)?,
            "sources" => self.sources.extend(list(arguments)?),
            "challengers" => self.challenger_tags.extend(list(arguments)?),
            "datasets" => self.dataset_tags.extend(list(arguments)?),
            "exclusive" => self.exclusive = true,
            _ => self.metrics.store(option, arguments)?,
        }
        Ok(())
    }

    fn validate(&self) -> Result<()> {
        for (index, param) in self.params().enumerate() {
            if self.params().take(index).any(|earlier| earlier == param) {
                bail!(param, "`{}` already has values; join them in one list", param.unraw());
            }
        }
        for name in self.average.iter().chain(&self.timeline) {
            if !self.params().any(|param| param == name) {
                bail!(name, "`{name}` is not a parameter of this item; add `{name} = values`");
            }
        }
        self.metrics.validate()
    }
}

fn set_once<T>(slot: &mut Option<T>, value: T, at: TokenStream) -> Result<()> {
    if slot.replace(value).is_some() {
        bail!(at, "give this option only once");
    }
    Ok(())
}

fn group(input: ParseStream) -> Result<TokenStream> {
    let content;
    parenthesized!(content in input);
    content.parse()
}

/// Parses a list that is separated by commas.
pub fn list<T: Parse>(tokens: TokenStream) -> Result<Vec<T>> {
    Ok(Punctuated::<T, Token![,]>::parse_terminated.parse2(tokens)?.into_iter().collect())
}
