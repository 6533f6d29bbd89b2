//! `--since`, on a copy of the anomaly example.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
    time::SystemTime,
};

use bench_tests::{Project, Ran, finish};

use super::{built, write_library};

const PACKAGE: &str = "examples/anomaly";
const LODA: &str = "examples/anomaly/tests/anomaly/detectors/loda.rs";

struct Anomaly {
    project: Project,
    binary: PathBuf,
}

/// Dates a file, or a folder and all in it, long before any commit.
fn age(path: &Path) {
    fs::read_dir(path).into_iter().flatten().for_each(|entry| age(&entry.unwrap().path()));
    File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

impl Anomaly {
    /// With a path dependency in the repository, one beside it, and an unrelated package.
    fn new() -> Self {
        let project = Project::with_example("anomaly");
        write_library(&project, "helper", "helper");
        write_library(&project, "../outside", "outside");
        write_library(&project, "examples/unrelated", "unrelated");
        let dependencies = "[dev-dependencies]\nhelper.path = \"../../helper\"\n\
                            outside.path = \"../../../outside\"";
        project.edit(&format!("{PACKAGE}/Cargo.toml"), "[dev-dependencies]", dependencies);
        project.write("README.md", "Detectors.\n");
        age(&project.root().with_file_name("outside"));
        project.commit("base");
        Self { binary: built(&project), project }
    }

    fn run(&self, args: &[&str]) -> Ran {
        finish(self.project.program(&self.binary).args(args)).assert_success()
    }

    fn cases(&self, args: &[&str]) -> (BTreeSet<String>, Ran) {
        let ran = self.run(&[&["--list"], args].concat());
        let names = ran.stdout.lines().filter_map(|line| line.strip_suffix(": test"));
        (names.filter(|name| !name.starts_with("synthesis")).map(String::from).collect(), ran)
    }

    /// Checks that just the cases with `part` in their names are selected, and undoes the changes.
    #[track_caller]
    fn assert_selects(&self, part: &str, why: &str) {
        let (selected, ran) = self.cases(&["--since=base"]);
        assert_eq!(selected, self.cases(&[part]).0, "{}", ran.stderr);
        assert_eq!(selected.is_empty(), part == "no case");
        ran.assert_says(why);
        self.project.git(&["reset", "--hard", "base"]);
        self.project.git(&["clean", "--force", "-d"]);
    }

    fn append(&self, path: &str) {
        let text = fs::read_to_string(self.project.root().join(path)).unwrap_or_default();
        self.project.write(path, text + "\n");
    }

    /// The path and the name of a data file of the `table` dataset.
    fn table(&self) -> (String, String) {
        let folder = "datasets/anomaly/tables";
        let file = fs::read_dir(self.project.root().join(folder)).unwrap().next().unwrap().unwrap();
        let name = file.path().file_stem().unwrap().to_string_lossy().into_owned();
        (format!("{folder}/{name}.csv"), format!("::table-{name}"))
    }
}

#[test]
fn a_change_selects_the_cases_that_it_can_affect() {
    let anomaly = Anomaly::new();
    let (project, (data, dataset)) = (&anomaly.project, anomaly.table());
    anomaly.assert_selects("no case", "can affect 0 of");

    anomaly.append(LODA);
    anomaly.assert_selects("::loda::", "loda.rs has changed, a source of the challenger `loda`");
    anomaly.append(&data);
    project.commit("committed");
    anomaly.assert_selects(&dataset, &format!("{data} has changed"));
    project
        .write("datasets/anomaly/tables/new é.csv", fs::read(project.root().join(&data)).unwrap());
    anomaly.assert_selects("::table-new é", "new é.csv has changed");

    for harmless in ["README.md", ".github/workflows/ci.yml", "examples/unrelated/src/lib.rs"] {
        anomaly.append(harmless);
    }
    anomaly.assert_selects("no case", "can affect 0 of");

    for shared in [
        "examples/anomaly/tests/anomaly/stream.rs",
        "examples/anomaly/tests/anomaly/baselines/knn/mod.rs",
        "examples/anomaly/Cargo.toml",
        "examples/anomaly/bench.toml",
        "Cargo.lock",
        ".cargo/config.toml",
        "helper/src/lib.rs",
        "datasets/labels.json",
        "../outside/src/lib.rs",
    ] {
        anomaly.append(shared);
        anomaly
            .assert_selects("::", &format!("{} has changed", shared.rsplit('/').next().unwrap()));
    }
    age(&project.root().with_file_name("outside"));
    project.git(&["mv", &data, "datasets/anomaly/tables/renamed.csv"]);
    anomaly.assert_selects("::", &format!("{data} has changed"));

    let (all, _) = anomaly.cases(&[]);
    let case = all.first().unwrap();
    let labels: Vec<_> = case.split("::").collect();
    let line =
        format!(r#"{{"case":["{}","{}","{}",0],"values":{{}}}}"#, labels[0], labels[1], labels[2]);
    project.write(format!("{PACKAGE}/baselines/anomaly/baseline-other.jsonl"), line);
    anomaly.assert_selects(case, "the baseline has changed");

    // All together, as the documented workflow runs it.
    anomaly.append(LODA);
    let flags = ["--constraint=quick", "--since=base", "--against=base", "--fail-on-move"];
    let ran = project.cargo(&[&["test", "--test=anomaly", "--"], &flags[..]].concat());
    let loda = anomaly.cases(&["::loda::"]).0.len();
    ran.assert_success().assert_says(&format!("{loda} rows in both tables: no value moved"));
}

#[test]
fn stored_rows_tell_who_reads_a_file_that_is_no_parameter() {
    let project = super::project("since-inputs", "");
    age(&project.root().with_file_name("sibling"));
    age(&project.root().join("private"));
    project.commit("base");
    let since = || finish(&mut super::cargo_test(&project, &["--since=base", "--skip=synthesis"]));
    finish(&mut super::cargo_test(&project, &[])).assert_success();
    assert!(since().assert_success().tests().is_empty());

    project.write("private/value", "6");
    let ran = since().assert_success().assert_says("6: private/value has changed");
    assert!(ran.tests().len() == 6 && ran.tests().iter().all(|name| name.contains("private")));
}

#[test]
fn a_fresh_checkout_selects_a_dataset_that_names_the_file_of_another() {
    let doubled = r#"
        #[dataset]
        fn doubled() -> Result<f64> {
            Ok(2.0 * std::fs::read_to_string("data/a.txt")?.parse::<f64>()?)
        }"#;
    let project = super::project("since-named", doubled);
    project.write("data/b.txt", "3");
    age(&project.root().with_file_name("sibling"));
    project.commit("base");
    let selected = || finish(&mut super::cargo_test(&project, &["--since=base", "--list"])).stdout;

    project.write("data/b.txt", "4");
    assert!(selected().contains("number-b") && !selected().contains("doubled"));
    project.write("data/a.txt", "4");
    assert!(selected().contains("doubled"));
}
