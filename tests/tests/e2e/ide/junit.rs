//! JUnit XML, read by a real parser.

use bench_tests::sandbox;
use roxmltree::{Document, Node};

fn child<'a>(node: Node<'a, 'a>, tag: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(tag))
}

/// The test cases, once the suite's counts are seen to agree with them.
fn cases<'a>(document: &'a Document) -> Vec<Node<'a, 'a>> {
    let suite = child(document.root_element(), "testsuite").unwrap();
    let cases: Vec<_> = suite.children().filter(Node::is_element).collect();
    let stated = |name| suite.attribute(name).unwrap().parse::<usize>().unwrap();
    assert_eq!(stated("tests"), cases.len());
    for (name, tag) in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")] {
        assert_eq!(stated(name), cases.iter().filter_map(|&case| child(case, tag)).count());
    }
    cases
}

#[test]
fn names_messages_and_output_stay_text() {
    const MESSAGE: &str = "<a b=\"c\">&amp; ]]> \u{fffd}[31m \u{fffd} \u{fffd} 'é'\\";
    let sandbox = sandbox!("tools");
    let flags = ["scoring", "--show-output", "--junit=reports/junit.xml", "--format=junit"];
    let ran = sandbox.run(&flags).assert_failure();
    for text in [ran.stdout, sandbox.read("reports/junit.xml")] {
        let document = Document::parse(&text).unwrap();
        let cases = cases(&document);
        assert_eq!(cases.len(), 14);
        let part = |challenger: &str, tag| {
            let name = format!("scoring::{challenger}::text-label=<&\">");
            let case = cases.iter().find(|case| case.attribute("name") == Some(&name)).unwrap();
            child(*case, tag).unwrap()
        };
        assert!(part("failing", "failure").attribute("message").unwrap().ends_with(MESSAGE));
        assert!(part("failing", "failure").text().unwrap().contains("\nsecond line"));
        assert!(part("noisy", "system-out").text().unwrap().contains(MESSAGE));
        assert!(part("crashing", "system-out").text().unwrap().contains("about to crash"));
        assert!(part("skipping", "skipped").attribute("message").unwrap().contains(MESSAGE));
        assert_eq!(part("shelved", "skipped").attribute("message"), Some("too slow"));
    }
}

#[test]
fn a_test_that_never_ran_is_an_error() {
    let sandbox = sandbox!("tools");
    let flags = ["scoring", "--fail-fast", "--test-threads=1", "--junit=junit.xml"];
    sandbox.run(&flags).assert_failure();
    let text = sandbox.read("junit.xml");
    let document = Document::parse(&text).unwrap();
    assert!(child(*cases(&document).last().unwrap(), "error").is_some(), "{text}");
}
