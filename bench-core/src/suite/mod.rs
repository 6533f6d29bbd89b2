//! What annotated functions touch: the registry, parameters and the bag.

mod bag;
mod files;
mod measure;
#[doc(hidden)]
mod parameter;
pub mod program;
mod recording;
#[doc(hidden)]
mod registry;
#[doc(hidden)]
mod view;

pub use bag::{Bag, Floats, Recordable};
pub use files::{DataFile, files, try_files};
pub use measure::{Measurement, Rate};
pub use parameter::{Parameter, Values, values};
pub use registry::{
    Arguments, Context, Evaluation, Item, Kind, Maker, Origin, Subjects, Synthesis, finished, hold,
    succeeded,
};
pub use view::{Probe, TypeKey, View};

pub(crate) use files::set_package_root;
pub(crate) use parameter::Choice;
pub(crate) use recording::Entry;

/// The traits through which generated code asks a [`Probe`] what a type can do.
pub mod probes {
    pub use super::{
        parameter::{NoParser, OptionParser, PlainParser, StrParser},
        view::{InnerExclusive, InnerShared, NoInnerExclusive, NoInnerShared},
    };
}
