//! Each mistake in an attribute gives one compile error, at the token, that says how to mend it.

#[test]
fn mistakes_give_one_error_each() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
