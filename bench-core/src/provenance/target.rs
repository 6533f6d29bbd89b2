//! Which cargo target is running, and where its package is.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{model::BASELINES_FOLDER, os};

/// What `main!()` saw when the suite was compiled.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Target {
    pub package: &'static str,
    pub crate_name: &'static str,
    pub manifest_dir: &'static str,
    pub opt_level: &'static str,
    pub debug_assertions: bool,
    pub features: &'static [&'static str],
}

/// The running suite.
#[derive(Clone)]
pub(crate) struct Suite {
    pub target: Target,
    /// The target's name as the manifest spells it.
    pub name: String,
    /// The folder of the package's manifest.
    pub root: PathBuf,
    /// `--test` or `--bench`.
    kind: &'static str,
    has_default_features: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    test: Vec<Entry>,
    bench: Vec<Entry>,
    features: BTreeMap<String, Vec<String>>,
}

impl Manifest {
    fn of(root: &Path) -> Self {
        let text = fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
        toml::from_str(&text).unwrap_or_default()
    }

    fn targets(self) -> impl Iterator<Item = (String, &'static str)> {
        let tests = self.test.into_iter().map(|entry| (entry.name, "--test"));
        tests.chain(self.bench.into_iter().map(|entry| (entry.name, "--bench")))
    }
}

#[derive(Deserialize)]
struct Entry {
    name: String,
}

impl Suite {
    pub fn locate(target: Target) -> Self {
        // Cargo and nextest say where the package is now, which need not be where it was built.
        let is_ours = env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == target.package);
        let root = env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_ours);
        let root = root.map_or_else(|| target.manifest_dir.into(), PathBuf::from);

        let manifest = Manifest::of(&root);
        let has_default_features = manifest.features.contains_key("default");
        let (name, kind) = (manifest.targets())
            .find(|(name, _)| name.replace('-', "_") == target.crate_name)
            .unwrap_or_else(|| (target.crate_name.to_owned(), "--test"));
        Self { target, name, root, kind, has_default_features }
    }

    /// The name and kind of each target that may be a suite of the package at `root`.
    pub fn declared_in(root: &Path) -> impl Iterator<Item = (String, &'static str)> + use<> {
        Manifest::of(root).targets()
    }

    /// The folder of what the user commits for it: accepted values and watched history.
    pub fn baselines(&self) -> PathBuf {
        self.root.join(BASELINES_FOLDER).join(&self.name)
    }

    /// The arguments that make cargo pick this suite, with its features.
    pub fn cargo_args(&self) -> Vec<String> {
        let mut args =
            ["-p", self.target.package, self.kind, &self.name].map(String::from).to_vec();
        let mut features = self.target.features.to_vec();
        if self.has_default_features && !features.contains(&"default") {
            args.push("--no-default-features".to_owned());
        }
        features.retain(|&feature| feature != "default");
        if !features.is_empty() {
            args.extend(["--features".to_owned(), features.join(",")]);
        }
        args
    }

    /// A command that can be pasted: it builds this suite as it is built now, and passes it `args`.
    pub fn command(&self, benching: bool, args: &[String]) -> String {
        let is_release = self.target.opt_level != "0" && !self.target.debug_assertions;
        let verb = match (benching, is_release) {
            (true, _) => "bench",
            (false, true) => "test --release",
            (false, false) => "test",
        };
        let quoted =
            |words: &[String]| words.iter().map(|word| os::quote(word)).collect::<Vec<_>>();
        let (cargo_args, args) = (quoted(&self.cargo_args()).join(" "), quoted(args).join(" "));
        format!("cargo {verb} {cargo_args} -- {args}")
    }
}
