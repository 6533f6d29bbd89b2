//! Numbers for names, in order of first appearance.

use std::{collections::HashMap, sync::Arc};

/// An interner for names that mostly repeat or come in the same order again, as those of a table's
/// rows do. Only a name that does neither is hashed.
#[derive(Debug, Default)]
pub(super) struct Names {
    list: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, usize>,
    last: usize,
}

impl Names {
    /// The number of `name`, which is the next free one if the name is new.
    pub fn id(&mut self, name: &str) -> usize {
        let list = self.list.as_slice();
        if !list.is_empty() {
            if *list[self.last] == *name {
                return self.last;
            }
            self.last = (self.last + 1) % list.len();
            if *list[self.last] == *name {
                return self.last;
            }
        }
        self.last = self.ids.get(name).copied().unwrap_or(list.len());
        if self.last == list.len() {
            let name = Arc::<str>::from(name);
            self.ids.insert(name.clone(), self.last);
            self.list.push(name);
        }
        self.last
    }

    pub fn contains(&self, name: &str) -> bool {
        self.ids.contains_key(name)
    }

    pub fn list(&self) -> &[Arc<str>] {
        &self.list
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }
}
