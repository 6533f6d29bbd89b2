//! What an earlier release stored must open whole. The files in `stored/` never change.

use std::path::Path;

use bench_tests::{finish, read_csv, sandbox};

#[test]
fn runs_of_format_1_give_the_table_that_they_gave_then() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/format-1");
    let sandbox = sandbox!("bench-results");
    finish(sandbox.program("cp").arg("-R").arg(&stored).arg("copy")).assert_success();
    sandbox.run(&["report", "copy"]).assert_success();

    let (then, now) = (
        read_csv(&stored.join("expected.csv")),
        read_csv(&sandbox.root().join("copy/results.csv")),
    );
    assert_eq!((then.len(), now.len()), (12, 12));
    for (then, now) in then.iter().zip(&now) {
        assert!(
            then.iter().all(|(column, cell)| now.get(column) == Some(cell)),
            "{then:?}\n{now:?}"
        );
    }
}
