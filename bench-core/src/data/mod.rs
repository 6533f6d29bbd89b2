//! Loaders and splits.
