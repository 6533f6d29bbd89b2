//! Shards and Slurm.
