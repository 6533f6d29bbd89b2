//! `--param` and `--repeats`, which change the cases that the suite has.

use std::{collections::HashSet, fmt, str::FromStr};

use anyhow::{Context, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::choices;
use crate::{
    Result,
    suite::{Choice, Item, Parameter},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overrides {
    /// For one parameter, the last one counts.
    pub params: Vec<ParamOverride>,
    pub repeats: Option<u32>,
}

/// `ITEM.PARAMETER=VALUE,...`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ParamOverride {
    item: String,
    key: String,
    values: String,
}

impl FromStr for ParamOverride {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('=')
            .and_then(|(target, values)| Some((target.rsplit_once('.')?, values)));
        let ((item, key), values) =
            parts.ok_or("write it as ITEM.PARAMETER=VALUES, as in `polyfit.degree=3,4`")?;
        Ok(Self { item: item.trim().into(), key: key.trim().into(), values: values.into() })
    }
}

impl fmt::Display for ParamOverride {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--param {}.{}={}", self.item, self.key, self.values)
    }
}

impl Overrides {
    pub(super) fn check_items(&self, items: &[&Item]) -> Result<()> {
        for param in &self.params {
            let names = items.iter().map(|item| item.name);
            ensure!(
                names.clone().any(|name| name == param.item),
                "{param}: no item is named `{}`. The items are: {}",
                param.item,
                choices(names)
            );
        }
        Ok(())
    }

    pub(super) fn apply(&self, item: &Item, axes: &mut [Vec<Parameter>]) -> Result<()> {
        let mut done = HashSet::new();
        let own = self.params.iter().rev().filter(|param| param.item == item.name);
        for param in own.filter(|param| done.insert(&param.key)) {
            let keys = choices(axes.iter().flatten().map(|parameter| parameter.key));
            let column = |axis: &[Parameter]| axis.iter().position(|it| it.key == param.key);
            let found = axes.iter_mut().find_map(|axis| Some((column(axis)?, axis)));
            let (column, axis) =
                found.with_context(|| format!("{param}: its parameters are: {keys}"))?;
            param.apply(axis, column).with_context(|| param.to_string())?;
        }
        Ok(())
    }
}

impl ParamOverride {
    fn apply(&self, axis: &mut [Parameter], column: usize) -> Result<()> {
        let Parameter { choices: declared, parse, .. } = &axis[column];
        let mut picked = vec![false; declared.len()];
        let mut new: Vec<Choice> = Vec::new();
        let is_one_value = declared.iter().any(|choice| choice.text == self.values);
        let texts = self.values.splitn(if is_one_value { 1 } else { usize::MAX }, ',');
        for text in texts.map(|text| if is_one_value { text } else { text.trim() }) {
            // `0.10` is the declared `0.1`, and a file goes by its name or its path.
            let parsed = parse.as_ref().map(|parse| parse(text));
            let canonical = parsed.iter().flatten().next().map_or(text, |choice| &choice.text);
            let is_named =
                |it: &Choice| it.text == canonical || it.param.value.as_str() == Some(text);
            if declared.iter().any(is_named) {
                picked
                    .iter_mut()
                    .zip(declared)
                    .for_each(|(pick, choice)| *pick |= is_named(choice));
                continue;
            }
            let refuse = |why: &str| {
                let known = choices(declared.iter().map(|choice| &choice.text));
                anyhow!("`{text}` is not a declared value, and {why}. The values are: {known}")
            };
            let choice = match parsed {
                _ if axis.len() > 1 => Err(refuse("a coupled parameter takes no new ones")),
                None => Err(refuse("new ones need a type that implements `FromStr`")),
                Some(parsed) => parsed.map_err(|why| refuse(&why)),
            }?;
            if new.iter().all(|earlier| earlier.text != choice.text) {
                new.push(choice);
            }
        }
        for parameter in axis.iter_mut() {
            let mut picked = picked.iter();
            parameter.choices.retain(|_| picked.next() == Some(&true));
        }
        axis[column].choices.append(&mut new);
        Ok(())
    }
}
