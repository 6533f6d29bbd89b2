//! What the suite was asked to do, from its flags, its variables and `bench.toml`.

mod saved;

use std::{env, path};

use anyhow::{Context, anyhow, bail};
use clap::{
    Arg, ArgAction, Args, Command, FromArgMatches, builder::BoolishValueParser, parser::ValueSource,
};

use super::{
    config::{Config, Layer, Section},
    libtest::Libtest,
};
use crate::{
    Error, Result,
    model::TableName,
    plan::{Overrides, Settings, Topic, flags},
    provenance::Suite,
};

const EPILOGUE: &str = "\
Each flag that is not libtest's also has a variable (--skip-tag is BENCH_SKIP_TAG) and a key in bench.toml
(skip-tag), for nextest and other runners that pass no flags. A flag beats a variable, which beats the file.
To switch off what the file switches on, write --FLAG=false.";

/// Settings that often pass credentials on.
const PRIVATE_KEYS: [&str; 2] = ["wrap", "slurm-option"];

/// Settings whose values are paths.
const PATHS: [&str; 3] = ["out", "junit", "history"];

pub(super) struct Invocation {
    pub libtest: Libtest,
    pub settings: Settings,
    /// The overrides that the files give, and which therefore belong to the suite.
    pub declared_overrides: Overrides,
    /// Every setting that was given, from any source.
    pub effective: Layer,
    /// Those that came from flags and variables.
    pub explicit: Layer,
    /// Those that came from flags.
    flags: Layer,
    constraint_rows: Option<usize>,
}

impl Invocation {
    /// Exits, as libtest does, after `--help` or a wrong flag.
    pub fn read(suite: &Suite) -> Result<Self> {
        let (mut libtest, flags) = read_flags(suite)?;
        libtest.anchor_paths()?;
        let mut parser = Parser::new();
        let mut explicit = if libtest.errand { Layer::new() } else { parser.variables()? };
        overlay(&mut explicit, &flags);
        for (key, paths) in explicit.iter_mut().filter(|(key, _)| PATHS.contains(&key.as_str())) {
            for text in paths {
                let absolute = path::absolute(&text).with_context(|| format!("--{key}"))?;
                *text = absolute.to_string_lossy().into_owned();
            }
        }

        let config = if libtest.errand {
            Config::default()
        } else {
            Config::load(&suite.root, &suite.name)?
        };
        for section in config.defaults.iter().chain(config.constraints.values().flatten()) {
            parser.check(section)?;
        }
        let mut effective = Layer::new();
        config.defaults.iter().for_each(|section| overlay(&mut effective, &section.settings));
        if libtest.bench {
            effective.remove("constraint");
        }
        let name = explicit
            .get("constraint")
            .or(effective.get("constraint"))
            .and_then(|names| names.last());
        let constraint = constraint(&config, name.map(String::as_str))?;
        overlay(&mut effective, &constraint);
        let declared = (!effective.is_empty()).then(|| parser.parse(&effective)).transpose()?;
        overlay(&mut effective, &explicit);
        // Commands are printed from these, and the shell that they are pasted in has the variables.
        explicit.retain(|key, _| flags.contains_key(key) || !PRIVATE_KEYS.contains(&key.as_str()));

        let settings = parser.parse(&effective)?;
        Ok(Self {
            libtest,
            settings,
            constraint_rows: declared
                .as_ref()
                .and_then(|it| it.rows)
                .filter(|_| constraint.contains_key("rows")),
            declared_overrides: declared.map(|it| it.overrides()).unwrap_or_default(),
            effective,
            explicit,
            flags,
        })
    }

    /// Adds to an error that starts with a flag where that setting is from, if it was not typed.
    pub fn trace(&self, error: Error, suite: &str) -> Error {
        let text = format!("{error:#}");
        let key = text.strip_prefix("--").and_then(|rest| rest.split([':', ' ']).next());
        match key.filter(|&key| self.effective.contains_key(key) && !self.flags.contains_key(key)) {
            Some(key) if self.explicit.contains_key(key) => anyhow!(
                "{text}\n{} sets this for every suite; name one with `cargo test --test SUITE`",
                variable(key)
            ),
            Some(_) => anyhow!(
                "{text}\nbench.toml sets this for `{suite}`; a setting for one suite alone goes \
                 under `[suites.NAME]` or `[suites.NAME.constraints.NAME]`"
            ),
            None => error,
        }
    }

    pub fn seed(&self) -> u64 {
        self.settings.seed.unwrap_or(0)
    }

    pub fn set_seed(&mut self, seed: u64) {
        self.settings.seed = Some(seed);
        for layer in [&mut self.explicit, &mut self.effective] {
            layer.insert("seed".to_owned(), vec![seed.to_string()]);
        }
    }

    /// Whatever makes rows unfit to stand beside those of a plain run gives them their own table.
    pub fn table(&self) -> TableName {
        let Settings { constraint, rows, .. } = &self.settings;
        let rows =
            rows.filter(|_| *rows != self.constraint_rows).map(|rows| format!("rows={rows}"));
        let seed = (self.seed() != 0).then(|| format!("seed={}", self.seed()));
        TableName(
            [constraint.clone(), rows, seed].into_iter().flatten().collect::<Vec<_>>().join("-"),
        )
    }

    /// The flags that make another command run a case as this one does.
    pub fn case_flags(&self) -> Vec<String> {
        flags(&self.explicit, |key| Topic::of(key).is_some())
    }

    /// This command's arguments, with the variables as flags, and without the settings in `except`.
    pub fn arguments(&self, except: &[&str]) -> Vec<String> {
        let mut arguments = self.libtest.selection_flags();
        arguments.extend(flags(&self.explicit, |key| !except.contains(&key)));
        arguments
    }
}

fn read_flags(suite: &Suite) -> Result<(Libtest, Layer)> {
    let command = with_settings(Command::new("suite"));
    let keys: Vec<_> = command.get_arguments().map(|arg| arg.get_id().clone()).collect();
    let matches = Libtest::augment_args(command)
        .about(format!(
            "The benchmark `{}`: each challenger on each dataset is a test.",
            suite.name
        ))
        .override_usage(suite.command(false, &[]) + "[OPTIONS] [FILTER]...")
        .after_help(EPILOGUE)
        .try_get_matches()
        .unwrap_or_else(|error| {
            error.print().ok();
            std::process::exit(if error.use_stderr() { super::FAILURE.into() } else { 0 })
        });
    let given = keys
        .iter()
        .filter(|key| matches.value_source(key.as_str()) == Some(ValueSource::CommandLine));
    let texts = |key: &str| {
        matches.get_raw(key).into_iter().flatten().map(|it| it.to_string_lossy().into_owned())
    };
    let flags =
        given.map(|key| (key.as_str().replace('_', "-"), texts(key.as_str()).collect())).collect();
    Ok((Libtest::from_arg_matches(&matches)?, flags))
}

/// Adds the settings. A switch also takes `=false`, and a repeated flag beats the earlier one.
fn with_settings(command: Command) -> Command {
    let switch = |arg: Arg| match arg.get_action() {
        ArgAction::SetTrue => (arg.num_args(0..=1).require_equals(true).value_name("BOOL"))
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true)
            .hide_default_value(true),
        _ => arg,
    };
    Settings::augment_args(command).args_override_self(true).mut_args(switch)
}

fn constraint(config: &Config, name: Option<&str>) -> Result<Layer> {
    let mut layer = Layer::new();
    let Some(name) = name.filter(|name| !["", "none"].contains(name)) else { return Ok(layer) };
    let sections = config.constraints.get(name).with_context(|| {
        let known: Vec<_> = config.constraints.keys().map(String::as_str).chain(["none"]).collect();
        format!(
            "bench.toml has no constraint `{name}` for this suite. The constraints are: {}",
            known.join(", ")
        )
    })?;
    sections.iter().for_each(|section| overlay(&mut layer, &section.settings));
    Ok(layer)
}

fn variable(key: &str) -> String {
    format!("BENCH_{}", key.to_uppercase().replace('-', "_"))
}

/// The upper layer's settings replace the lower's, but for `param`, where each names its own target.
fn overlay(lower: &mut Layer, upper: &Layer) {
    for (key, values) in upper {
        let slot = lower.entry(key.clone()).or_default();
        if key != "param" {
            slot.clear();
        }
        slot.extend_from_slice(values);
    }
}

/// Checks text from variables and files exactly as flags are checked.
struct Parser(Command);

impl Parser {
    fn new() -> Self {
        Self(with_settings(Command::new("settings").no_binary_name(true).disable_help_flag(true)))
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.get_arguments().filter_map(Arg::get_long)
    }

    fn parse(&mut self, layer: &Layer) -> Result<Settings> {
        let matches = self.0.try_get_matches_from_mut(flags(layer, |_| true)).map_err(|error| {
            let text = error.render().to_string();
            anyhow!("{}", text.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let mut settings = Settings::from_arg_matches(&matches)?;
        settings.constraint.take_if(|name| ["", "none"].contains(&name.as_str()));
        Ok(settings)
    }

    fn check(&mut self, Section { place, settings }: &Section) -> Result<()> {
        if let Some(key) = settings.keys().find(|&key| self.keys().all(|known| known != key)) {
            let known: Vec<_> = self.keys().collect();
            bail!("{place}: `{key}` is not a setting. The settings are: {}", known.join(", "));
        }
        self.parse(settings).map(drop).with_context(|| place.clone())
    }

    /// An empty variable counts as unset.
    fn variables(&mut self) -> Result<Layer> {
        let mut layer = Layer::new();
        for key in self.keys().map(str::to_owned).collect::<Vec<_>>() {
            let place = variable(&key);
            if let Some(value) = env::var_os(&place).filter(|value| !value.is_empty()) {
                let settings = Layer::from([(key, vec![value.to_string_lossy().into_owned()])]);
                let mut section = Section { place, settings };
                self.check(&section)?;
                layer.append(&mut section.settings);
            }
        }
        Ok(layer)
    }
}
