//! OpenML, against recorded replies.

use bench_core::data::{
    Cache,
    openml::{self, Client, Problem, Task},
};

use crate::{
    openml_server::{Server, replay, response},
    support::{assert_fails, shared},
};

#[test]
#[ignore = "needs ../shared"]
fn tasks_load_once_and_then_need_no_network() {
    let (server, folder) = (Server::openml(shared("openml")), tempfile::tempdir().unwrap());
    for offline in [false, true] {
        let client = Client::new(&server.url, Cache::at(folder.path()).offline(offline));
        assert_eq!(client.suite(99).unwrap(), openml::tasks([1, 2, 3]));

        let iris = client.load(Task::new(59)).unwrap();
        assert_eq!((&*iris.name, iris.problem), ("iris", Problem::Classification));
        assert_eq!(iris.table.matrix(&iris.features).unwrap().dim(), (150, 4));
        assert_eq!(iris.table.labels(&iris.target).unwrap().names.len(), 3);
        assert_eq!(iris.folds.get(0).unwrap().test[..3], [43, 14, 37]);

        let anneal = client.load("1".parse().unwrap()).unwrap();
        assert_eq!(anneal.table.one_hot(&anneal.features).unwrap().nrows(), 898);

        let vineyard = client.load(Task::new(632)).unwrap();
        assert_eq!((vineyard.problem, vineyard.folds.count()), (Problem::Regression, 10));
        assert_eq!(vineyard.features, ["lugs_1989", "lugs_1990"]);
        assert_eq!(server.requests(), 13);
    }
    let client = Client::new(&server.url, Cache::at(folder.path()));
    assert_fails(client.load(Task::new(2)), &["OpenML task 2", "412", "No results"]);
    assert_fails(client.suite("../99"), &["no id or alias"]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_bad_reply_is_an_error_and_is_not_kept() {
    for (part, body, cause) in [
        ("/task/", "<html>Down for maintenance</html>", "no task_type"),
        ("/download/", "@relation iris\n@attribute class real\n@data\n1\n", "MD5"),
        ("/api_splits/", "type,rowid,fold\nTRAIN,0,0\nTEST,1,0\n", "declares 10"),
    ] {
        let (recordings, mut is_broken) = (shared("openml"), true);
        let server = Server::start(move |url, path| {
            if path.contains(part) && std::mem::take(&mut is_broken) {
                response(200, body.as_bytes())
            } else {
                replay(&recordings, url, path)
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let client = Client::new(&server.url, Cache::at(folder.path()));
        assert_fails(client.load(Task::new(59)), &[cause]);
        assert_eq!(client.load(Task::new(59)).unwrap().folds.count(), 10);
    }
}

#[test]
fn a_suite_of_one_task_lists_and_servers_do_not_share_replies() {
    let folder = tempfile::tempdir().unwrap();
    let servers = [7, 8].map(|id| {
        let reply = format!(r#"{{"study": {{"tasks": {{"task_id": "{id}"}}}}}}"#);
        Server::start(move |_, _| response(200, reply.as_bytes()))
    });
    let list = |server: &Server| Client::new(&server.url, Cache::at(folder.path())).suite("CC18");
    assert_eq!(list(&servers[0]).unwrap(), [Task::new(7)]);
    assert_eq!(list(&servers[1]).unwrap()[0].to_string(), "8");
}
