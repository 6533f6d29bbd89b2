//! Other commits.
