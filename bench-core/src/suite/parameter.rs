//! The values of parameters, with their types erased.

use std::{any::Any, fmt::Display, rc::Rc, str::FromStr};

use anyhow::ensure;

use super::{DataFile, Probe};
use crate::{
    Result,
    model::{Param, Value, escape_controls, track_input},
};

/// The most values that one parameter may have. It stops an endless iterator.
const MAX_VALUES: usize = 2_000_000;

/// How `None` is named, and given to `--param`.
const NONE: &str = "none";

/// What may stand in the list of a parameter whose argument is a `T`.
#[diagnostic::on_unimplemented(
    message = "these values are `{Self}`, but the argument takes `{T}`",
    label = "make the values and the argument one type"
)]
pub trait ValueFor<T> {
    fn convert(self) -> T;
}

impl<T> ValueFor<T> for T {
    fn convert(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone> ValueFor<T> for &T {
    fn convert(self) -> T {
        self.clone()
    }
}

#[diagnostic::do_not_recommend]
impl ValueFor<String> for &str {
    fn convert(self) -> String {
        self.to_owned()
    }
}

#[diagnostic::do_not_recommend]
impl ValueFor<&'static str> for String {
    fn convert(self) -> &'static str {
        self.leak()
    }
}

pub fn values<T, I: IntoIterator<Item: ValueFor<T>>>(values: I) -> Result<Vec<T>> {
    let values: Vec<T> = values.into_iter().take(MAX_VALUES + 1).map(ValueFor::convert).collect();
    ensure!(values.len() <= MAX_VALUES, "a parameter has over {MAX_VALUES} values; give it fewer");
    Ok(values)
}

/// The type of a parameter. `Form` only keeps the two implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter",
    label = "implement `Clone` and `Display` for it: its text goes into the name of the case"
)]
pub trait ParameterType<Form>: Clone + 'static {
    fn describe(&self, key: &str) -> Described;
}

/// A value as the table has it, and as `--param` names it.
pub struct Described(pub(super) Param, String);

pub struct Plain;
pub struct Optional;

#[diagnostic::do_not_recommend]
impl<T: Clone + Display + 'static> ParameterType<Plain> for T {
    fn describe(&self, key: &str) -> Described {
        describe(key, self, self.to_string())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone + Display + 'static> ParameterType<Optional> for Option<T> {
    fn describe(&self, key: &str) -> Described {
        match self {
            Some(value) => describe(key, value, value.to_string()),
            None => Described(Param::new(key, Value::Missing, NONE), NONE.to_owned()),
        }
    }
}

/// Numbers and booleans keep their type in the table, and a file has its own kind of name.
pub(super) fn describe(key: &str, value: &dyn Any, text: String) -> Described {
    macro_rules! is_one_of {
        ($($ty:ty),*) => { $(value.is::<$ty>())||* };
    }
    let typed = if is_one_of!(usize, i32, u32, u64, i64, u8, i8, u16, i16, isize, u128, i128) {
        text.parse().ok().map(Value::Int)
    } else if is_one_of!(f64, f32) {
        text.parse().ok().map(Value::Float)
    } else {
        value.downcast_ref().copied().map(Value::Bool)
    };
    let mut param = Param::new(key, typed.unwrap_or_else(|| text.as_str().into()), &text);
    match value.downcast_ref::<DataFile>() {
        Some(file) => {
            param.suffix = format!("-{}", escape_controls(file.name()));
            Described(param, file.name().to_owned())
        }
        None => Described(param, text),
    }
}

/// One value of one parameter.
pub(crate) struct Choice {
    held: Box<dyn Any>,
    pub param: Param,
    /// How `--param` names it.
    pub text: String,
}

impl Choice {
    fn new<T: ParameterType<Form>, Form>(key: &str, value: T) -> Self {
        let Described(param, text) = value.describe(key);
        Self { held: Box::new(value), param, text }
    }
}

type Parser<T> = fn(&str) -> Result<T, String>;
type ChoiceParser = Box<dyn Fn(&str) -> Result<Choice, String>>;

/// One parameter, with its declared values.
pub struct Parameter {
    pub(crate) key: &'static str,
    pub(crate) choices: Vec<Choice>,
    /// Makes a new value from text, where the type allows.
    pub(crate) parse: Option<ChoiceParser>,
}

impl Parameter {
    pub fn new<T: ParameterType<Form>, Form>(
        key: &'static str,
        values: &mut dyn Iterator<Item = &T>,
        parser: Option<Parser<T>>,
    ) -> Self {
        let erase = |parse: Parser<T>| -> ChoiceParser {
            Box::new(move |text| Ok(Choice::new(key, parse(text)?)))
        };
        let choices = values.map(|value| Choice::new(key, value.clone())).collect();
        Self { key, choices, parse: parser.map(erase) }
    }
}

/// One value for each parameter of an item, in the order of declaration.
#[derive(Clone, Default)]
pub struct Values(pub(crate) Vec<Rc<Choice>>);

impl Values {
    pub fn get<T: Clone + 'static>(&self, index: usize) -> T {
        self.0[index].held.downcast_ref::<T>().expect("one macro wrote both types").clone()
    }

    /// The files among them.
    pub(crate) fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.0.iter().filter_map(|choice| {
            let optional = || choice.held.downcast_ref::<Option<DataFile>>()?.as_ref();
            choice.held.downcast_ref::<DataFile>().or_else(optional)
        })
    }

    /// Declares the files among them as inputs of the running case.
    pub(crate) fn track_files(&self) {
        self.files().for_each(track_input);
    }
}

fn parse<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("it is not a valid `{}`", std::any::type_name::<T>()))
}

pub trait PlainParser<T> {
    fn parser(&self) -> Option<Parser<T>>;
}

impl<T: FromStr> PlainParser<T> for Probe<T> {
    fn parser(&self) -> Option<Parser<T>> {
        Some(parse)
    }
}

pub trait OptionParser<T> {
    fn parser(&self) -> Option<Parser<T>>;
}

impl<T: FromStr> OptionParser<Option<T>> for Probe<Option<T>> {
    fn parser(&self) -> Option<Parser<Option<T>>> {
        Some(|text| (!text.eq_ignore_ascii_case(NONE)).then(|| parse(text)).transpose())
    }
}

pub trait StrParser {
    fn parser(&self) -> Option<Parser<&'static str>> {
        Some(|text| Ok(text.to_owned().leak()))
    }
}

impl StrParser for Probe<&'static str> {}

pub trait NoParser<T> {
    fn parser(&self) -> Option<Parser<T>> {
        None
    }
}

impl<T> NoParser<T> for &Probe<T> {}
