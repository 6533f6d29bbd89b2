//! Tables as people and other programs save them.

use serde_json::json;

use crate::support::Scratch;

fn mean_ranks(content: impl AsRef<[u8]>, options: &str) -> serde_json::Value {
    let scratch = Scratch::new();
    scratch.write("t.csv", content);
    scratch.json(&format!("rank t.csv {options}"))["mean_ranks"].take()
}

fn complaint(content: &str, options: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("t.csv", content);
    scratch.error(format!("rank t.csv {options}").trim())
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let files = [
        "dataset,challenger,value\nx,1.1,0.5\nx,1.10,0.25\ny,1.1,10\ny,1.10,\n",
        "\u{feff}Results;;\r\n;;\r\nDataset;Challenger;Value\r\nx;1.1;0,5\r\nx;1.10;0,25\r\n;;\r\n\
         y;1.1;10\r\ny;1.10;NA\r\n",
        "\tdataset\tmodel\t value \n0\tx\t1.1\t5e-1\n1\tx\t1.10\t.25\n2\ty\t1.1\t10\n3\ty\t1.10\tnan\n",
    ];
    for file in files {
        assert_eq!(
            mean_ranks(file, "--maximize value"),
            json!({ "1.1": 1.0, "1.10": 2.0 }),
            "{file}"
        );
    }
}

#[test]
fn json_may_quote_its_numbers_and_pad_its_labels() {
    let scratch = Scratch::new();
    let rows = json!([
        { "dataset": "big set", "challenger": "a", "t": "10" },
        { "dataset": " big\u{a0}set", "challenger": "b", "t": "9" },
    ]);
    scratch.write("t.json", rows.to_string());
    assert_eq!(
        scratch.json("rank t.json --minimize t")["mean_ranks"],
        json!({ "a": 2.0, "b": 1.0 })
    );
}

#[test]
fn options_name_other_columns_and_shapes() {
    let expected = json!({ "a": 2.0, "b": 1.0 });
    let options = "--minimize t --challenger-column codec --dataset-column file";
    assert_eq!(mean_ranks("file,codec,t\nx,a,2\nx,b,1\n", options), expected);
    assert_eq!(mean_ranks("File,a,b\nx,2,**1**\n", "--wide --minimize t"), expected);
    assert_eq!(mean_ranks("a,Dataset,b\n2,x,1\n", "--wide --minimize t"), expected);
    for unnamed in
        [",a,b\nx,2,1\n", ",a,b\n31,2,1\n", ",name,a,b\n7,x,2,1\n", ",dataset,a,b\n0,31,2,1\n"]
    {
        assert_eq!(mean_ranks(unnamed, "--wide --minimize t"), expected, "{unnamed}");
    }
    for options in ["", " --average seed"] {
        let file = "dataset,seed,a,b\nx,0,1,2\nx,1,9,2\n";
        assert_eq!(mean_ranks(file, &format!("--wide --minimize t{options}")), expected);
    }
    let seeds = "dataset,challenger,seed,t\nx,a,1,1\nx,a,2,9\nx,b,3,4\nx,b,4,4\n";
    assert_eq!(mean_ranks(seeds, "--minimize t"), expected);
    assert_eq!(mean_ranks(seeds, "--minimize t --average seed"), expected);
}

#[test]
fn a_repeated_fold_does_not_stand_in_for_a_missing_one() {
    let file = "dataset,challenger,fold,t\nx,a,0,1\nx,a,0,1\nx,b,0,2\nx,b,1,9\n\
                y,a,0,2\ny,b,0,1\n";
    assert_eq!(mean_ranks(file, "--minimize t"), json!({ "a": 2.0, "b": 1.0 }));
}

#[test]
fn an_old_automl_file_has_its_losses_turned() {
    let file = "task,framework,fold,result,auc,logloss\n\
                x,a,0,0.9,0.9,\nx,b,0,0.8,0.8,\ny,a,0,0.1,,0.1\ny,b,0,0.7,,0.7\n";
    assert_eq!(mean_ranks(file, "--maximize result"), json!({ "a": 1.0, "b": 2.0 }));
    assert!(complaint(file, "--minimize result").contains("leave out --minimize"));
}

#[test]
fn what_is_ambiguous_is_refused_by_its_cause() {
    let cases = [
        ("dataset,challenger,t\nx,a,1\n", "", "--maximize COLUMN or --minimize COLUMN"),
        ("dataset,codec,t\nx,a,1\n", "--minimize t", "--challenger-column"),
        ("dataset,challenger,t\nx,a,1\nx,b,OOM\n", "--minimize t", "\"OOM\" in row 2"),
        ("dataset,challenger,t\nx,a,1\n,b,2\n", "--minimize t", "row 2 has no dataset"),
        (
            "dataset,challenger,metric,t\nx,a,auc,1\nx,a,f1,2\n",
            "--minimize t",
            "--protocol-column metric",
        ),
        ("dataset,challenger,status,t\nx,a,odd,1\n", "--minimize t", "status \"odd\""),
        ("dataset,a,b\nx,1,2\nMean,1,2\n", "--wide --minimize t", "row \"Mean\""),
        ("dataset,a,b\nAvg. rank,1,2\nx,1,2\n", "--wide --minimize t", "row \"Avg. rank\""),
        ("dataset,a,b,Mean\nx,1,3,2\n", "--wide --minimize t", "column \"Mean\""),
        ("dataset;a;b\nx;0,9;1\ny;-;2\n", "--wide --minimize t", "\"-\" in row 2"),
        ("dataset,a,note\nx,1,fine\n", "--wide --minimize t", "column \"note\" holds"),
        ("dataset,challenger,t\n", "--minimize t", "no rows"),
    ];
    for (file, options, cause) in cases {
        let complaint = complaint(file, options);
        assert!(complaint.contains(cause), "{complaint}");
    }
}
