//! The options that say what a table's columns mean.

use crate::results::Schema;

#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub(super) struct Columns {
    /// A metric of which more is better; a suite's own results need none
    #[arg(long, value_name = "COLUMN")]
    maximize: Vec<String>,
    /// A metric of which less is better
    #[arg(long, value_name = "COLUMN")]
    minimize: Vec<String>,
    /// Values of these metrics tie if they differ by no more than this
    #[arg(long, value_name = "DIFFERENCE")]
    ties: Option<f64>,
    /// The column that names the challenger [default: challenger]
    #[arg(long, value_name = "COLUMN")]
    challenger_column: Option<String>,
    /// The column that names the dataset [default: dataset]
    #[arg(long, value_name = "COLUMN")]
    dataset_column: Option<String>,
    /// A column whose values each get a leaderboard, as those of `protocol` do
    #[arg(long, value_name = "COLUMN")]
    protocol_column: Vec<String>,
    /// A column or parameter that tells replicates apart, as `repeat` and `fold` do
    #[arg(long, value_name = "COLUMN")]
    average: Vec<String>,
    /// The file has a row for each dataset and a column for each challenger
    #[arg(long)]
    wide: bool,
}

impl Columns {
    pub fn schema(&self) -> Schema {
        fn with<'a>(
            schema: Schema,
            names: impl IntoIterator<Item = &'a String>,
            add: fn(Schema, &str) -> Schema,
        ) -> Schema {
            names.into_iter().fold(schema, |schema, name| add(schema, name))
        }
        let mut schema = if self.wide { Schema::new().wide() } else { Schema::new() };
        schema = with(schema, &self.maximize, Schema::maximize);
        schema = with(schema, &self.minimize, Schema::minimize);
        schema = with(schema, &self.challenger_column, Schema::challenger);
        schema = with(schema, &self.dataset_column, Schema::dataset);
        schema = with(schema, &self.protocol_column, Schema::protocol);
        schema = with(schema, &self.average, Schema::average);
        self.ties.into_iter().fold(schema, Schema::ties)
    }
}
