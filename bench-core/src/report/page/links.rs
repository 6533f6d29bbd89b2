//! The files that belong to a row, by their paths below the results folder.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::Path,
    ptr,
};

use crate::model::{Attachment, Row, Sheet, Snapshot};

pub(super) struct Links {
    /// The file names in each run's `profiles` folder, for the runs that have any.
    profiles: HashMap<String, HashSet<String>>,
}

impl Links {
    pub fn list(snapshot: &Snapshot, runs: &Path) -> Self {
        let profiles = snapshot.runs.iter().filter_map(|run| {
            let entries = fs::read_dir(runs.join(&run.run).join("profiles")).ok()?;
            let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
            Some((run.run.clone(), names.collect()))
        });
        Self { profiles: profiles.collect() }
    }

    /// The text and the address of each link of one line of the table.
    pub fn of<'a>(&self, row: &'a Row, sheet: &'a Sheet) -> Vec<(&'a str, String)> {
        let (run, base) = (&row.run.run, &row.outcome.base);
        let mut links = Vec::new();
        if let Some(log) = row.log_path() {
            links.push(("log", log));
        }
        if let Some(profiles) = self.profiles.get(run)
            && let Some(name) = profiles.get(&(row.case.file_stem() + ".svg"))
        {
            links.push(("flamegraph", format!("runs/{run}/profiles/{name}")));
        }
        let own = if ptr::eq(sheet, base) { &[] } else { &sheet.attachments[..] };
        for attachments in [&base.attachments[..], own] {
            for attachment in attachments {
                if let Attachment::File(path) = attachment {
                    let name = path.rsplit('/').next().unwrap_or(path);
                    links.push((name, url(&format!("runs/{run}/{path}"))));
                }
            }
        }
        links
    }
}

/// The URL of a file or folder that lies beside the page.
pub(super) fn beside(path: &Path) -> String {
    url(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// A relative path, with `/` between its parts, as a URL.
pub(super) fn url(path: &str) -> String {
    let spell = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'/' | b'.' | b'-' | b'_' | b'=' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(spell).collect()
}
