//! The keys that a request may mean, in the order in which they win.

use crate::{
    Found, Stall, Table, Target,
    evaluate::Evaluation,
    key::{self, PASTED_ENDINGS, QuerySorter},
    shapes::{Kinds, Shapes, kind},
    target::leads_to,
};
use carom_link::unicode;
use percent_encoding::percent_decode;
use std::ops::Range;

/// A spelling is a number below this, and a lower one wins. Each of its four bits stands for one way
/// in which a key differs from the request.
pub const SPELLINGS: u8 = 16;
/// A trailing slash is added or dropped.
const SLASH_TOGGLED: u8 = 8;
const WITHOUT_QUERY: u8 = 4;
const WITHOUT_DOMAIN: u8 = 2;
const CASE_IGNORED: u8 = 1;
/// Every choice among so many of a request's parameters is tried.
const PARAMETERS_MAX: usize = 7;
const PARAMETER_BYTES_MAX: usize = 256;
/// As in `(see go.example/abc).`
const PASTED_BYTES_MAX: usize = 3;

#[derive(Default)]
pub struct Speller {
    path: Vec<u8>,
    pub key: Vec<u8>,
    query: QuerySorter,
    /// Where those of the request's parameters lie that some key may have.
    parameters: Vec<Range<usize>>,
    /// Some of them, as a query.
    chosen: Vec<u8>,
}

impl Speller {
    /// Writes to `self.key` the first spelling of a kind that the table has, if it is the path
    /// as it was sent.
    pub fn first(&mut self, kinds: Kinds, target: Target<'_>) -> Option<u8> {
        if !self.decode(target) {
            return None;
        }
        (0..SLASH_TOGGLED).find(|&spelling| self.spell(spelling, kinds, target))
    }

    /// Tries the spellings from `from` on, then all again without pasted punctuation, and then
    /// those of the paths that look the same.
    pub fn search<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        from: u8,
        evaluation: &mut Evaluation<'_>,
    ) -> Result<Option<Found<'t>>, Stall> {
        let target = evaluation.target;
        if !self.decode(target) {
            return Ok(None);
        }
        let look_alikes = unicode::look_alikes(&self.path);
        let mut hit = self.search_path(table, from, evaluation)?;
        let is_as_sent = hit.is_some_and(|(_, spelling)| spelling < SLASH_TOGGLED);
        for _ in 0..PASTED_BYTES_MAX {
            if hit.is_none() && self.path.pop_if(|last| PASTED_ENDINGS.contains(last)).is_some() {
                hit = self.search_path(table, 0, evaluation)?;
            }
        }
        for path in look_alikes {
            if hit.is_none() {
                self.path = path.into();
                hit = self.search_path(table, 0, evaluation)?;
            }
        }
        // A link from `/a` to `/a/` must not catch `/a/`, and loop.
        let found = hit.map(|(found, _)| found);
        Ok(found.filter(|found| is_as_sent || !leads_to(found.record.destination, target)))
    }

    /// The first link for `self.path`, and the spelling that has found it.
    fn search_path<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        from: u8,
        evaluation: &mut Evaluation<'_>,
    ) -> Result<Option<(Found<'t>, u8)>, Stall> {
        let target = evaluation.target;
        let kinds = table.kinds(target.host);
        for spelling in from..SPELLINGS {
            let mut found = None;
            if spelling % SLASH_TOGGLED == WITHOUT_QUERY && target.query.contains(&b'&') {
                found = self.search_parts_of_query(table, spelling - WITHOUT_QUERY, evaluation)?;
            }
            if found.is_none() && self.spell(spelling, kinds, target) {
                found = self.look_up(table, evaluation)?;
            }
            if let Some(found) = found {
                return Ok(Some((found, spelling)));
            }
        }
        Ok(None)
    }

    /// The key that has the most of the request's parameters, and no others. `first` is the first of
    /// the spellings that have a query.
    fn search_parts_of_query<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        first: u8,
        evaluation: &mut Evaluation<'_>,
    ) -> Result<Option<Found<'t>>, Stall> {
        let target = evaluation.target;
        let kinds = table.kinds(target.host);
        if (kinds.this_host | kinds.any_host) & Shapes::WITH_QUERY == 0 {
            return Ok(None);
        }
        self.find_parameters(&table.shapes, target.query);
        let count = self.parameters.len() as u32;
        let mut chosen = std::mem::take(&mut self.chosen);
        for size in (1..=count).rev() {
            for choice in (1..1u32 << count).filter(|choice| choice.count_ones() == size) {
                chosen.clear();
                for (at, parameter) in self.parameters.iter().enumerate() {
                    if choice >> at & 1 == 1 {
                        chosen.extend(target.query[parameter.clone()].iter().chain(b"&"));
                    }
                }
                for spelling in first..first + WITHOUT_QUERY {
                    if self.spell(spelling, kinds, Target { query: &chosen, ..target })
                        && let Some(found) = self.look_up(table, evaluation)?
                    {
                        self.chosen = chosen;
                        return Ok(Some(found));
                    }
                }
            }
        }
        self.chosen = chosen;
        Ok(None)
    }

    fn find_parameters(&mut self, shapes: &Shapes, query: &[u8]) {
        self.parameters.clear();
        let mut start = 0;
        for pair in query.split(|&byte| byte == b'&') {
            let name = pair.split(|&byte| byte == b'=').next().unwrap_or_default();
            if self.parameters.len() < PARAMETERS_MAX
                && !pair.is_empty()
                && pair.len() <= PARAMETER_BYTES_MAX
                && shapes.may_have_query_name(percent_decode(name))
            {
                self.parameters.push(start..start + pair.len());
            }
            start += pair.len() + 1;
        }
    }

    #[inline]
    fn look_up<'t, B: AsRef<[u8]>>(
        &self,
        table: &'t Table<B>,
        evaluation: &mut Evaluation<'_>,
    ) -> Result<Option<Found<'t>>, Stall> {
        match table.get_hashed(table.snapshot().hash(&self.key), &self.key)? {
            Some(record) => evaluation.evaluate(record),
            None => Ok(None),
        }
    }

    /// False if no key can have this path.
    fn decode(&mut self, target: Target<'_>) -> bool {
        self.path.clear();
        self.path.extend(percent_decode(target.path));
        key::is_clean(&self.path)
    }

    /// Writes the spelling's key to `self.key`. False if the table cannot have such a key.
    #[inline]
    fn spell(&mut self, spelling: u8, kinds: Kinds, target: Target<'_>) -> bool {
        let toggled = spelling & SLASH_TOGGLED != 0;
        let with_query = spelling & WITHOUT_QUERY == 0;
        let any_host = spelling & WITHOUT_DOMAIN != 0;
        let folded = spelling & CASE_IGNORED != 0;
        let (path, slash): (&[u8], &[u8]) = match self.path.strip_suffix(b"/") {
            Some(shorter) if toggled => (shorter, b""),
            None if toggled => (&self.path, b"/"),
            _ => (&self.path, b""),
        };
        let kind = kind(folded, with_query, !slash.is_empty() || path.ends_with(b"/"));
        let present = if any_host { kinds.any_host } else { kinds.this_host };
        if present & kind == 0 || (with_query && target.query.is_empty()) {
            return false;
        }
        self.key.clear();
        if folded {
            key::push_lowercase(&mut self.key, path);
        } else {
            self.key.extend_from_slice(path);
        }
        self.key.extend_from_slice(slash);
        key::push_domain(&mut self.key, if any_host { b"" } else { target.host });
        let clean = !with_query || self.query.push(&mut self.key, target.query, folded);
        if folded {
            self.key.push(key::FOLDED);
        }
        clean
    }
}
