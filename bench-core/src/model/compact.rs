//! Making the outcomes that a process keeps small.

use std::{collections::HashSet, sync::Arc};

use super::Outcome;

/// Frees what parsing leaves over in an outcome, which in a million rows is most of the memory:
/// spare room, and its own copy of each column's name.
#[derive(Default)]
pub(crate) struct Compactor {
    names: HashSet<Arc<str>>,
    /// The names of the last outcome's cells, which the next one mostly has too.
    last: Vec<Arc<str>>,
}

impl Compactor {
    pub fn compact(&mut self, outcome: &mut Outcome) {
        let mut place = 0;
        for sheet in [&mut outcome.base].into_iter().chain(&mut outcome.settings) {
            sheet.cells.shrink_to_fit();
            for cell in &mut sheet.cells {
                if self.last.get(place) != Some(&cell.name) {
                    self.names.insert(cell.name.clone());
                    self.last.truncate(place);
                    self.last.extend(self.names.get(&cell.name).cloned());
                }
                cell.name = self.last[place].clone();
                place += 1;
            }
        }
    }
}
