//! Baselines and history.
