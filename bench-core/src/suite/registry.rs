//! The descriptions that the attributes register, and what they are called with.

use std::{any::Any, error::Error as StdError, fmt, time::Duration};

use anyhow::anyhow;

use super::{Bag, TypeKey, Values, View};
use crate::{
    Error, Result,
    model::{CaseId, Direction, Limits, Metric, Protocol, Role, Seed, Tolerance, Value},
    results::Results,
};

/// Where an annotated function is.
pub struct Origin {
    pub module: &'static str,
    pub function: &'static str,
    pub file: &'static str,
    pub line: u32,
}

impl Origin {
    /// The function's path below its crate, which is what IDEs filter by.
    pub(crate) fn rust_path(&self) -> String {
        match self.module.replace("r#", "").split_once("::") {
            Some((_, module)) => format!("{module}::{}", self.function),
            None => self.function.to_owned(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A protocol, challenger or dataset.
pub struct Item {
    pub name: &'static str,
    pub origin: Origin,
    pub tags: &'static [&'static str],
    /// The reason, which may be empty.
    pub ignore: Option<&'static str>,
    pub timeout: Option<Duration>,
    pub version: Option<fn() -> Result<String>>,
    pub sources: &'static [&'static str],
    pub averaged: &'static [&'static str],
    pub timeline: Option<&'static str>,
    /// Evaluates the parameters. Those in one inner list are coupled.
    pub axes: fn() -> Result<Vec<Vec<super::Parameter>>>,
    pub only: Option<fn(&Values) -> bool>,
    pub kind: Kind,
}

pub enum Kind {
    Protocol(Evaluation),
    Challenger(Maker),
    Dataset(Maker),
}

impl Item {
    pub(crate) fn role(&self) -> Role {
        match self.kind {
            Kind::Protocol(_) => Role::Protocol,
            Kind::Challenger(_) => Role::Challenger,
            Kind::Dataset(_) => Role::Dataset,
        }
    }

    pub(crate) fn maker(&self) -> Option<&Maker> {
        match &self.kind {
            Kind::Protocol(_) => None,
            Kind::Challenger(maker) | Kind::Dataset(maker) => Some(maker),
        }
    }

    pub(crate) fn evaluation(&self) -> Option<&Evaluation> {
        if let Kind::Protocol(evaluation) = &self.kind { Some(evaluation) } else { None }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}` ({})", self.role(), self.name.escape_debug(), self.origin)
    }
}

/// Builds a challenger or a dataset.
pub struct Maker {
    pub views: fn() -> Vec<View>,
    pub build: fn(&Arguments) -> Result<Box<dyn Any>>,
}

impl Maker {
    /// How to lend what this builds as `wanted`, if that can be done.
    pub(crate) fn view_as(&self, wanted: TypeKey) -> Option<View> {
        (self.views)().into_iter().find(|view| view.target == wanted)
    }
}

/// A declared metric: its name, direction, `ties(...)` and `tolerance(...)`.
type Declared = (&'static str, Direction, Option<f64>, Option<Tolerance>);

/// What is particular to a protocol.
pub struct Evaluation {
    pub challenger: Option<fn() -> TypeKey>,
    pub dataset: Option<fn() -> TypeKey>,
    pub challenger_tags: &'static [&'static str],
    pub dataset_tags: &'static [&'static str],
    pub repeats: u32,
    pub exclusive: bool,
    pub metrics: fn() -> Vec<Declared>,
    pub tradeoffs: &'static [(&'static str, &'static str)],
    pub watched: &'static [&'static str],
    pub run: fn(&Arguments, &mut Subjects) -> Result<()>,
}

impl Evaluation {
    /// The type that it takes in `role`, and the tags that it narrows those items to.
    pub(crate) fn wants(&self, role: Role) -> Option<(TypeKey, &'static [&'static str])> {
        match role {
            Role::Protocol => None,
            Role::Challenger => Some((self.challenger?(), self.challenger_tags)),
            Role::Dataset => Some((self.dataset?(), self.dataset_tags)),
        }
    }

    /// Whether it ranks by CPU time or memory, which short cases otherwise go without.
    pub(crate) fn declares_usage(&self) -> bool {
        (self.metrics)().iter().any(|(name, ..)| matches!(*name, "cpu_ms" | "peak_memory_bytes"))
    }

    pub(crate) fn declarations(&self, name: &str) -> Protocol {
        let metric = |(name, direction, ties, tolerance): Declared| Metric {
            name: name.into(),
            direction,
            ties,
            tolerance,
        };
        Protocol {
            name: name.into(),
            metrics: (self.metrics)().into_iter().map(metric).collect(),
            tradeoffs: self.tradeoffs.iter().map(|&(a, b)| (a.into(), b.into())).collect(),
            watched: self.watched.iter().map(|&name| name.into()).collect(),
            exclusive: self.exclusive,
        }
    }
}

/// A `#[synthesis]` function.
pub struct Synthesis {
    pub origin: Origin,
    pub run: fn(&Results) -> Result<()>,
}

/// A `#[context]` function.
pub struct Context {
    pub origin: Origin,
    pub value: fn() -> Result<Value>,
}

inventory::collect!(Item);
inventory::collect!(Synthesis);
inventory::collect!(Context);

/// The arguments that any item can take.
pub struct Arguments<'a> {
    pub(crate) values: &'a Values,
    pub(crate) role: Role,
    pub(crate) case: &'a CaseId,
    pub(crate) base_seed: u64,
    pub(crate) limits: Limits,
}

impl Arguments<'_> {
    pub fn param<T: Clone + 'static>(&self, index: usize) -> T {
        self.values.get(index)
    }

    pub fn seed(&self) -> Seed {
        Seed::derive(self.base_seed, self.role, self.case)
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }
}

/// The arguments that only a protocol takes.
pub struct Subjects<'a> {
    pub(crate) challenger: Option<(&'a mut dyn Any, &'a View)>,
    pub(crate) dataset: Option<(&'a dyn Any, &'a View)>,
    pub(crate) bag: &'a Bag,
}

impl<'a> Subjects<'a> {
    pub fn challenger<T: ?Sized + 'static>(&mut self) -> &'a mut T {
        let (held, view) = self.challenger.take().expect("the plan gave this case a challenger");
        view.lend_exclusive(held)
    }

    pub fn dataset<T: ?Sized + 'static>(&self) -> &'a T {
        let (held, view) = self.dataset.expect("the plan gave this case a dataset");
        view.lend_shared(held)
    }

    pub fn bag(&self) -> &'a Bag {
        self.bag
    }
}

pub fn hold<T: 'static>(value: T) -> Result<Box<dyn Any>> {
    Ok(Box::new(value))
}

/// Converts any error that can be shown, keeping its causes where it has them.
pub fn succeeded<T, E: fmt::Display + 'static>(result: Result<T, E>) -> Result<T> {
    result.map_err(|error| {
        let message = error.to_string();
        let error: Box<dyn Any> = Box::new(error);
        (error.downcast::<Error>().map(|error| *error))
            .or_else(|error| error.downcast::<crate::Skip>().map(|skip| Error::new(*skip)))
            .or_else(|error| error.downcast().map(|boxed| Error::from_boxed(*boxed)))
            .or_else(|error| error.downcast::<Box<dyn StdError>>().map(|boxed| flatten(&**boxed)))
            .unwrap_or_else(|_| anyhow!(message))
    })
}

fn flatten(error: &(dyn StdError + 'static)) -> Error {
    let causes = || std::iter::successors(Some(error), |&error| error.source());
    match causes().find_map(|cause| cause.downcast_ref::<crate::Skip>()) {
        Some(skip) => skip.clone().into(),
        None => anyhow!(causes().map(ToString::to_string).collect::<Vec<_>>().join(": ")),
    }
}

/// What a protocol or a synthesis may return.
#[diagnostic::on_unimplemented(
    message = "this function must return `()` or `Result<()>`, not `{Self}`",
    label = "put values in the bag, with `bag.record(name, value)`"
)]
pub trait Completion {
    fn into_result(self) -> Result<()>;
}

impl Completion for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl<E: fmt::Display + 'static> Completion for Result<(), E> {
    fn into_result(self) -> Result<()> {
        succeeded(self)
    }
}

pub fn finished(returned: impl Completion) -> Result<()> {
    returned.into_result()
}
