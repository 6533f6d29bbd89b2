//! Tables, plots and HTML.
