//! Real suites, driven as a user drives them.

mod cluster;
mod examples;
mod failures;
mod gates;
mod ide;
mod interruption;
mod limits;
mod macros;
mod names;
mod nextest;
mod polyfit;
mod profile;
mod programs;
mod recording;
mod report;
mod results_cli;
mod reuse;
mod revisions;
mod settings;
mod stored;
