//! Plain types that every other module shares.

mod catalog;
pub(crate) mod columns;
mod compact;
mod history;
mod identity;
pub(crate) mod inputs;
mod limits;
mod outcome;
mod protocol;
mod provenance;
mod seed;
mod skip;
mod snapshot;
mod value;

pub use inputs::track_input;
pub use limits::Limits;
pub use outcome::Status;
pub use protocol::{Direction, Role, Tolerance};
pub use seed::Seed;
pub use skip::Skip;
pub use value::Value;

pub(crate) use catalog::{CaseKey, Catalog, CatalogIndex, Grid, Positions};
pub(crate) use compact::Compactor;
pub(crate) use history::{History, HistoryPoint};
pub(crate) use identity::{CaseId, Param, Part, escape_controls, file_stem};
pub(crate) use inputs::Input;
pub(crate) use outcome::{
    Attachment, Cell, CellKind, Outcome, Series, SeriesStyle, Sheet, Usage, millis,
};
pub(crate) use protocol::{Metric, Protocol};
pub(crate) use provenance::{Build, Git, Machine, Provenance};
pub(crate) use seed::stable_hash;
pub(crate) use snapshot::{Row, Snapshot, TableName};
pub(crate) use value::within_noise;

/// The folder, beside a package's manifest, that holds a results folder for each suite.
pub(crate) const RESULTS_FOLDER: &str = "bench-results";

/// The folder, beside a package's manifest, that holds the gates' files for each suite.
pub(crate) const BASELINES_FOLDER: &str = "baselines";
