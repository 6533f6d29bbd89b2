//! Running on other machines: shards for any scheduler, and job arrays for Slurm.

mod follow;
mod request;
mod shard;
mod slurm;
mod submission;

pub(crate) use follow::Follower;
pub(crate) use request::divide;
pub(crate) use shard::shard;
pub(crate) use submission::{Submission, TASK_FLAG, Task};
