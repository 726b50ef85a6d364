//! A statement's parameters, in a form that either database takes.

use rusqlite::types::{Value, ValueRef};

pub type Params<'a> = &'a [&'a dyn Param];

pub trait Param {
    fn value(&self) -> ValueRef<'_>;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$(&$param as &dyn $crate::store::param::Param),*] };
}
pub(super) use params;

macro_rules! integers {
    ($($kind:ty),*) => {$(
        impl Param for $kind {
            /// Neither database has more than 63 bits.
            fn value(&self) -> ValueRef<'_> {
                ValueRef::Integer((*self as i128).min(i64::MAX.into()) as i64)
            }
        }
    )*};
}
integers!(bool, i8, u8, u16, u32, i64, u64, usize);

macro_rules! bytes {
    ($($kind:ty => $variant:ident),*) => {$(
        impl Param for $kind {
            fn value(&self) -> ValueRef<'_> {
                ValueRef::$variant(self.as_ref())
            }
        }
    )*};
}
bytes!(str => Text, String => Text, [u8] => Blob, Vec<u8> => Blob, [u8; 16] => Blob, [u8; 32] => Blob);

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> ValueRef<'_> {
        T::value(self)
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

impl Param for Value {
    fn value(&self) -> ValueRef<'_> {
        self.into()
    }
}
