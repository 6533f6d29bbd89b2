//! The challengers as they are built, each of which has one colour in all figures.

use std::{collections::HashMap, sync::Arc};

use crate::{
    model::{Row, Status},
    report::{chart::Style, overview::Section},
};

/// A challenger with a value for each of its parameters that is not averaged.
pub(super) struct Variant<'a> {
    /// Without the parameters.
    pub name: &'a str,
    pub label: String,
    /// Its labels on a leaderboard: one for each setting, or else its own.
    pub entrants: Vec<String>,
}

impl Variant<'_> {
    pub fn has_settings(&self) -> bool {
        self.entrants.iter().any(|entrant| *entrant != self.label)
    }

    /// The setting of one of its entrants, or else its parameters, or else its name.
    pub fn brief<'a>(&self, entrant: &'a str) -> &'a str {
        let ends = [self.label.len(), self.name.len()].map(|start| &entrant[start..]);
        let end = ends.into_iter().find(|end| !end.is_empty());
        end.map_or(entrant, |end| end.trim_start_matches('-'))
    }
}

/// The variants that passed anywhere, in the order of the plan. The nth has [`Style::nth`].
#[derive(Default)]
pub(super) struct Variants<'a> {
    pub list: Vec<Variant<'a>>,
    /// The variant that each label and entrant belongs to.
    places: HashMap<String, usize>,
}

impl<'a> Variants<'a> {
    pub fn of(section: &Section<'a>) -> Self {
        let (mut variants, mut previous) = (Self::default(), None);
        for row in section.rows().filter(|row| row.outcome.status == Status::Passed) {
            let plain = row.outcome.settings.is_empty();
            let plain = plain.then(|| row.case.challenger.as_ref().map(Arc::as_ptr));
            if plain.is_none() || plain != previous {
                variants.add(row);
            }
            previous = plain;
        }
        variants
    }

    fn add(&mut self, row: &'a Row) {
        let part = row.case.challenger.as_deref();
        let (name, label) = part.map(|part| (&*part.name, part.pooled_label())).unwrap_or_default();
        let place = *self.places.entry(label.to_string()).or_insert_with_key(|label| {
            self.list.push(Variant { name, label: label.clone(), entrants: Vec::new() });
            self.list.len() - 1
        });
        for sheet in row.outcome.sheets() {
            let (entrant, known) =
                ([&*label, &sheet.setting_suffix()].concat(), &mut self.list[place].entrants);
            let is_new = if sheet.setting.is_empty() {
                !known.contains(&entrant)
            } else {
                self.places.insert(entrant.clone(), place).is_none()
            };
            known.extend(is_new.then_some(entrant));
        }
    }

    /// The style of a variant, which its settings share.
    pub fn style(&self, label: &str) -> Style {
        Style::nth(self.places.get(label).copied().unwrap_or(0))
    }
}
