//! Running one case after another in this process: the dataset, the challenger, the protocol.

use std::{any::Any, cell::Cell, collections::HashMap, panic, path::Path, process, sync::Arc};

use anyhow::Context;

use super::{
    log::{Capture, log_path},
    meter::Meter,
    profile::{challenger_starts_here, protocol_starts_here},
    wire::{Ending, Event, Request, Setup},
};
use crate::{
    Error, Result, Skip,
    model::{CaseId, Input, Limits, Role, Status, inputs, millis},
    os,
    plan::{self, Roster, Variant},
    suite::{Arguments, Bag, Entry, Evaluation, Item, Origin, Subjects, View, program},
};

/// A longer message is cut in the table, and kept whole in the log.
const MAX_MESSAGE_BYTES: usize = 4000;

pub(super) type Emit = Arc<dyn Fn(Event) + Send + Sync>;

/// The items of one case.
pub(super) struct Cast<'a> {
    pub id: CaseId,
    protocol: &'a Variant,
    evaluation: &'static Evaluation,
    challenger: Option<&'a Variant>,
    dataset: Option<&'a Variant>,
    limits: Limits,
}

impl Cast<'_> {
    /// Where its protocol and its challenger are.
    pub fn origins(&self) -> (&'static Origin, Option<&'static Origin>) {
        (&self.protocol.item.origin, self.challenger.map(|challenger| &challenger.item.origin))
    }
}

/// A dataset, or why there is none: a failure is kept too, so that it is not loaded again.
struct Loaded {
    label: Arc<str>,
    value: Result<Box<dyn Any>, (Status, String)>,
    inputs: Vec<Input>,
}

pub(super) struct Runner<'a> {
    roster: &'a Roster,
    setup: &'a Setup,
    run_dir: Arc<Path>,
    emit: Emit,
    record: Arc<dyn Fn(Entry) + Send + Sync>,
    capture: Capture,
    meter: Meter,
    inputs: inputs::Hasher,
    loaded: Option<Loaded>,
    /// By the addresses of a protocol and of an item that it takes.
    views: HashMap<(*const Item, *const Item), View>,
    /// Under a memory limit: what earlier cases have left allocated.
    leaked: u64,
}

impl<'a> Runner<'a> {
    pub fn new(roster: &'a Roster, setup: &'a Setup, capture: Capture, emit: Emit) -> Self {
        remember_panic_locations();
        let forward = emit.clone();
        Self {
            roster,
            setup,
            run_dir: setup.run_dir.as_path().into(),
            emit,
            record: Arc::new(move |entry| forward(Event::Entry(entry))),
            capture,
            meter: Meter::new(),
            inputs: inputs::Hasher::start(setup.root.clone()),
            loaded: None,
            views: HashMap::new(),
            leaked: 0,
        }
    }

    /// Runs a case and emits its events. An error is the runner's own, such as a full disk.
    pub fn run(&mut self, request: &Request) -> Result<()> {
        let ending = match self.cast(request) {
            Ok(cast) => {
                self.load(&cast);
                (self.emit)(Event::Started);
                let ending = self.perform(&cast);
                let logged = self.capture.rotate(|| Some(log_path(&self.run_dir, &cast.id)))?;
                Ending { logged, ..ending }
            }
            Err(error) => ending(Some(explain(&error))),
        };
        (self.emit)(Event::Finished(ending));
        Ok(())
    }

    /// Whether earlier cases hold so much memory that the next one would be charged for it.
    pub fn is_worn_out(&self) -> bool {
        self.setup.limits.memory.is_some_and(|limit| self.leaked > limit / 20)
    }

    pub fn cast(&self, request: &Request) -> Result<Cast<'a>> {
        let roster = self.roster;
        let find = |role: Role, label: &str| roster.find(role, label);
        let optional =
            |role, label: &str| (!label.is_empty()).then(|| find(role, label)).transpose();
        let protocol = find(Role::Protocol, &request.protocol)?;
        let challenger = optional(Role::Challenger, &request.challenger)?;
        let dataset = optional(Role::Dataset, &request.dataset)?;
        let id = CaseId {
            protocol: protocol.part.clone(),
            challenger: challenger.map(|variant| variant.part.clone()),
            dataset: dataset.map(|variant| variant.part.clone()),
            repeat: request.repeat,
            repeated: request.repeated,
        };
        let evaluation = protocol.item.evaluation().context("a protocol has an evaluation")?;
        let limits = Limits { time: request.time_limit, ..self.setup.limits };
        Ok(Cast { id, protocol, evaluation, challenger, dataset, limits })
    }

    /// Makes the case's dataset the loaded one.
    pub fn load(&mut self, cast: &Cast) {
        let wanted = cast.dataset.map(|dataset| &dataset.part.label);
        if self.loaded.as_ref().map(|loaded| &loaded.label) == wanted {
            return;
        }
        self.unload();
        let Some(dataset) = cast.dataset else { return };
        (self.emit)(Event::Loading);
        // A dataset serves many cases, so it sees none of their own limits.
        let limits =
            Limits { time: dataset.item.timeout.or(self.setup.limits.time), ..cast.limits };
        let label = dataset.part.label.clone();
        let value =
            guarded(|| self.build(dataset, cast, limits)).map_err(|error| match explain(&error) {
                (Status::Failed, why) => {
                    (Status::Failed, format!("the dataset `{label}` failed to load: {why}"))
                }
                skip => skip,
            });
        let mut inputs = self.inputs.collect(|| (self.emit)(Event::Hashing));
        inputs.iter_mut().for_each(|input| input.of_dataset = true);
        self.loaded = Some(Loaded { label, value, inputs });
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded.as_ref().is_none_or(|loaded| loaded.value.is_ok())
    }

    pub fn unload(&mut self) {
        let Some(Loaded { label, value: Ok(dataset), .. }) = self.loaded.take() else { return };
        (self.emit)(Event::Dropping);
        let teardown = || {
            drop(dataset);
            Ok(())
        };
        if let Err(error) = guarded(teardown) {
            (self.emit)(Event::Fault(format!("dropping the dataset `{label}` {error:#}")));
        }
        if self.setup.limits.memory.is_some() {
            os::release_free_memory();
        }
    }

    fn arguments<'c>(&self, variant: &'c Variant, cast: &'c Cast, limits: Limits) -> Arguments<'c> {
        variant.values.track_files();
        let (values, role) = (&variant.values, variant.item.role());
        Arguments { values, role, case: &cast.id, base_seed: self.setup.seed, limits }
    }

    fn build(&self, variant: &Variant, cast: &Cast, limits: Limits) -> Result<Box<dyn Any>> {
        let maker = variant.item.maker().context("a challenger or dataset has a maker")?;
        (maker.build)(&self.arguments(variant, cast, limits))
    }

    fn perform(&mut self, cast: &Cast) -> Ending {
        let mut inputs = self.loaded.as_ref().map(|it| it.inputs.clone()).unwrap_or_default();
        if let Some(Loaded { value: Err(failure), .. }) = &self.loaded {
            return Ending { inputs, ..ending(Some(failure.clone())) };
        }
        let is_limited = cast.limits.memory.is_some();
        let resident = || is_limited.then(|| os::resident_memory(process::id())).flatten();
        let bag = Bag::for_case(&cast.id, self.run_dir.clone(), self.record.clone());
        let before = resident();
        self.meter.start(is_limited || cast.evaluation.declares_usage());
        let result = program::record_overhead(&bag, || self.evaluate(cast, &bag));
        let (duration, usage) = self.meter.stop();
        let result = match (result, bag.close()) {
            (Err(error), Err(misuse)) if error.is::<Skip>() => Err(misuse),
            (result, closed) => result.and(closed),
        };
        if let Some(before) = before {
            os::release_free_memory();
            self.leaked += resident().unwrap_or(before).saturating_sub(before);
        }
        for input in self.inputs.collect(|| (self.emit)(Event::Hashing)) {
            if !inputs.iter().any(|it| it.path == input.path && it.digest == input.digest) {
                inputs.push(input);
            }
        }
        let failure = result.err().map(|error| explain(&error));
        Ending { duration_ms: millis(duration), usage, inputs, ..ending(failure) }
    }

    /// Builds the challenger and calls the protocol on the loaded dataset.
    pub fn evaluate(&mut self, cast: &Cast, bag: &Bag) -> Result<()> {
        let key = |variant: &Variant| (&raw const *cast.protocol.item, &raw const *variant.item);
        for variant in [cast.challenger, cast.dataset].into_iter().flatten() {
            if let std::collections::hash_map::Entry::Vacant(slot) = self.views.entry(key(variant))
            {
                let wanted = cast.evaluation.wants(variant.item.role());
                let view = wanted.and_then(|(wanted, _)| variant.item.maker()?.view_as(wanted));
                slot.insert(view.context("the plan matched these types")?);
            }
        }
        let view = |variant: Option<&Variant>| variant.map(|variant| &self.views[&key(variant)]);
        let dataset = self.loaded.as_ref().and_then(|loaded| loaded.value.as_deref().ok());
        guarded(|| {
            let mut challenger = cast
                .challenger
                .map(|it| challenger_starts_here(|| self.build(it, cast, cast.limits)))
                .transpose()?;
            let challenger = challenger.as_deref_mut().zip(view(cast.challenger));
            let mut subjects =
                Subjects { challenger, dataset: dataset.zip(view(cast.dataset)), bag };
            let arguments = self.arguments(cast.protocol, cast, cast.limits);
            protocol_starts_here(|| (cast.evaluation.run)(&arguments, &mut subjects))
        })
    }

    /// Discards what was printed outside any case.
    pub fn discard_output(&mut self) -> Result<()> {
        self.capture.rotate(|| None).map(drop)
    }
}

fn ending(failure: Option<(Status, String)>) -> Ending {
    let Some((status, mut message)) = failure else {
        return Ending { status: Status::Passed, ..Ending::default() };
    };
    if message.len() > MAX_MESSAGE_BYTES {
        eprintln!("{message}");
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message.push_str("... (the log has the rest)");
    }
    Ending { status, message: Some(message), ..Ending::default() }
}

fn explain(error: &Error) -> (Status, String) {
    let is_skip = error.is::<Skip>() || error.chain().any(|cause| cause.is::<Skip>());
    (if is_skip { Status::Skipped } else { Status::Failed }, format!("{error:#}"))
}

thread_local! {
    static PANIC_LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

fn remember_panic_locations() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PANIC_LOCATION.set(panic.location().map(ToString::to_string));
        print(panic);
    }));
}

/// Runs the user's code, and turns its panic into an error that says where it was.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    plan::catch_panic(|| Ok(work())).unwrap_or_else(|panic| {
        let place = PANIC_LOCATION.take().map(|at| format!(" at {at}")).unwrap_or_default();
        Err(panic.context(format!("panicked{place}")))
    })
}
