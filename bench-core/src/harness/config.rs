//! `bench.toml`: settings by their flags' names, and named sets of them.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use toml::{Table, Value};

use crate::{Result, model::TableName};

/// Settings as text, by the names of their flags.
pub(super) type Layer = BTreeMap<String, Vec<String>>;

/// One table of a file.
pub(super) struct Section {
    /// Where it is, for errors.
    pub place: String,
    pub settings: Layer,
}

/// What the files say. In each list, a later section beats an earlier one.
#[derive(Default)]
pub(super) struct Config {
    pub defaults: Vec<Section>,
    pub constraints: BTreeMap<String, Vec<Section>>,
}

impl Config {
    /// The user's file, then the package's.
    pub fn paths(root: &Path) -> Vec<PathBuf> {
        let user = dirs::config_dir().map(|dir| dir.join("bench-core"));
        user.into_iter().chain([root.to_owned()]).map(|dir| dir.join("bench.toml")).collect()
    }

    pub fn load(root: &Path, suite: &str) -> Result<Self> {
        let mut config = Self::default();
        for path in Self::paths(root) {
            let text = match fs::read_to_string(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                text => text.with_context(|| format!("cannot read {}", path.display()))?,
            };
            let place = path.display().to_string();
            let mut table: Table =
                text.parse().with_context(|| format!("{place} is not valid TOML"))?;
            let mut suites = named_tables(&mut table, "suites", &place)?;
            config.add(table, &place)?;
            if let Some(table) = suites.remove(suite) {
                config.add(table, &format!("{place}, [suites.{suite}]"))?;
            }
        }
        Ok(config)
    }

    fn add(&mut self, mut table: Table, place: &str) -> Result<()> {
        for (name, table) in named_tables(&mut table, "constraints", place)? {
            let place = format!("{place}, [constraints.{name}]");
            let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
            ensure!(
                name.chars().all(is_plain) && !["", "none", TableName::MAIN].contains(&&*name),
                "{place}: this name cannot be part of a table's name; use letters, digits, `-` and `_`, and not `none` or `main`"
            );
            let section = Section::new(table, place)?;
            ensure!(
                !section.settings.contains_key("constraint"),
                "{}: a constraint cannot name another",
                section.place
            );
            self.constraints.entry(name).or_default().push(section);
        }
        self.defaults.push(Section::new(table, place.to_owned())?);
        Ok(())
    }
}

/// Takes out the tables `[key.NAME]`.
fn named_tables(table: &mut Table, key: &str, place: &str) -> Result<BTreeMap<String, Table>> {
    let named = table.remove(key).map(Value::try_into).transpose();
    Ok(named
        .with_context(|| format!("{place}: write each of these as `[{key}.NAME]`"))?
        .unwrap_or_default())
}

impl Section {
    fn new(table: Table, place: String) -> Result<Self> {
        let mut settings = Layer::new();
        for (key, value) in table {
            flatten(&key.to_lowercase().replace('_', "-"), value, &mut settings)
                .with_context(|| place.clone())?;
        }
        Ok(Self { place, settings })
    }
}

/// `[slurm] partition` is `slurm-partition`, and `param.polyfit.degree = [3]` is `--param polyfit.degree=3`.
fn flatten(key: &str, value: Value, settings: &mut Layer) -> Result<()> {
    match (key, value) {
        ("param", Value::Table(items)) => {
            let params = settings.entry(key.to_owned()).or_default();
            for (item, value) in items {
                let targets = match value {
                    Value::Table(keys) => {
                        keys.into_iter().map(|(key, it)| (format!("{item}.{key}"), it)).collect()
                    }
                    values => vec![(item, values)],
                };
                for (target, values) in targets {
                    params.push(format!("{target}={}", texts(&target, values)?.join(",")));
                }
            }
        }
        ("constraint", Value::Table(_)) => {
            bail!("write a named set as `[constraints.NAME]`, with an s")
        }
        (_, Value::Table(table)) => {
            for (inner, value) in table {
                flatten(
                    &format!("{key}-{}", inner.to_lowercase().replace('_', "-")),
                    value,
                    settings,
                )?;
            }
        }
        (_, value) => {
            let earlier = settings.insert(key.to_owned(), texts(key, value)?);
            ensure!(earlier.is_none(), "`{key}` is set twice, in two spellings; remove one");
        }
    }
    Ok(())
}

fn texts(key: &str, value: Value) -> Result<Vec<String>> {
    let text = |value| match value {
        Value::String(text) => Ok(text),
        Value::Integer(n) => Ok(n.to_string()),
        Value::Float(x) => Ok(x.to_string()),
        Value::Boolean(flag) => Ok(flag.to_string()),
        Value::Datetime(date) => Ok(date.to_string()),
        Value::Array(_) | Value::Table(_) => {
            bail!("`{key}` takes a value or a flat list of values")
        }
    };
    match value {
        Value::Array(values) => values.into_iter().map(text).collect(),
        value => Ok(vec![text(value)?]),
    }
}
