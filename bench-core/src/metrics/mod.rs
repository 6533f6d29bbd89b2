//! Scoring functions.
