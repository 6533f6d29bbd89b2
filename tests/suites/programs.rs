//! Outside programs as challengers. The tests write the scripts.

use std::collections::BTreeMap;

use bench_core::{
    Value, ensure,
    ndarray::{Array1, Array2, array, s},
    prelude::*,
    program::{Process, Program},
};

bench_core::main!();

#[challenger(version(shell_script().version()?))]
fn shell(seed: Seed, limits: Limits) -> Result<Process> {
    start(shell_script(), seed, limits)
}

fn shell_script() -> Program {
    Program::new("sh").script("program.sh")
}

#[challenger(required = [false, true])]
fn absent(required: bool, seed: Seed, limits: Limits) -> Result<Process> {
    Program::new("bench-core-has-no-such-program").required(required).start(seed, limits)
}

#[challenger(tags("python"))]
fn python(seed: Seed, limits: Limits) -> Result<Process> {
    start(Program::python("scripts/script.py"), seed, limits)
}

fn start(program: Program, seed: Seed, limits: Limits) -> Result<Process> {
    program.env("FULL_SEED", seed.get().to_string()).start(seed, limits)
}

#[protocol]
fn work(program: &mut Process, bag: &Bag) -> Result<()> {
    let reply = bag.step("work", || program.call("work").run())?;
    bag.record("answer", reply.value()?);
    bag.record("own_ms", reply.time());
    Ok(())
}

#[protocol]
fn echo(program: &mut Process, bag: &Bag) -> Result<()> {
    let matrix = array![[1.5, f64::NAN, -0.0], [f64::INFINITY, 5.0, 6.0]];
    let sent = matrix.slice(s![..;-1, ..]).reversed_axes();
    let received: Array2<f64> = program.call("echo").array("x", sent).run()?.array()?;
    ensure!(received.mapv(f64::to_bits) == sent.mapv(f64::to_bits), "{received} is not {sent}");
    bag.record("echoed", received.len());
    Ok(())
}

#[protocol(challengers("python"))]
fn exchange(program: &mut Process, bag: &Bag) -> Result<()> {
    let call = program.call("describe").array("labels", &[3_usize, 4]).array("flags", &[true]);
    let reply = call.run()?;
    bag.record("types", reply.get("types")?.value()?);
    bag.record("sum", reply.get("pair")?.get("0")?.number()?);
    bag.record("doubled", reply.get("pair")?.get("1")?.array().map(|it: Array1<f64>| it.sum())?);

    let named = Value::Map([("float".to_owned(), "é\n\"".into())].into());
    let numbers = [f64::NAN.into(), f64::NEG_INFINITY.into(), 1.0.into(), u64::MAX.into()];
    let sent = Value::List(numbers.into_iter().chain([named, Value::Missing]).collect());
    let values =
        (f64::NAN, f64::NEG_INFINITY, 1.0, u64::MAX, BTreeMap::from([("float", "é\n\"")]), ());
    let received = program.call("echo").value("x", values).run()?.value()?;
    ensure!(received == sent, "{received:?} is not {sent:?}");

    let errors = [
        ("unknown", program.call("nonesuch").run().err()),
        ("twice", program.call("echo").value("x", 1).array("x", &[1]).run().err()),
        (
            "no_array",
            program.call("echo").value("x", 1).run()?.array().map(|_: Array1<f64>| ()).err(),
        ),
        ("no_entry", reply.get("typo").err()),
    ];
    for (name, error) in errors {
        bag.record(name, error.map(|error| format!("{error:#}")));
    }
    Ok(())
}
