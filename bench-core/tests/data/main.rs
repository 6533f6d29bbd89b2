//! The loaders, splits and metrics, as a user calls them.

mod arff;
mod arrays;
mod delimited;
#[cfg(feature = "download")]
mod download;
mod metrics;
#[cfg(feature = "download")]
mod openml;
#[cfg(feature = "download")]
mod openml_server;
mod parquet;
mod properties;
mod references;
mod splits;
mod support;
