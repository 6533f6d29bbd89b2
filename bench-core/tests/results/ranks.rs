//! What a leaderboard may and may not claim.

use bench_core::{
    Value,
    results::{Leaderboard, Results, Schema, Score},
};
use fastrand::Rng;

const FAILED: f64 = f64::NAN;

/// Ranks challengers `c0`, `c1`... by one list of losses each, over datasets `d0`, `d1`...
fn rank_by(losses: &[Vec<f64>], schema: Schema) -> Leaderboard {
    let mut columns = [("challenger", vec![]), ("dataset", vec![]), ("loss", vec![])];
    for (challenger, losses) in losses.iter().enumerate() {
        for (dataset, &loss) in losses.iter().enumerate() {
            columns[0].1.push(Value::from(format!("c{challenger}")));
            columns[1].1.push(format!("d{dataset}").into());
            columns[2].1.push(loss.into());
        }
    }
    Results::from_columns(columns).unwrap().rank(&schema.minimize("loss")).unwrap().remove(0)
}

fn rank(losses: &[Vec<f64>]) -> Leaderboard {
    rank_by(losses, Schema::new())
}

fn ranks_on_one(losses: &[f64], schema: Schema) -> Vec<f64> {
    let board = rank_by(&losses.iter().map(|&loss| vec![loss]).collect::<Vec<_>>(), schema);
    (0..losses.len()).map(|challenger| board.rank(challenger, 0).unwrap()).collect()
}

fn random_losses(rng: &mut Rng, k: usize, n: usize) -> Vec<Vec<f64>> {
    (0..k).map(|_| (0..n).map(|_| rng.u8(..6).into()).collect()).collect()
}

#[test]
fn thin_tables_claim_nothing() {
    let cases = [
        (vec![vec![FAILED; 9]; 3], "No verdict on loss: no case has a value for it."),
        (vec![vec![1.0; 9]], "No verdict on loss: c0 has no rival."),
        (vec![vec![1.0; 9]; 3], "All 3 challengers tie on loss over 9 datasets."),
        (vec![vec![1.0], vec![2.0]], "over 1 dataset), but there are too few datasets to tell."),
        (vec![vec![1.0; 5], vec![2.0; 5], vec![3.0; 5]], "but there are too few datasets to tell."),
    ];
    for (losses, verdict) in cases {
        let board = rank(&losses);
        assert!(board.verdict().ends_with(verdict), "{}", board.verdict());
        assert!(!board.is_significant());
        assert_eq!(serde_json::to_value(&board).unwrap()["significant"], false);
        for shown in [board.to_string(), board.to_markdown(), board.to_latex()] {
            assert!(shown.contains(verdict) && !shown.contains("NaN"), "{shown}");
        }
    }
}

#[test]
fn a_verdict_says_who_is_behind() {
    assert_eq!(
        rank(&[vec![2.0; 6], vec![1.0; 6]]).verdict(),
        "c1 ranks first on loss (mean rank 1.00 over 6 datasets), significantly ahead of c0 \
         (Wilcoxon p = 0.031)."
    );
    let board = rank(&[vec![1.0; 8], vec![2.0; 8], vec![3.0; 8]]);
    assert_eq!(board.groups(), [0..2, 1..3]);
    assert!(board.verdict().ends_with("ahead of c2, but not of c1 (Nemenyi, 5% level)."));
}

#[test]
fn noise_and_declared_differences_tie() {
    assert_eq!(ranks_on_one(&[0.1 + 0.2, 0.3, 0.3 + 1e-11], Schema::new()), [1.5, 1.5, 3.0]);
    assert_eq!(ranks_on_one(&[1e9, 1e9 + 1e-4, -0.0, 0.0], Schema::new()), [3.5, 3.5, 1.5, 1.5]);
    assert_eq!(ranks_on_one(&[0.7, 0.8, 0.9, 2.0], Schema::new().ties(0.1)), [1.5, 2.0, 2.5, 4.0]);
}

#[test]
fn infinities_are_ordered_and_a_failure_is_worse_still() {
    let losses = [f64::INFINITY, FAILED, f64::NEG_INFINITY, 0.0, f64::INFINITY];
    let board = rank(&losses.map(|loss| vec![loss, 1.0]));
    assert_eq!([0, 1, 2, 3, 4].map(|c| board.rank(c, 0).unwrap()), [3.5, 5.0, 1.0, 2.0, 3.5]);
    assert_eq!((board.score(1, 0), board.best_on(0)), (Score::Failed, vec![2]));
    assert!(board.pairs().iter().all(|pair| pair.p == 1.0));
}

#[test]
fn nobody_gains_from_a_failure() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let (k, n) = (rng.usize(2..6), rng.usize(2..12));
        let mut losses = random_losses(rng, k, n);
        let before = rank(&losses);
        losses[0][rng.usize(..n)] = FAILED;
        let after = rank(&losses);
        let mean_rank = |board: &Leaderboard| board.standing("c0").unwrap().mean_rank;
        assert!(mean_rank(&after) >= mean_rank(&before), "seed {seed}");
        assert!(after.pairs()[0].w_minus >= before.pairs()[0].w_minus, "seed {seed}");
        let sum: f64 = after.standings.iter().map(|standing| standing.mean_rank).sum();
        assert!((sum - (k * (k + 1) / 2) as f64).abs() < 1e-9, "seed {seed}");
    }
}

#[test]
fn equal_challengers_are_seldom_called_different() {
    let rng = &mut Rng::with_seed(3);
    for k in [2, 4] {
        let alarms = (0..400).filter(|_| rank(&random_losses(rng, k, 10)).is_significant()).count();
        assert!((1..=30).contains(&alarms), "{alarms} of 400 for {k}");
    }
}

#[test]
fn the_interval_is_reproducible_and_as_wide_as_theory_says() {
    for n in [40, 4000] {
        let losses = [(0..n).map(|d| f64::from(d % 2)).collect(), vec![0.5; n as usize]];
        let (low, high) = rank(&losses).interval(0).unwrap();
        assert_eq!(rank(&losses).interval(0), Some((low, high)));
        let reach = 1.96 * 0.5 / f64::from(n).sqrt();
        assert!(
            ((1.5 - low) / reach - 1.0).abs() < 0.2 && ((high - 1.5) / reach - 1.0).abs() < 0.2
        );
    }
}

#[test]
fn many_datasets_take_the_normal_approximation() {
    let lead = |d: i32| f64::from(d % 50 + 1) * if d % 5 < 2 { -1.0 } else { 1.0 };
    let pair = rank(&[vec![0.0; 300], (0..300).map(lead).collect()]).pairs()[0];
    // scipy.stats.wilcoxon(leads, method="asymptotic")
    assert_eq!((pair.exact, pair.w_minus), (false, 16980.0));
    assert!((pair.p / 1.985301423991e-04 - 1.0).abs() < 1e-8, "{}", pair.p);
}

#[test]
fn a_dataset_that_every_challenger_skipped_is_left_out() {
    let columns = [
        ("challenger", ["a", "b", "a", "b"].map(Value::from)),
        ("dataset", ["easy", "easy", "empty", "empty"].map(Value::from)),
        ("status", ["passed", "passed", "skipped", "skipped"].map(Value::from)),
        ("loss", [Some(1.0), Some(2.0), None, None].map(Value::from)),
    ];
    let table = Results::from_columns(columns.map(|(name, values)| (name, values.to_vec())));
    let board = table.unwrap().rank(&Schema::new().minimize("loss")).unwrap().remove(0);
    assert_eq!(board.standing("a").unwrap().mean_rank, 1.0);
    assert!(board.verdict().ends_with("1 dataset that every challenger skipped is left out."));
}

#[test]
fn pairs_that_are_shared_among_threads_keep_their_places() {
    let challengers = 30;
    // A challenger does well on as many datasets as its number.
    let losses = |c| (0..1000).map(|d| f64::from(d >= c)).collect();
    let losses: Vec<_> = (0..challengers).map(losses).collect();
    let pairs = rank_by(&losses, Schema::new()).pairs();
    let expected = (0..challengers).flat_map(|a| (a + 1..challengers).map(move |b| (a, b, b - a)));
    assert!(pairs.iter().map(|pair| (pair.a, pair.b, pair.losses)).eq(expected));
}
