//! An item's parameters, multiplied out.

use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::Arc,
};

use anyhow::{Context, anyhow, ensure};

use super::Overrides;
use crate::{
    Result,
    model::{Part, escape_controls},
    suite::{Choice, Item, Parameter, Values},
};

const MAX_COMBINATIONS: usize = 5_000_000;
const MAX_LABEL_BYTES: usize = 10_000;

/// An item with a value for each of its parameters.
pub(crate) struct Variant {
    pub item: &'static Item,
    pub part: Arc<Part>,
    pub values: Values,
    /// Its place among the variants of its role.
    pub ordinal: usize,
}

pub(super) fn expand(
    item: &'static Item,
    overrides: &Overrides,
    with_version: bool,
) -> Result<Vec<Variant>> {
    let combinations =
        quietly(|| combinations(item, overrides)).with_context(|| item.to_string())?;
    // A version often comes from another program. If that is missing, its cases will say so.
    let version = item.version.filter(|_| with_version).and_then(|version| quietly(version).ok());
    let version: Option<Arc<str>> = version.map(Arc::from);
    let timeline = item.timeline.map(Arc::from);
    let name: Arc<str> = escape_controls(item.name).into();
    let variant = |values: Values| {
        let params = values.0.iter().map(|choice| choice.param.clone()).collect();
        let part = Part {
            version: version.clone(),
            timeline: timeline.clone(),
            ..Part::new(name.clone(), params)
        };
        ensure!(
            part.label.len() <= MAX_LABEL_BYTES,
            "{item} gives a name of over {MAX_LABEL_BYTES} bytes; shorten the text of its values"
        );
        Ok(Variant { item, part: Arc::new(part), values, ordinal: 0 })
    };
    combinations.into_iter().map(variant).collect()
}

fn combinations(item: &Item, overrides: &Overrides) -> Result<Vec<Values>> {
    let mut axes = (item.axes)()?;
    overrides.apply(item, &mut axes)?;
    let count = axes.iter().map(|axis| axis[0].choices.len()).fold(1, usize::saturating_mul);
    ensure!(
        count <= MAX_COMBINATIONS,
        "its parameters have over {MAX_COMBINATIONS} combinations; give them fewer values"
    );

    let axes: Vec<Vec<Vec<Rc<Choice>>>> = (axes.into_iter())
        .map(|axis| axis.into_iter().map(|parameter| share(item, parameter)).collect())
        .collect();
    let combination = |index: usize| {
        let (mut values, mut stride) = (Vec::new(), count);
        for coupled in &axes {
            stride /= coupled[0].len();
            values.extend(
                coupled.iter().map(|choices| choices[index / stride % choices.len()].clone()),
            );
        }
        Values(values)
    };
    Ok((0..count)
        .map(combination)
        .filter(|values| item.only.is_none_or(|only| only(values)))
        .collect())
}

fn share(item: &Item, Parameter { key, choices, .. }: Parameter) -> Vec<Rc<Choice>> {
    let averaged = item.averaged.contains(&key);
    let mark = |mut choice: Choice| {
        choice.param.averaged = averaged;
        Rc::new(choice)
    };
    choices.into_iter().map(mark).collect()
}

/// Runs the user's code, and turns its panic into an error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    fn message(payload: &(dyn Any + Send)) -> &str {
        let owned = || payload.downcast_ref::<String>().map(String::as_str);
        payload.downcast_ref().copied().or_else(owned).unwrap_or("a panic without a message")
    }
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(anyhow!("{}", message(&*payload))))
}

/// As [`catch_panic`], without the panic being printed too.
fn quietly<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = catch_panic(work);
    panic::set_hook(hook);
    result
}
