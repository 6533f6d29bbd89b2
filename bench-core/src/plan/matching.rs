//! Which challengers and datasets each protocol takes.

use anyhow::{bail, ensure};

use super::choices;
use crate::{
    Result,
    model::Role,
    suite::{Evaluation, Item, TypeKey},
};

/// A protocol and what it takes, as indices of items. `None` is a role that it does without.
pub(super) struct Match {
    pub protocol: usize,
    pub evaluation: &'static Evaluation,
    pub challengers: Option<Vec<usize>>,
    pub datasets: Option<Vec<usize>>,
}

/// Reports every protocol that matches nothing and every item that no protocol takes.
pub(super) fn pair_up(items: &[&'static Item]) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    let mut problems = Vec::new();
    let mut is_taken = vec![false; items.len()];
    for (protocol, item) in items.iter().enumerate() {
        let Some(evaluation) = item.evaluation() else { continue };
        is_taken[protocol] = true;
        let [challengers, datasets] = [Role::Challenger, Role::Dataset].map(|role| {
            let (wanted, tags) = evaluation.wants(role)?;
            let fits = |other: &Item| {
                other.role() == role && offers(other, wanted) && has_any(other, tags)
            };
            let taken: Vec<_> = (0..items.len()).filter(|&at| fits(items[at])).collect();
            taken.iter().for_each(|&at| is_taken[at] = true);
            if taken.is_empty() {
                problems.push(unmatched(item, role, wanted, tags, items));
            }
            Some(taken)
        });
        matches.push(Match { protocol, evaluation, challengers, datasets });
    }
    ensure!(!matches.is_empty(), "the suite has no `#[protocol]`; add one. {LINKING_HINT}");
    let spare = items.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken);
    problems.extend(spare.map(|(item, _)| untaken(item, items)));
    if !problems.is_empty() {
        bail!("{}", problems.join("\n\n"));
    }
    Ok(matches)
}

const LINKING_HINT: &str = "Items in a module need its `mod` line, and items in a library that the \
                            suite does not otherwise name need `use the_library as _;`.";

fn offers(item: &Item, wanted: TypeKey) -> bool {
    item.maker().is_some_and(|maker| maker.view_as(wanted).is_some())
}

fn has_any(item: &Item, tags: &[&str]) -> bool {
    tags.is_empty() || tags.iter().any(|tag| item.tags.contains(tag))
}

/// The plainest type that an item offers: `dyn Trait` rather than its box.
fn product(item: &Item) -> &'static str {
    let views = item.maker().map(|maker| (maker.views)()).unwrap_or_default();
    let object = views.iter().find(|view| view.target.name.starts_with("dyn "));
    object.or(views.first()).map_or("", |view| view.target.name)
}

fn borrowed(role: Role, ty: &str) -> String {
    format!("`&{}{ty}`", if role == Role::Challenger { "mut " } else { "" })
}

fn unmatched(
    protocol: &Item,
    role: Role,
    wanted: TypeKey,
    tags: &[&str],
    items: &[&Item],
) -> String {
    let takes = format!("{protocol} takes its {role} as {}", borrowed(role, wanted.name));
    let peers = items.iter().filter(|item| item.role() == role);
    if peers.clone().any(|item| offers(item, wanted)) {
        let tags = choices(tags);
        return format!(
            "{takes}, but none of that type has a tag that it asks for ({tags}). Add `tags(...)` to one."
        );
    }
    let other_role = if role == Role::Dataset { Role::Challenger } else { Role::Dataset };
    if let Some(other) = items.iter().find(|item| item.role() == other_role && offers(item, wanted))
    {
        let as_other = borrowed(other_role, wanted.name);
        return format!("{takes}, but that is the type of {other}. Take it as {as_other}.");
    }
    let offered: String =
        peers.map(|item| format!("\n  {item} returns `{}`", product(item))).collect();
    let mend = match wanted.name.strip_prefix("dyn ") {
        Some(bounds) => format!("impl {bounds}"),
        None => wanted.name.to_owned(),
    };
    format!(
        "{takes}, but no {role} returns that.{offered}\nMake a `#[{role}]` return `{mend}`. {LINKING_HINT}"
    )
}

fn untaken(item: &Item, items: &[&Item]) -> String {
    let role = item.role();
    let takers = items.iter().filter_map(|protocol| {
        let (wanted, tags) = protocol.evaluation()?.wants(role)?;
        let tagged = if tags.is_empty() {
            String::new()
        } else {
            format!(" with a tag of: {}", choices(tags))
        };
        Some(format!("\n  {protocol} takes {}{tagged}", borrowed(role, wanted.name)))
    });
    format!(
        "{item} returns `{}`, but no protocol takes it.{}\nGive it the type and tag that a protocol \
         takes (`impl Trait` for `dyn Trait`), or add a protocol that takes {}.",
        product(item),
        takers.collect::<String>(),
        borrowed(role, product(item)),
    )
}
