//! Results, transforms, formats and ranks.
