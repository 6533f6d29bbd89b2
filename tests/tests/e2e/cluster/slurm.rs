//! `--slurm`, each test on a real two-node cluster of its own on loopback.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use bench_tests::{
    Ran, Sandbox, finish, is_alive, read_csv, repository, sandbox, signal, wait_until,
};
use tempfile::TempDir;

use super::{local_metrics, metrics};

/// Eight cases in two tasks, each of which fills a node and waits in its second case.
const WAITING: [&str; 6] = [
    "--ignored",
    "wait",
    "--slurm",
    "--slurm-shards=2",
    "--slurm-option=--mincpus 2",
    "--slurm-option=--exclusive",
];

struct Cluster {
    suite: Sandbox,
    dir: TempDir,
}

impl Cluster {
    fn start() -> Self {
        let cluster = Self { suite: sandbox!("cluster"), dir: TempDir::new().unwrap() };
        cluster.control("start").assert_success();
        cluster
    }

    fn control(&self, verb: &str) -> Ran {
        finish(Command::new(repository().join(".ci/slurm-local")).arg(verb).arg(self.dir.path()))
    }

    fn aim(&self, mut command: Command) -> Command {
        command.env("SLURM_CONF", self.dir.path().join("slurm.conf"));
        command
    }

    fn command(&self, args: &[&str]) -> Command {
        self.aim(self.suite.command(args))
    }

    fn run(&self, args: &[&str]) -> Ran {
        finish(&mut self.command(args))
    }

    fn spawn(&self, args: &[&str]) -> Child {
        self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn squeue(&self, format: &str) -> String {
        let mut squeue = self.aim(Command::new("squeue"));
        finish(squeue.args(["-h", "-r", "-o", format])).assert_success().stdout
    }

    /// The step, node and task's process of each case of `wait` that has started.
    fn started(&self) -> Vec<(u32, String, u32)> {
        let parse = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            (words[0].parse().unwrap(), words[1].to_owned(), words[2].parse().unwrap())
        };
        self.suite.read("started").lines().map(parse).collect()
    }

    /// Kills the daemon of the node n2, and returns the process of the task that it had started.
    fn kill_slurmd(&self) -> u32 {
        let daemon = fs::read_to_string(self.dir.path().join("pids/slurmd-n2")).unwrap();
        signal(daemon.split(' ').next().unwrap().parse().unwrap(), libc::SIGKILL);
        self.started().into_iter().find(|(_, node, _)| node == "n2").unwrap().2
    }

    fn task_on(&self, node: &str) -> String {
        let queue = self.squeue("%N %i");
        queue.lines().find_map(|line| line.strip_prefix(node)).unwrap().trim().to_owned()
    }

    fn await_waiting(&self, count: usize) {
        let waiting = || self.started().iter().filter(|(step, ..)| step % 2 == 0).count();
        wait_until("cases wait", || waiting() >= count);
    }

    /// Each case has one row and was reported once, and none that had finished ran again.
    fn assert_each_ran_once(&self, ran: Ran) {
        let ran = ran.assert_success();
        assert_eq!(ran.tests().len(), 8, "{}", ran.text());
        assert_eq!(self.suite.table().len(), 8);
        for step in 1..=8 {
            let row = self.suite.row(&format!("wait-step={step}"));
            assert_eq!(row["square"], (step * step).to_string());
            let starts = self.started().iter().filter(|it| it.0 == step).count();
            assert!(step % 2 == 0 || starts == 1, "{:?}", self.started());
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.control("stop");
    }
}

#[test]
#[ignore = "needs Slurm and root"]
fn a_cluster_gives_the_metrics_and_gate_findings_of_a_local_run() {
    let cluster = Cluster::start();
    cluster.suite.write("bench.toml", "[slurm]\npartition = 'local'\nshards = 6\nthrottle = 4\n");
    let ran = cluster.run(&["estimate", "synthesis", "--slurm", "--accept"]).assert_success();
    assert_eq!(ran.assert_says("1,000 cases in 6 tasks").tests().len(), 1002);
    assert_eq!(metrics(&cluster.suite.results()), local_metrics());

    let mut drifting = cluster.command(&["id=10", "--slurm", "--slurm-shards=2"]);
    finish(drifting.env("DRIFT", "1")).assert_failure().assert_says("--accept");
    assert_eq!(cluster.suite.table().iter().filter(|line| !line["gate"].is_empty()).count(), 20);
}

#[test]
#[ignore = "needs Slurm and root"]
fn a_killed_slurmd_costs_no_row_and_doubles_none() {
    let cluster = Cluster::start();
    let following = cluster.spawn(&WAITING);
    cluster.await_waiting(2);
    // The node's task dies with it, so only a retry can finish its cases.
    signal(cluster.kill_slurmd(), libc::SIGKILL);
    cluster.suite.write("go", "");
    cluster.assert_each_ran_once(following.into());
    assert_eq!(cluster.started().len(), 9);
}

#[test]
#[ignore = "needs Slurm and root"]
fn a_preempted_task_and_one_that_outlives_its_slurmd_give_each_case_one_row() {
    let cluster = Cluster::start();
    let following = cluster.spawn(&WAITING);
    cluster.await_waiting(2);
    let orphan = cluster.kill_slurmd();
    // As a pre-emption does.
    finish(cluster.aim(Command::new("scontrol")).args(["requeue", &cluster.task_on("n1")]))
        .assert_success();
    wait_until("a second attempt starts", || cluster.started().len() > 4);
    cluster.suite.write("go", "");
    cluster.assert_each_ran_once(following.into());
    wait_until("the orphan ends", || !is_alive(orphan));
}

#[test]
#[ignore = "needs Slurm and root"]
fn a_job_outlives_its_submitter_and_edits_and_a_lost_task_is_retried() {
    let cluster = Cluster::start();
    let mut submitter = cluster.spawn(&WAITING);
    cluster.await_waiting(2);
    submitter.kill().unwrap();
    submitter.wait().unwrap();
    signal(cluster.started()[0].2, libc::SIGKILL);
    cluster.suite.write("bench.toml", "timeout = '1ms'\nseed = 5\n");

    let attached = cluster.spawn(&["--attach"]);
    cluster.await_waiting(3);
    signal(attached.id(), libc::SIGINT);
    let interrupted = Ran::from(attached).assert_says("submitted again").assert_says("--cancel");
    assert_eq!(interrupted.code, Some(130));
    interrupted.command_with("--attach");
    cluster.suite.write("go", "");
    cluster.assert_each_ran_once(cluster.run(&["--attach"]));
    cluster.assert_each_ran_once(cluster.run(&["--attach"]));
}

#[test]
#[ignore = "needs Slurm and root"]
fn a_job_is_cancelled_and_an_impossible_one_is_refused() {
    let cluster = Cluster::start();
    let ran = cluster.run(&["id=10", "--slurm", "--cores=64"]).assert_failure();
    ran.assert_says("can never start");
    assert!(cluster.suite.runs().is_empty());
    let broken =
        cluster.run(&["id=10", "--slurm", "--slurm-shards=1", "--wrap=./absent", "--out=x"]);
    broken.assert_failure().assert_says("no case ended in 3 starts").assert_says("./absent");

    let limits = ["--detach", "--timeout=10m", "--memory=500MiB"];
    cluster.run(&[&WAITING[..], &limits].concat()).assert_success().assert_says("--attach");
    cluster.await_waiting(2);
    assert_eq!(cluster.squeue("%l %m"), "42:00 806M\n".repeat(2));
    cluster.run(&["--cancel"]).assert_success();
    wait_until("the queue is empty", || cluster.squeue("%i").is_empty());
    let table = cluster.suite.table();
    let with = |status: &str| table.iter().filter(|line| line["status"] == status).count();
    assert_eq!((with("passed"), with("not_run")), (2, 6));
}

#[test]
#[ignore = "needs Slurm and root"]
fn awkward_paths_and_names_reach_the_job_as_text() {
    let cluster = Cluster::start();
    let root = cluster.suite.root().join("it's \"$HOME\" `id` %j\\ x");
    fs::create_dir(&root).unwrap();
    fs::write(root.join("one.txt"), "").unwrap();
    let mut command = cluster.command(&["--ignored", "echo", "--slurm", "--rows=7"]);
    finish(command.env("CARGO_MANIFEST_DIR", &root)).assert_success();
    let table = read_csv(&root.join("bench-results/cluster/results-rows=7.csv"));
    let said: Vec<_> = table.iter().map(|line| &line["said"]).collect();
    assert_eq!(said, ["a b", "it's \"so\"", "$HOME `id` %j \\n"]);
    assert!(table.iter().all(|line| line["cap"] == "7" && line["files"] == "1"));
}
