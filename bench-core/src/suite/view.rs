//! Lending a type-erased challenger or dataset as the type that a protocol asks for.

use std::{
    any::{Any, TypeId, type_name},
    marker::PhantomData,
    ops::{Deref, DerefMut},
    rc::Rc,
    sync::Arc,
};

/// A type, to match by and to name in errors.
#[derive(Clone, Copy)]
pub struct TypeKey {
    id: TypeId,
    pub(crate) name: &'static str,
}

impl TypeKey {
    pub fn of<T: ?Sized + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>() }
    }
}

impl PartialEq for TypeKey {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

type Shared<T> = Box<dyn Fn(&dyn Any) -> &T>;
type Exclusive<T> = Box<dyn Fn(&mut dyn Any) -> &mut T>;

const MATCHED: &str = "the plan matched these types";

/// One type that a held value can be borrowed as.
pub struct View {
    pub(crate) target: TypeKey,
    /// A `Shared` or an `Exclusive` of the target.
    lend: Box<dyn Any>,
}

impl View {
    pub fn shared<H: 'static, T: ?Sized + 'static>(borrow: fn(&H) -> &T) -> Self {
        let lend: Shared<T> = Box::new(move |held| borrow(held.downcast_ref().expect(MATCHED)));
        Self { target: TypeKey::of::<T>(), lend: Box::new(lend) }
    }

    pub fn exclusive<H: 'static, T: ?Sized + 'static>(borrow: fn(&mut H) -> &mut T) -> Self {
        let lend: Exclusive<T> = Box::new(move |held| borrow(held.downcast_mut().expect(MATCHED)));
        Self { target: TypeKey::of::<T>(), lend: Box::new(lend) }
    }

    pub(crate) fn lend_shared<'a, T: ?Sized + 'static>(&self, held: &'a dyn Any) -> &'a T {
        self.lend.downcast_ref::<Shared<T>>().expect(MATCHED)(held)
    }

    pub(crate) fn lend_exclusive<'a, T: ?Sized + 'static>(
        &self,
        held: &'a mut dyn Any,
    ) -> &'a mut T {
        self.lend.downcast_ref::<Exclusive<T>>().expect(MATCHED)(held)
    }
}

/// Lets generated code ask what a type can do. A method called on `&Probe<T>` resolves to the
/// trait implemented for `Probe<T>` if `T` meets its bounds, and else to the one for `&Probe<T>`.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(PhantomData);
}

/// Types that also match as what they hold. A user's own `Deref` does not count.
pub trait Container: Deref + 'static {}

impl Container for String {}
impl<T: 'static> Container for Vec<T> {}
impl<T: ?Sized + 'static> Container for Box<T> {}
impl<T: ?Sized + 'static> Container for Rc<T> {}
impl<T: ?Sized + 'static> Container for Arc<T> {}
impl<T: ?Sized> Container for &'static T {}

pub trait InnerShared {
    fn inner_shared(&self) -> Option<View>;
}

impl<H: Container> InnerShared for Probe<H> {
    fn inner_shared(&self) -> Option<View> {
        Some(View::shared(H::deref))
    }
}

pub trait NoInnerShared {
    fn inner_shared(&self) -> Option<View> {
        None
    }
}

impl<H> NoInnerShared for &Probe<H> {}

pub trait InnerExclusive {
    fn inner_exclusive(&self) -> Option<View>;
}

impl<H: Container + DerefMut> InnerExclusive for Probe<H> {
    fn inner_exclusive(&self) -> Option<View> {
        Some(View::exclusive(H::deref_mut))
    }
}

pub trait NoInnerExclusive {
    fn inner_exclusive(&self) -> Option<View> {
        None
    }
}

impl<H> NoInnerExclusive for &Probe<H> {}
