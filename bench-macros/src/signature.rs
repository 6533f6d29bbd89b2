//! Where each argument of an annotated function comes from.

use syn::{
    FnArg, GenericParam, Ident, Lifetime, Pat, PatType, Result, Safety, Signature, Type,
    ext::IdentExt,
    visit_mut::{self, VisitMut},
};

use crate::{
    Role,
    attribute::{Attribute, option_example},
    bail,
};

pub enum Argument {
    /// The parameter at `index`, whose values are held as `held` and may be lent.
    Param {
        index: usize,
        held: Type,
        lent: bool,
    },
    Seed,
    Limits,
    Bag,
    Challenger(Type),
    Dataset(Type),
}

/// Refuses functions that the harness cannot call.
pub fn check_callable(signature: &Signature) -> Result<()> {
    if let Some(keyword) = signature.asyncness {
        bail!(keyword, "the harness has no async runtime; remove `async` and block on your own");
    }
    if let Safety::Unsafe(keyword) = signature.safety {
        bail!(keyword, "the harness cannot uphold a contract; use an `unsafe` block inside");
    }
    if let Some(receiver) = signature.receiver() {
        bail!(receiver, "this attribute goes on a free function; write one that calls this method");
    }
    let is_generic = |param: &&GenericParam| !matches!(param, GenericParam::Lifetime(_));
    if let Some(param) = signature.generics.params.iter().find(is_generic) {
        bail!(param, "items are matched by type, so they cannot be generic; use `dyn Trait`");
    }
    Ok(())
}

pub fn arguments(
    role: Role,
    attribute: &Attribute,
    signature: &Signature,
) -> Result<Vec<Argument>> {
    let inputs: Vec<_> = (signature.inputs.iter())
        .filter_map(|input| match input {
            FnArg::Typed(input) => Some(input),
            FnArg::Receiver(_) => None,
        })
        .collect();
    for param in attribute.params() {
        if !inputs.iter().any(|input| binds(input, param)) {
            let name = param.unraw();
            match option_example(&name.to_string()) {
                Some(example) => bail!(param, "`{name}` is an option; write it as in {example}"),
                None => bail!(param, "`{}` has no argument `{name}`; add one", signature.ident),
            }
        }
    }

    let mut arguments = Vec::new();
    for input in inputs {
        let ty = without_lifetimes(&input.ty, signature);
        let argument = match attribute.params().position(|param| binds(input, param)) {
            Some(index) => parameter(index, ty),
            None => supplied(role, input, &ty)?,
        };
        let both = |earlier: &Argument| match (earlier, &argument) {
            (Argument::Challenger(_), Argument::Challenger(_)) => {
                Some("challenger, as `&mut T`; take the dataset as `&T`")
            }
            (Argument::Dataset(_), Argument::Dataset(_)) => {
                Some("dataset, as `&T`; take the challenger as `&mut T`")
            }
            _ => None,
        };
        if let Some(one) = arguments.iter().find_map(both) {
            bail!(input, "a protocol takes one {one}, or join these two in a struct");
        }
        arguments.push(argument);
    }
    Ok(arguments)
}

/// Whether `input` receives `param`. A leading underscore is allowed, for an unused one.
fn binds(input: &PatType, param: &Ident) -> bool {
    let Pat::Ident(pattern) = &*input.pat else { return false };
    let (name, param) = (pattern.ident.unraw().to_string(), param.unraw().to_string());
    name == param || name.strip_prefix('_') == Some(&param)
}

fn parameter(index: usize, ty: Type) -> Argument {
    match ty {
        Type::Reference(to) if to.lifetime.is_none() && !is_named(&to.elem, "str") => {
            Argument::Param { index, held: *to.elem, lent: true }
        }
        held => Argument::Param { index, held, lent: false },
    }
}

fn supplied(role: Role, input: &PatType, ty: &Type) -> Result<Argument> {
    let (reference, target) = match ty {
        Type::Reference(to) => (Some(to), unwrapped(&to.elem)),
        _ => (None, ty),
    };
    let at = &input.ty;
    for (name, argument) in [("Seed", Argument::Seed), ("Limits", Argument::Limits)] {
        match reference {
            _ if !is_named(target, name) => {}
            Some(_) => bail!(at, "take `{name}` by value"),
            None => return Ok(argument),
        }
    }
    let is_mutable = reference.is_some_and(|to| to.mutability.is_some());
    if is_named(target, "Bag") {
        if role != Role::Protocol {
            bail!(at, "only a protocol gets the bag; record there, or pass it to your methods");
        }
        if reference.is_none() || is_mutable {
            bail!(at, "the bag is shared; take it as `&Bag`");
        }
        return Ok(Argument::Bag);
    }
    if reference.is_none() || role != Role::Protocol {
        let Pat::Ident(name) = &*input.pat else {
            bail!(input.pat, "give this argument a plain name, and values in the attribute")
        };
        let or_borrow = match role {
            Role::Protocol => ", or take the challenger as `&mut T` and the dataset as `&T`",
            _ => "",
        };
        let name = &name.ident;
        bail!(name, "`{name}` has no values; add `{name} = [...]` to the attribute{or_borrow}");
    }
    if let Type::ImplTrait(generic) = target {
        bail!(generic.impl_token, "items are matched by type; write `dyn` in place of `impl`");
    }
    let target = target.clone();
    Ok(if is_mutable { Argument::Challenger(target) } else { Argument::Dataset(target) })
}

/// Whether `ty` is a path that ends in `name`.
pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name))
}

/// `ty` without parentheses, or the invisible ones that `macro_rules!` adds.
pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => unwrapped(&inner.elem),
        Type::Group(inner) => unwrapped(&inner.elem),
        _ => ty,
    }
}

/// `ty` as it can be named outside the function: its own lifetimes become `'static`.
pub fn without_lifetimes(ty: &Type, signature: &Signature) -> Type {
    struct MakeStatic<'a>(&'a Signature);

    impl VisitMut for MakeStatic<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            let mut declared = self.0.generics.lifetimes();
            if lifetime.ident == "_" || declared.any(|own| own.lifetime == *lifetime) {
                *lifetime = Lifetime::new("'static", lifetime.span());
            }
            visit_mut::visit_lifetime_mut(self, lifetime);
        }
    }

    let mut ty = unwrapped(ty).clone();
    MakeStatic(signature).visit_type_mut(&mut ty);
    ty
}
