//! The runs that the rows come from.

use bytesize::ByteSize;
use maud::{Html, html};

use crate::{
    model::{Limits, Provenance, Snapshot},
    report::text::{excerpt, first_of},
    results::wording::count,
};

const MOST_RUNS: usize = 12;
const MOST_ITEMS: usize = 500;

pub(super) fn section(snapshot: &Snapshot) -> Html {
    let runs = &snapshot.runs;
    html! {
        section #provenance {
            h2 { "Provenance" }
            @for (index, run) in runs.iter().take(MOST_RUNS).enumerate() {
                details open[index == 0] {
                    summary {
                        "Run " code { (run.run) }
                        @if run.build.fingerprint != runs[0].build.fingerprint {
                            " " span.status.older { "older build" }
                        }
                    }
                    (facts(run))
                }
            }
            @if let Some(bound) = first_of(MOST_RUNS, runs.len(), "run") { p.aside { (bound) } }
        }
    }
}

pub(super) fn started(run: &Provenance) -> String {
    run.started.replace('T', " ").replace('Z', " UTC")
}

fn facts(run: &Provenance) -> Html {
    let Provenance { build, machine, git, .. } = run;
    let words = run.command_line.iter().map(String::as_str);
    let dirty = |dirty| if dirty { ", with uncommitted changes" } else { "" };
    let facts = [
        ("Started", started(run)),
        ("Suite", run.cargo_args.join(" ")),
        ("Arguments", shlex::try_join(words).unwrap_or_default()),
        ("Seed", run.seed.to_string()),
        ("Limits", limits(&run.limits)),
        ("Commit", git.iter().map(|git| [&git.commit, dirty(git.dirty)].concat()).collect()),
        ("Remote", git.iter().filter_map(|git| git.remote.clone()).collect()),
        ("Compiler", listed([Some(build.rustc.clone()), Some(build.target.clone())])),
        (
            "Build",
            listed([
                Some(format!("opt-level {}", build.opt_level)),
                build.debug_assertions.then(|| "debug assertions".to_owned()),
                Some(format!("binary {:.12}", build.fingerprint)),
            ]),
        ),
        ("Features", build.features.join(", ")),
        (
            "Machine",
            listed([
                machine.cpu.clone(),
                Some(count(machine.cores, "core")),
                machine.memory_bytes.map(|bytes| ByteSize(bytes).to_string()),
                Some(machine.os.clone()),
            ]),
        ),
    ];
    let settings =
        run.settings.iter().map(|(key, values)| format!("{key} = {}", values.join(", ")));
    html! {
        dl {
            @for (name, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
                dt { (name) } dd { (fact) }
            }
            @for (name, value) in &run.context { dt { (name) } dd { (excerpt(&value.to_string(), 2000)) } }
            (folded("Settings", settings))
            (folded("Input files", run.inputs.iter().map(|(path, hash)| format!("{hash:.12}  {path}"))))
            (folded("Dependencies", build.dependencies.iter().cloned()))
        }
    }
}

fn limits(limits: &Limits) -> String {
    listed([
        limits.time.map(|time| humantime::format_duration(time).to_string()),
        limits.cores.map(|cores| count(cores, "core")),
        limits.memory.map(|bytes| ByteSize(bytes).to_string()),
        limits.rows.map(|rows| count(rows, "row")),
    ])
}

fn listed(items: impl IntoIterator<Item = Option<String>>) -> String {
    items.into_iter().flatten().filter(|item| !item.is_empty()).collect::<Vec<_>>().join(", ")
}

fn folded(name: &str, items: impl ExactSizeIterator<Item = String>) -> Html {
    let total = items.len();
    let lines: Vec<_> = items.take(MOST_ITEMS).chain(first_of(MOST_ITEMS, total, "line")).collect();
    html! {
        @if total > 0 {
            dt { (name) }
            dd { details { summary { (total) } pre { (lines.join("\n")) } } }
        }
    }
}
