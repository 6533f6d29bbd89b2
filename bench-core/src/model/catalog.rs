//! Every case of a suite, held as the axes of a product.

use std::{collections::HashMap, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{CaseId, Part, Protocol};

/// The labels of a case's protocol, challenger and dataset, and its repeat: [`CaseId::key`].
pub(crate) type CaseKey<'a> = (&'a str, &'a str, &'a str, u32);

/// The cases of one protocol: each of its variants with each challenger and each dataset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Grid {
    pub protocol: Arc<Protocol>,
    pub variants: Vec<Arc<Part>>,
    /// A single `None` if the protocol takes no challenger.
    pub challengers: Vec<Option<Arc<Part>>>,
    /// A single `None` if the protocol takes no dataset.
    pub datasets: Vec<Option<Arc<Part>>>,
    pub repeats: u32,
}

impl Grid {
    pub fn len(&self) -> usize {
        let axes = [self.variants.len(), self.challengers.len(), self.datasets.len()];
        axes.into_iter().fold(self.repeats as usize, usize::saturating_mul)
    }

    /// Where the case with these indices stands among the grid's cases.
    pub fn offset(&self, [variant, challenger, dataset]: [usize; 3], repeat: u32) -> usize {
        let cell = (variant * self.challengers.len() + challenger) * self.datasets.len() + dataset;
        cell * self.repeats as usize + repeat as usize
    }

    pub fn case(&self, [variant, challenger, dataset]: [usize; 3], repeat: u32) -> CaseId {
        CaseId {
            protocol: self.variants[variant].clone(),
            challenger: self.challengers[challenger].clone(),
            dataset: self.datasets[dataset].clone(),
            repeat,
            repeated: self.repeats > 1,
        }
    }

    fn case_at(&self, offset: usize) -> CaseId {
        let (cell, repeat) = (offset / self.repeats as usize, offset % self.repeats as usize);
        let (pair, dataset) = (cell / self.datasets.len(), cell % self.datasets.len());
        let width = self.challengers.len();
        self.case([pair / width, pair % width, dataset], repeat as u32)
    }

    /// The labels along the protocol's, the challengers' and the datasets' axis.
    pub fn labels(&self) -> [Vec<&str>; 3] {
        fn of(parts: &[Option<Arc<Part>>]) -> Vec<&str> {
            parts.iter().map(|part| part.as_ref().map_or("", |part| &*part.label)).collect()
        }
        let variants = self.variants.iter().map(|part| &*part.label).collect();
        [variants, of(&self.challengers), of(&self.datasets)]
    }
}

/// The cases of a suite. Each has a position, which counts through the grids in order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Catalog(pub Vec<Grid>);

impl Catalog {
    pub fn len(&self) -> usize {
        self.0.iter().map(Grid::len).fold(0, usize::saturating_add)
    }

    /// Each grid, with the position of its first case.
    pub fn grids(&self) -> impl Iterator<Item = (usize, &Grid)> {
        self.0
            .iter()
            .scan(0, |next, grid| Some((std::mem::replace(next, *next + grid.len()), grid)))
    }

    pub fn case_at(&self, position: usize) -> Option<CaseId> {
        let (start, grid) = self.grids().find(|(start, grid)| position < start + grid.len())?;
        Some(grid.case_at(position - start))
    }

    pub fn index(&self) -> CatalogIndex<'_> {
        let indexed = self.grids().map(|(start, grid)| {
            (start, grid, grid.labels().map(|labels| labels.into_iter().zip(0..).collect()))
        });
        CatalogIndex(indexed.collect())
    }
}

type LabelIndex<'a> = HashMap<&'a str, usize>;

/// Finds cases by their labels.
pub(crate) struct CatalogIndex<'a>(Vec<(usize, &'a Grid, [LabelIndex<'a>; 3])>);

impl CatalogIndex<'_> {
    /// The position and identity of the first case with this key.
    pub fn find(
        &self,
        (protocol, challenger, dataset, repeat): CaseKey,
    ) -> Option<(usize, CaseId)> {
        self.0.iter().find_map(|(start, grid, [variants, challengers, datasets])| {
            let at =
                [*variants.get(protocol)?, *challengers.get(challenger)?, *datasets.get(dataset)?];
            (repeat < grid.repeats)
                .then(|| (start + grid.offset(at, repeat), grid.case(at, repeat)))
        })
    }
}

/// A set of positions in a [`Catalog`], as runs of consecutive ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Positions(Vec<Range<usize>>);

impl Positions {
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.iter().cloned().flatten()
    }
}

/// Most compact for ascending positions.
impl FromIterator<usize> for Positions {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for position in positions {
            match ranges.last_mut() {
                Some(last) if last.end == position => last.end += 1,
                _ => ranges.push(position..position + 1),
            }
        }
        Self(ranges)
    }
}
