//! `--shard`: keeping one part of the selected cases, and noting which for `merge`.

use std::collections::HashSet;

use crate::{
    Result, cluster,
    harness::session::Session,
    model::Positions,
    plan::{Case, Filter, Selection},
    store::{Run, ShardNote},
};

impl Session {
    /// Must come before anything that looks at stored results, which differ between machines.
    pub(in crate::harness) fn take_shard(&self, selection: &mut Selection) {
        // nextest runs what the listing gave it, and that was this shard.
        let Some(shard) = self.settings().shard.filter(|_| self.nextest.is_none()) else { return };
        let mut is_ours = cluster::shard(&selection.cases, shard).into_iter();
        selection.cases.retain(|_| is_ours.next() == Some(true));
        if shard.number > 1 {
            selection.ignored.clear();
        }
    }

    /// Under `--shard`, marks `run`, which sets out to run `cases`, as that shard.
    pub(in crate::harness) fn note_shard(&self, run: &Run, cases: &[Case]) -> Result<()> {
        let Some(shard) = self.settings().shard else { return Ok(()) };
        let all = self.all_shards()?;
        let whole: Positions = all.iter().map(|case| case.position).collect();
        let running: HashSet<_> = cases.iter().map(|case| case.position).collect();
        let own = all.iter().zip(cluster::shard(&all, shard)).filter(|(_, is_ours)| *is_ours);
        let is_spared = |position: &usize| self.nextest.is_none() && !running.contains(position);
        let note = ShardNote {
            number: shard.number,
            count: shard.count,
            plan: ShardNote::digest(&self.plan.catalog, &whole)?,
            whole,
            spared: own.map(|(case, _)| case.position).filter(is_spared).collect(),
        };
        note.write(run)
    }

    /// A shard with nothing to run leaves a run all the same, or a merge would miss it.
    pub(super) fn note_idle_shard(&self) -> Result<()> {
        let is_shard = self.settings().shard.is_some() && self.nextest.is_none();
        if is_shard && !self.all_shards()?.is_empty() {
            let (run, mut provenance, _) = self.open_run(&[])?;
            run.close(&mut provenance, std::iter::empty())?;
        }
        Ok(())
    }

    /// The cases that the shards divide among them.
    fn all_shards(&self) -> Result<Vec<Case>> {
        let filter = if self.nextest.is_some() { &Filter::default() } else { &self.filter };
        Ok(self.plan.select(filter, self.settings())?.cases)
    }
}
