//! The texts of the few fields that a row has, out of the many that it could have.

use crate::columns::{FIELDS, Field};
use smallvec::SmallVec;

const _: () = assert!(FIELDS <= u64::BITS as usize);

#[derive(Clone, Default)]
pub struct Texts<'a> {
    /// One bit for each field that is not empty.
    present: u64,
    /// In the order of those bits.
    texts: SmallVec<[&'a str; 6]>,
}

impl<'a> Texts<'a> {
    /// `number` is the field's, and higher than all before it.
    #[inline]
    pub fn push(&mut self, number: usize, text: &'a str) {
        assert_eq!(self.present >> number, 0, "the fields come in their order");
        if !text.is_empty() {
            self.present |= 1 << number;
            self.texts.push(text);
        }
    }

    #[inline(always)]
    pub fn get(&self, field: Field) -> &'a str {
        let bit = 1 << field as usize;
        if self.present & bit == 0 {
            return "";
        }
        self.texts[(self.present & (bit - 1)).count_ones() as usize]
    }

    #[inline]
    pub fn has_only(&self, fields: &[Field]) -> bool {
        fields.iter().fold(self.present, |rest, &field| rest & !(1 << field as usize)) == 0
    }
}
