//! The attributes of bench-core.
