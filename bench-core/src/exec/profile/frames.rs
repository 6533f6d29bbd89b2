//! Cutting the harness's frames off sampled stacks.

use std::hint::black_box;

use crate::{os::Stacks, suite::Origin};

/// A frame that marks where the user's protocol is called.
#[inline(never)]
pub(in crate::exec) fn protocol_starts_here<T>(call: impl FnOnce() -> T) -> T {
    black_box(call())
}

/// A frame that marks where the user's challenger is built.
#[inline(never)]
pub(in crate::exec) fn challenger_starts_here<T>(call: impl FnOnce() -> T) -> T {
    black_box(call())
}

/// Frames that only lead from the harness, or from a thread's start, to the user's code.
fn is_glue(name: &str) -> bool {
    const PARTS: [&str; 12] = [
        "bench_core::exec",
        "{closure",
        "{{closure}}",
        "call_once",
        "__INVENTORY",
        "clone3",
        "start_thread",
        "thread_start",
        "std::thread::",
        "std::sys::",
        "std::panic",
        "__rust_",
    ];
    let is_own_closure = name.contains("::{{closure}}")
        && !["std::", "core::", "bench_core::", "<"].iter().any(|it| name.starts_with(it));
    (PARTS.iter().any(|part| name.contains(part)) && !is_own_closure)
        || name.contains("__INVENTORY")
}

/// Roots each stack at the protocol or the challenger's function, and drops the harness's own work.
/// A stack from another thread goes under the protocol.
pub(super) fn trim(stacks: Stacks, protocol: &Origin, challenger: Option<&Origin>) -> Stacks {
    let mut trimmed = Stacks::new();
    for (names, count) in stacks {
        let after = |marker: &str| {
            names.iter().rposition(|name| name.contains(marker)).map(|at| &names[at + 1..])
        };
        let built = || challenger.zip(after("challenger_starts_here"));
        let is_harness =
            || after("bench_core::exec").or_else(|| after("profiled_rounds")).is_some();
        let (origin, below) =
            match after("protocol_starts_here").map(|below| (protocol, below)).or_else(built) {
                Some(found) => found,
                None if is_harness() => continue,
                None => (protocol, &names[..]),
            };
        // An optimised build may have inlined the function itself, so its frame is put back.
        let root = format!("{}::{}", origin.module, origin.function);
        let below = below
            .iter()
            .skip_while(|name| is_glue(name) || **name == root || *name == origin.function);
        *trimmed.entry([&root].into_iter().chain(below).cloned().collect()).or_default() += count;
    }
    trimmed
}
