//! Your own steps from one record, or many, to another.
//!
//! A transform with an inverse carries a value that does not serialize as it is into the bag, and
//! out of its row again.
//!
//! ```
//! use bench_core::{ndarray::Array1, results::transform::{self, Invertible, Transform}};
//!
//! let as_list = transform::from_fn(|array: &Array1<f64>| Ok(array.to_vec()))
//!     .with_inverse(|list| Ok(Array1::from(list.clone())));
//! let stored = as_list.apply(&Array1::ones(2))?;
//! assert_eq!(as_list.invert(&stored)?, Array1::<f64>::ones(2));
//! # Ok::<(), bench_core::Error>(())
//! ```
//!
//! Without one, the same call does not compile:
//!
//! ```compile_fail,E0599
//! use bench_core::{ndarray::Array1, results::transform::{self, Invertible, Transform}};
//!
//! let as_list = transform::from_fn(|array: &Array1<f64>| Ok(array.to_vec()));
//! let stored = as_list.apply(&Array1::ones(2))?;
//! assert_eq!(as_list.invert(&stored)?, Array1::<f64>::ones(2));
//! # Ok::<(), bench_core::Error>(())
//! ```

use std::marker::PhantomData;

use crate::Result;

/// A step from one type to another. With a `Vec` as its input it takes many records to one, and
/// with one as its output too, many to many.
pub trait Transform {
    /// What it takes.
    type Input;
    /// What it gives.
    type Output;

    /// Takes the step.
    fn apply(&self, input: &Self::Input) -> Result<Self::Output>;

    /// This step, then `next`. The chain is invertible if both are.
    fn then<T: Transform<Input = Self::Output>>(self, next: T) -> Chain<Self, T>
    where
        Self: Sized,
    {
        Chain(self, next)
    }

    /// This step on each of many records. That is invertible if this is.
    fn each(self) -> Each<Self>
    where
        Self: Sized,
    {
        Each(self)
    }

    /// This step, made [`Invertible`] by a function that undoes it.
    fn with_inverse<F>(self, inverse: F) -> WithInverse<Self, F>
    where
        Self: Sized,
        F: Fn(&Self::Output) -> Result<Self::Input>,
    {
        WithInverse(self, inverse)
    }
}

/// A transform that can be undone.
#[diagnostic::on_unimplemented(
    message = "this transform has no inverse",
    note = "give it one with `.with_inverse(...)`; a chain needs one for each of its steps"
)]
pub trait Invertible: Transform {
    /// The input that gave `output`.
    fn invert(&self, output: &Self::Output) -> Result<Self::Input>;
}

/// A transform that calls a function.
pub fn from_fn<I, O, F: Fn(&I) -> Result<O>>(function: F) -> FromFn<I, F> {
    FromFn(function, PhantomData)
}

/// See [`from_fn`].
pub struct FromFn<I, F>(F, PhantomData<fn(&I)>);

/// See [`Transform::then`].
pub struct Chain<A, B>(A, B);

/// See [`Transform::each`].
pub struct Each<T>(T);

/// See [`Transform::with_inverse`].
pub struct WithInverse<T, F>(T, F);

impl<I, O, F: Fn(&I) -> Result<O>> Transform for FromFn<I, F> {
    type Input = I;
    type Output = O;

    fn apply(&self, input: &I) -> Result<O> {
        (self.0)(input)
    }
}

impl<A: Transform, B: Transform<Input = A::Output>> Transform for Chain<A, B> {
    type Input = A::Input;
    type Output = B::Output;

    fn apply(&self, input: &A::Input) -> Result<B::Output> {
        self.1.apply(&self.0.apply(input)?)
    }
}

impl<A: Invertible, B: Invertible<Input = A::Output>> Invertible for Chain<A, B> {
    fn invert(&self, output: &B::Output) -> Result<A::Input> {
        self.0.invert(&self.1.invert(output)?)
    }
}

impl<T: Transform> Transform for Each<T> {
    type Input = Vec<T::Input>;
    type Output = Vec<T::Output>;

    fn apply(&self, inputs: &Self::Input) -> Result<Self::Output> {
        inputs.iter().map(|input| self.0.apply(input)).collect()
    }
}

impl<T: Invertible> Invertible for Each<T> {
    fn invert(&self, outputs: &Self::Output) -> Result<Self::Input> {
        outputs.iter().map(|output| self.0.invert(output)).collect()
    }
}

impl<T: Transform, F> Transform for WithInverse<T, F> {
    type Input = T::Input;
    type Output = T::Output;

    fn apply(&self, input: &T::Input) -> Result<T::Output> {
        self.0.apply(input)
    }
}

impl<T: Transform, F: Fn(&T::Output) -> Result<T::Input>> Invertible for WithInverse<T, F> {
    fn invert(&self, output: &T::Output) -> Result<T::Input> {
        (self.1)(output)
    }
}
