//! What lies behind a [`Bag`](super::Bag): the checks on what a case records, and its way out.
//!
//! Each entry leaves the process as it is made, so a case that crashes keeps what it had recorded.

use std::{collections::HashMap, panic::Location, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::model::{Attachment, Cell, CellKind, Outcome, Param, Sheet, Value, columns, millis};

/// A step that repeats sends its total at most this often, to keep out of the work that it times.
const STEP_UPDATE_INTERVAL: Duration = Duration::from_millis(100);

/// One addition to a case's outcome. Sheet 0 is the base; the others count the settings from 1.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    Setting(Vec<Param>),
    Cell {
        sheet: usize,
        cell: Cell,
    },
    /// A later total of a step that has a cell already.
    Total {
        sheet: usize,
        cell: Cell,
    },
    Attachment {
        sheet: usize,
        attachment: Attachment,
    },
}

impl Entry {
    pub fn apply_to(self, outcome: &mut Outcome) {
        fn sheet_at(outcome: &mut Outcome, index: usize) -> &mut Sheet {
            index.checked_sub(1).map_or(&mut outcome.base, |index| &mut outcome.settings[index])
        }
        match self {
            Self::Setting(setting) => outcome.settings.push(Sheet { setting, ..Sheet::default() }),
            Self::Cell { sheet, cell } => sheet_at(outcome, sheet).cells.push(cell),
            Self::Total { sheet, cell } => {
                let cells = &mut sheet_at(outcome, sheet).cells;
                if let Some(earlier) = cells.iter_mut().find(|earlier| earlier.name == cell.name) {
                    *earlier = cell;
                }
            }
            Self::Attachment { sheet, attachment } => {
                sheet_at(outcome, sheet).attachments.push(attachment);
            }
        }
    }
}

pub(super) type Sink = Arc<dyn Fn(Entry) + Send + Sync>;

struct Step {
    name: Box<str>,
    column: Arc<str>,
    total: Duration,
    sent: Duration,
}

impl Step {
    fn cell(&mut self) -> Cell {
        self.sent = self.total;
        Cell { name: self.column.clone(), value: millis(self.total).into(), kind: CellKind::Step }
    }
}

#[derive(Default)]
struct Page {
    setting: Vec<Param>,
    values: HashMap<Arc<str>, Value>,
    steps: Vec<Step>,
    attached: Vec<String>,
}

pub(super) struct Recording {
    pages: Vec<Page>,
    /// `None` for a bag made by hand, and once the case has ended.
    sink: Option<Sink>,
    /// The first misuse.
    pub fault: Option<String>,
    pub skip: Option<String>,
}

impl Recording {
    pub fn new(sink: Option<Sink>) -> Self {
        Self { pages: vec![Page::default()], sink, fault: None, skip: None }
    }

    fn send(&self, entry: Entry) {
        if let Some(sink) = &self.sink {
            sink(entry);
        }
    }

    /// A misuse fails the case at its end, so the rest of a long case is not lost to it.
    #[track_caller]
    pub fn misuse(&mut self, message: String) {
        let message = format!("{message} (at {})", Location::caller());
        assert!(self.sink.is_some(), "{message}");
        self.fault.get_or_insert(message);
    }

    #[track_caller]
    pub fn add_cell(&mut self, sheet: usize, cell: Cell) -> bool {
        let name = &cell.name;
        let problem = if name.trim().is_empty() {
            "is no name for a column; give one"
        } else if columns::is_reserved(name) {
            "is the name of a built-in column; choose another"
        } else if self.pages[sheet].values.contains_key(name) {
            "is recorded twice; use another name, or `bag.setting` for a further row"
        } else {
            self.pages[sheet].values.insert(name.clone(), cell.value.clone());
            self.send(Entry::Cell { sheet, cell });
            return true;
        };
        self.misuse(format!("`{}` {problem}", name.escape_debug()));
        false
    }

    pub fn value(&self, sheet: usize, name: &str) -> Option<Value> {
        let page = &self.pages[sheet];
        let step = page.steps.iter().find(|step| *step.column == *name);
        step.map(|step| millis(step.total).into()).or_else(|| page.values.get(name).cloned())
    }

    #[track_caller]
    pub fn add_time(&mut self, sheet: usize, name: &str, elapsed: Duration) {
        if let Some(step) = self.pages[sheet].steps.iter_mut().find(|step| *step.name == *name) {
            step.total += elapsed;
            if step.total - step.sent >= STEP_UPDATE_INTERVAL {
                let cell = step.cell();
                self.send(Entry::Total { sheet, cell });
            }
            return;
        }
        let column = [name, "_ms"].concat().into();
        let mut step = Step { name: name.into(), column, total: elapsed, sent: elapsed };
        if self.add_cell(sheet, step.cell()) {
            self.pages[sheet].steps.push(step);
        }
    }

    pub fn step_total(&self, sheet: usize, name: &str) -> Duration {
        let step = self.pages[sheet].steps.iter().find(|step| *step.name == *name);
        step.map_or(Duration::ZERO, |step| step.total)
    }

    /// The name and total of each step, under every setting.
    pub fn steps(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.pages.iter().flat_map(|page| &page.steps).map(|step| (&*step.name, step.total))
    }

    /// `identity` says what may be attached only once.
    #[track_caller]
    pub fn attach(&mut self, sheet: usize, identity: String, attachment: Attachment) {
        if self.pages[sheet].attached.contains(&identity) {
            return self.misuse(format!("{identity} is recorded twice; use another name"));
        }
        self.pages[sheet].attached.push(identity);
        self.send(Entry::Attachment { sheet, attachment });
    }

    pub fn setting_suffix(&self, sheet: usize) -> String {
        Param::suffixes(&self.pages[sheet].setting)
    }

    /// The sheet whose setting is that of `parent` with `param` added, or put in its key's place.
    pub fn open_setting(&mut self, parent: usize, param: Param) -> usize {
        let mut setting = self.pages[parent].setting.clone();
        match setting.iter_mut().find(|earlier| earlier.key == param.key) {
            Some(earlier) => *earlier = param,
            None => setting.push(param),
        }
        let is_same = |page: &Page| {
            page.setting.iter().map(|it| &it.suffix).eq(setting.iter().map(|it| &it.suffix))
        };
        self.pages.iter().position(is_same).unwrap_or_else(|| {
            self.send(Entry::Setting(setting.clone()));
            self.pages.push(Page { setting, ..Page::default() });
            self.pages.len() - 1
        })
    }

    /// Sends the last totals. Whatever a leftover thread records later goes nowhere.
    pub fn close(&mut self) {
        let Some(sink) = self.sink.replace(Arc::new(drop)) else { return };
        for (sheet, page) in self.pages.iter_mut().enumerate() {
            for step in page.steps.iter_mut().filter(|step| step.total != step.sent) {
                sink(Entry::Total { sheet, cell: step.cell() });
            }
        }
    }
}
