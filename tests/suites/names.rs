//! Parameters, types and names of every kind.

use std::{env, fmt};

use bench_core::prelude::*;

bench_core::main!();

trait Scorer {
    fn score(&mut self) -> f64;
}

struct Constant(f64);

impl Scorer for Constant {
    fn score(&mut self) -> f64 {
        self.0
    }
}

mod scorers {
    use super::*;

    #[challenger((l1, l2) = [(0.5, 1), (2.0, 2), (1.0, 3)], depth = [None, Some(3)], only(l1 <= 1.0), tags("linear"))]
    fn coupled(l1: f64, l2: i32, depth: Option<u8>) -> impl Scorer + Send + 'static {
        Constant(l1 + f64::from(l2) + f64::from(depth.unwrap_or(0)))
    }

    #[challenger(name("boxed-one"), version("1.4"))]
    fn boxed() -> Result<Box<dyn Scorer + Send + Sync>> {
        Ok(Box::new(Constant(1.0)))
    }

    #[challenger(ignore("needs a GPU"))]
    pub fn slow() -> Box<dyn Scorer> {
        Box::new(Constant(2.0))
    }
}

#[derive(Clone)]
struct Kind(&'static str);

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[dataset(size = [2], kind = [Kind("a,b")], tags("generated"))]
fn ones(size: usize, _kind: &Kind) -> Vec<f64> {
    vec![1.0; size]
}

#[protocol(maximize(score))]
fn score(scorer: &mut dyn Scorer, data: &[f64], bag: &Bag) {
    bag.record("score", scorer.score() * data.iter().sum::<f64>());
    // The annotated function stays callable.
    assert_eq!(scorers::slow().score(), 2.0);
}

#[protocol(challengers("linear"))]
fn threaded(scorer: &mut (dyn Scorer + Send), bag: &Bag) {
    std::thread::scope(|scope| drop(scope.spawn(|| bag.record("score", scorer.score()))));
}

#[dataset(file = env::var("PATTERN").map(files).unwrap_or_default(), tags("text"))]
fn text(file: DataFile) -> std::io::Result<String> {
    std::fs::read_to_string(file)
}

#[dataset(tags("text"))]
fn literal() -> &'static str {
    "four"
}

#[protocol(datasets("text"))]
fn length(text: &str, bag: &Bag) {
    bag.record("length", text.len());
}

fn odd_names() -> Vec<String> {
    let short = [
        "a/b",
        "../../up",
        "a:b",
        "it's \"so\" $HOME",
        "two\nlines",
        "名前",
        "Case",
        "case",
        "=1+1",
        "\u{1b}[2J",
    ];
    let long = ["1", "2"].map(|end| "x".repeat(300) + end);
    let extra = env::var("EXTRA_NAME").ok();
    short.map(String::from).into_iter().chain(long).chain(extra).collect()
}

#[protocol(name = odd_names())]
fn odd(name: String, bag: &Bag) -> Result<()> {
    println!("{name}");
    bag.record("bytes", name.len());
    std::fs::write(bag.file("name.txt")?, name)?;
    Ok(())
}
