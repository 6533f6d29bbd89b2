//! `init`: add a working suite to a package.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};

use super::{
    cargo::{Package, Workspace},
    print, tell,
};
use crate::{Result, os::replace_file, store::NEXTEST_CONFIGURATION as NEXTEST};

const STARTER: &str = include_str!("starter.rs");
const CRATE: &str = env!("CARGO_PKG_NAME");

#[derive(clap::Args)]
pub(super) struct Args {
    /// The suite's name, which is that of its test target
    #[arg(default_value = "benchmark")]
    name: String,
    /// The package to add it to [default: the one here]
    #[arg(long, short)]
    package: Option<String>,
    /// Depend on bench-core in this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Depend on bench-core in this folder [default: the one that this command was built from]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let (name, workspace) = (&args.name, Workspace::current()?);
    let package = match &args.package {
        Some(wanted) => workspace.packages.iter().find(|package| package.name == *wanted),
        None => workspace.package_here(),
    };
    let package = package.with_context(|| {
        let names: Vec<_> = workspace.packages.iter().map(|package| &*package.name).collect();
        format!("pick one of the workspace's packages with --package: {}", names.join(", "))
    })?;
    let starter = package.root().join("tests").join(format!("{name}.rs"));
    check_room(package, name, &starter)?;

    let mut manifest = read(&package.manifest_path)?;
    let line_end = if manifest.contains("\r\n") { "\r\n" } else { "\n" };
    let is_ours =
        |d: &super::cargo::Dependency| d.name == CRATE && d.kind.as_deref() != Some("build");
    if !package.dependencies.iter().any(is_ours) {
        add_dependency(&mut manifest, &dependency_source(&args, &workspace)?, line_end);
    }
    let target = format!("[[test]]\nname = \"{name}\"\nharness = false\nbench = true\n");
    append(&mut manifest, &target, line_end);
    manifest.parse::<toml::Table>().with_context(|| {
        format!(
            "cannot extend {}; add bench-core and this by hand:\n{target}",
            package.manifest_path.display()
        )
    })?;

    create(&starter, STARTER)?;
    replace_file(&package.manifest_path, manifest.as_bytes())?;
    print(format!("extended {}", package.manifest_path.display()))?;
    let nextest = workspace.root.join(".config").join("nextest.toml");
    if !nextest.try_exists()? {
        create(&nextest, NEXTEST)?;
    } else if !read(&nextest)?.contains("synthesis") {
        tell(
            "note",
            &format!(
                "{} is left as it is; give it these settings:\n\n{NEXTEST}",
                nextest.display()
            ),
        );
    }
    print(format!("\nRun the suite with:\n    cargo test -p {} --test {name}", package.name))?;
    Ok(ExitCode::SUCCESS)
}

/// Refuses what would overwrite something, or would not compile.
fn check_room(package: &Package, name: &str, starter: &Path) -> Result<()> {
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')),
        "a suite's name starts with a letter, and has only letters, digits, `_` and `-`"
    );
    ensure!(package.edition != "2015", "`{}` needs edition 2018 or later", package.name);
    let mut tests = package.targets.iter().filter(|target| target.kind == ["test"]);
    ensure!(
        !tests.any(|test| test.name == name) && starter.symlink_metadata().is_err(),
        "`{}` already has a test `{name}`, so nothing was changed: give the suite another name, as \
         in `cargo bench-results init {name}2`",
        package.name
    );
    Ok(())
}

/// The key and value that say where bench-core comes from.
fn dependency_source(args: &Args, workspace: &Workspace) -> Result<String> {
    // A JSON string is a TOML string too.
    let entry = |key, value: &str| Ok(format!("{key} = {}", serde_json::to_string(value)?));
    if let Some(url) = &args.git {
        return entry("git", url);
    }
    let root: toml::Table = read(&workspace.root.join("Cargo.toml"))?.parse()?;
    let shared = root.get("workspace").and_then(|table| table.get("dependencies")?.get(CRATE));
    if shared.is_some() && args.path.is_none() {
        return Ok("workspace = true".into());
    }
    let dir = args.path.as_deref().unwrap_or(env!("CARGO_MANIFEST_DIR").as_ref());
    let dir =
        [dir.join(CRATE), dir.to_owned()].into_iter().find(|dir| dir.join("Cargo.toml").exists());
    let dir =
        dir.context("cannot find bench-core's source: say where it is with --git or --path")?;
    let dir = std::path::absolute(dir)?;
    if args.path.is_none() {
        let advice = "before you share the package, point it at a git repository instead";
        tell("note", &format!("bench-core is taken from {}; {advice}", dir.display()));
    }
    entry("path", dir.to_str().context("a manifest cannot hold a path that is not Unicode")?)
}

fn add_dependency(manifest: &mut String, source: &str, line_end: &str) {
    const HEADER: &str = "[dev-dependencies]";
    let line = format!("{CRATE} = {{ {source} }}");
    let header = manifest.lines().find(|line| line.trim_start().starts_with(HEADER));
    match header.map(|header| header.as_ptr().addr() - manifest.as_ptr().addr() + header.len()) {
        Some(end) => manifest.insert_str(end, &format!("{line_end}{line}")),
        None => append(manifest, &format!("{HEADER}\n{line}\n"), line_end),
    }
}

/// Adds a section, after an empty line.
fn append(manifest: &mut String, section: &str, line_end: &str) {
    while !manifest.ends_with(&line_end.repeat(2)) {
        manifest.push_str(line_end);
    }
    manifest.push_str(&section.replace('\n', line_end));
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn create(path: &Path, content: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| File::create_new(path)?.write_all(content.as_bytes()));
    written.with_context(|| format!("cannot create {}", path.display()))?;
    print(format!("created {}", path.display()))
}
