//! Parameters and results, in a form that every database has.

use crate::Error;
use serde::{Serialize, de::DeserializeOwned};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
        }
    }

    /// Of a text or of bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Bytes(bytes) => Some(bytes),
            Self::Null | Self::Integer(_) => None,
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.as_bytes().map_or(0, <[u8]>::len)
    }
}

pub trait ToValue {
    fn to_value(&self) -> Value<'_>;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$($crate::store::value::ToValue::to_value(&$param)),*] };
}
pub(super) use params;

/// What [`Row::take_json`] reads.
pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain fields, written to memory")
}

/// One column of a result. MySQL does not tell text from bytes, so no cell does.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Bytes(&'a [u8]),
}

/// A row as its driver holds it.
pub trait Cells {
    /// `None` if there is no such column, or it has a type that no table of ours has.
    fn cell(&self, column: usize) -> Option<Cell<'_>>;
}

impl Cells for Vec<Value<'_>> {
    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        Some(match self.get(column)? {
            Value::Null => Cell::Null,
            Value::Integer(number) => Cell::Integer(*number),
            Value::Text(text) => Cell::Bytes(text.as_bytes()),
            Value::Bytes(bytes) => Cell::Bytes(bytes),
        })
    }
}

/// Gives its columns from left to right.
pub struct Row<'a> {
    cells: &'a dyn Cells,
    next_column: usize,
}

impl<'a> Row<'a> {
    pub fn new(cells: &'a dyn Cells) -> Self {
        Self { cells, next_column: 0 }
    }

    pub fn skip(&mut self) {
        self.next_column += 1;
    }

    /// For a column of JSON. A NULL is read as JSON's null.
    pub fn take_json<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let text = self.take::<Option<String>>()?;
        serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|cause| {
            let column = self.next_column;
            Error::Unavailable(format!("the store is damaged: column {column} of a row: {cause}"))
        })
    }

    pub fn take<T: FromCell>(&mut self) -> Result<T, Error> {
        let value = self.cells.cell(self.next_column).and_then(T::from_cell);
        self.next_column += 1;
        value.ok_or_else(|| {
            Error::Unavailable(format!(
                "the store is damaged: column {} of a row is no {}",
                self.next_column,
                std::any::type_name::<T>()
            ))
        })
    }
}

pub trait FromCell: Sized {
    fn from_cell(cell: Cell<'_>) -> Option<Self>;
}

macro_rules! integers {
    ($($kind:ty),*) => {$(
        impl ToValue for $kind {
            /// No database has more than 63 bits.
            fn to_value(&self) -> Value<'_> {
                Value::Integer(i64::try_from(*self).unwrap_or(i64::MAX))
            }
        }

        impl FromCell for $kind {
            fn from_cell(cell: Cell<'_>) -> Option<Self> {
                let Cell::Integer(number) = cell else { return None };
                Self::try_from(number).ok()
            }
        }
    )*};
}
integers!(u8, u16, u32, i64, u64, usize);

impl ToValue for bool {
    fn to_value(&self) -> Value<'_> {
        Value::Integer((*self).into())
    }
}

impl ToValue for str {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl ToValue for String {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl ToValue for [u8] {
    fn to_value(&self) -> Value<'_> {
        Value::Bytes(self.into())
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl FromCell for bool {
    fn from_cell(cell: Cell<'_>) -> Option<Self> {
        i64::from_cell(cell).map(|number| number != 0)
    }
}

impl FromCell for Vec<u8> {
    fn from_cell(cell: Cell<'_>) -> Option<Self> {
        let Cell::Bytes(bytes) = cell else { return None };
        Some(bytes.into())
    }
}

impl<const BYTES: usize> FromCell for [u8; BYTES] {
    fn from_cell(cell: Cell<'_>) -> Option<Self> {
        Vec::from_cell(cell)?.try_into().ok()
    }
}

impl FromCell for String {
    fn from_cell(cell: Cell<'_>) -> Option<Self> {
        Self::from_utf8(Vec::from_cell(cell)?).ok()
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell<'_>) -> Option<Self> {
        match cell {
            Cell::Null => Some(None),
            _ => T::from_cell(cell).map(Some),
        }
    }
}
