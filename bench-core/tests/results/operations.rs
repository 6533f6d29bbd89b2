//! Filtering, sorting, grouping, pivoting and updating.

use bench_core::{
    Status, Value,
    results::{Aggregate, Results},
};

use crate::support::csv;

fn scores() -> Results {
    csv("challenger,dataset,status,auc,bytes\n\
         a,x,passed,0.5,9007199254740993\na,y,passed,1.0,2\na,z,passed,0.75,0\n\
         b,x,failed,,1\nb,y,passed,0.25,1\nc,x,passed,NaN,\n")
}

#[test]
fn rows_are_filtered_selected_renamed_and_computed() {
    let table =
        scores().filter(|row| row.status() == Some(Status::Passed) && row["dataset"] == "y");
    let table = table.with_column("error", |row| Ok(1.0 - row.get::<f64>("auc")?)).unwrap();
    let table =
        table.select(["challenger", "error"]).unwrap().rename("challenger", "model").unwrap();
    assert_eq!(table, csv("model,error\na,0.0\nb,0.75\n"));
    assert_eq!(table.numbers("error").unwrap().to_vec(), [0.0, 0.75]);
}

#[test]
fn mistakes_name_the_column() {
    let table = scores();
    let failed = table.rows().nth(3).unwrap();
    assert_eq!(failed.get::<Option<f64>>("auc").unwrap(), None);
    let errors = [
        (table.select(["AUC"]).err(), "no column \"AUC\"; the columns are: `challenger`"),
        (table.rename("auc", "bytes").err(), "two columns are named \"bytes\""),
        (table.numbers("status").err(), "\"status\" holds \"passed\" in row 1"),
        (failed.get::<f64>("auc").err(), "\"auc\" holds nothing in row 4"),
        (table.pivot("challenger", "status", "auc").err(), "several rows have challenger `a`"),
        (table.leaderboards().err(), "use `Results::rank`"),
    ];
    for (error, expected) in errors {
        let error = format!("{:#}", error.unwrap());
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn nan_and_missing_sort_last_in_both_directions() {
    let auc = |table: Results| table.select(["auc"]).unwrap();
    assert_eq!(
        auc(scores().sort_by(["auc"]).unwrap()),
        csv("auc\n0.25\n0.5\n0.75\n1.0\nNaN\nNA\n")
    );
    let descending = scores().sort_descending_by(["auc"]).unwrap();
    assert_eq!(auc(descending), csv("auc\n1.0\n0.75\n0.5\n0.25\nNaN\nNA\n"));
}

#[test]
fn aggregates_leave_out_what_is_missing_and_keep_nan() {
    let aggregates = [
        Aggregate::count("auc"),
        Aggregate::mean("auc"),
        Aggregate::std_dev("auc"),
        Aggregate::median("auc"),
        Aggregate::quantile("auc", 0.25),
        Aggregate::sum("bytes").named("total"),
    ];
    let expected = "challenger,auc_count,auc_mean,auc_sd,auc_median,auc_q0.25,total\n\
                    a,3,0.75,0.25,0.75,0.625,9007199254740995\n\
                    b,1,0.25,,0.25,0.25,2\nc,1,NaN,,NaN,NaN,\n";
    assert_eq!(
        scores().group_by(["challenger"]).unwrap().aggregate(aggregates).unwrap(),
        csv(expected)
    );
}

#[test]
fn unpivot_undoes_pivot() {
    let wide = scores().pivot("dataset", "challenger", "auc").unwrap();
    assert_eq!(wide, csv("dataset,a,b,c\nx,0.5,,NaN\ny,1.0,0.25,\nz,0.75,,\n"));
    let long = wide.unpivot("dataset", "challenger", "auc").unwrap();
    assert_eq!(long.pivot("dataset", "challenger", "auc").unwrap(), wide);
    assert_eq!(long.rows().nth(4).unwrap()["auc"], Value::Float(0.25));
}

#[test]
fn an_update_replaces_only_the_rerun_cases() {
    let committed = csv("case,status,loss,run\n\
        kept,passed,1,r2\nsettings,passed,1,r2\nsettings,passed,2,r2\nunreached,passed,1,r2\n\
        stale,passed,1,r2\nonce,passed,1,r2\n");
    let newer = csv("case,status,loss,size,run\n\
        added,passed,5,7,r3\nsettings,crashed,,,r3\nunreached,not_run,,,r3\nstale,passed,9,,r1\n\
        once::repeat=0,passed,3,,r3\n");
    let expected = "case,status,loss,run,size\n\
        kept,passed,1,r2,\nsettings,crashed,,r3,\nunreached,passed,1,r2,\nstale,passed,1,r2,\n\
        once::repeat=0,passed,3,r3,\nadded,passed,5,r3,7\n";
    assert_eq!(committed.update(&newer).unwrap(), csv(expected));
}

#[test]
fn a_cut_down_table_keeps_its_columns_and_must_tell_rows_apart() {
    let committed = csv("challenger,dataset,auc,remark\nb,y,0.1,ours\nd,y,0.2,\n");
    let updated = committed.update(&scores().filter(|row| row["dataset"] == "y")).unwrap();
    assert_eq!(updated, csv("challenger,dataset,auc,remark\nb,y,0.25,ours\nd,y,0.2,\na,y,1.0,\n"));
    let error = csv("challenger,auc\na,1\n").update(&scores()).unwrap_err();
    assert!(error.to_string().contains("which column holds the dataset"), "{error}");
}
