//! What a link with an extension answers for one visit: its schedule, its routes and its splits.
//!
//! This is the only evaluator. Engines and the commands that explain an answer all come here.

mod asked;
mod budget;
mod conditions;
mod device;
mod expressions;
mod headers;
mod named;
mod visitor;

pub(crate) use asked::Asked;
pub use expressions::{Compiled, Compiler, Uncompiled};
pub use visitor::{Visit, Visitor};

use crate::{
    Record, Stall, Status, Target,
    extension::{self, Extension, Fields, Unreadable, number, tag},
};
use budget::Budget;
use carom_link::{
    expression::Scratch,
    key::{Kind, is_marked},
    route::DEFAULT_LABEL,
};
use expressions::Expressions;
use std::{cell::OnceCell, net::IpAddr};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The link that answers a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found<'t> {
    /// For a link with an extension, the plain record that would give this visit's answer.
    pub record: Record<'t>,
    /// `None` for a plain link.
    pub choice: Option<Choice<'t>>,
    /// The status that a script gives in place of the record's 410, such as 403.
    pub refusal: Option<u16>,
    /// The request is a signed URL under the link, and has brought its own destination.
    pub is_signed: bool,
}

impl<'t> Found<'t> {
    /// Whether its destination has been put together for this request, and is not the record's.
    #[inline(always)]
    pub(crate) fn is_composed(&self) -> bool {
        self.is_signed || is_marked(self.record.key)
    }

    /// Whether a ruleset gave it. Any other regex rule has made a choice.
    pub fn is_scripted(&self) -> bool {
        self.choice.is_none() && Kind::of(self.record.key) == Kind::Regex
    }

    #[inline(always)]
    pub(crate) fn plain(record: Record<'t>) -> Self {
        Self { record, choice: None, refusal: None, is_signed: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice<'t> {
    pub extension: Extension<'t>,
    /// The label of the route that was taken, or `default`. It is empty if the link has no routes.
    pub route: &'t [u8],
    /// It is empty outside a split.
    pub variant: &'t [u8],
    /// The link has expired or had its last click, and its guards no longer apply.
    pub is_over: bool,
}

/// The memory that evaluations share.
#[derive(Default)]
pub(crate) struct Evaluator {
    pub expressions: Expressions,
    scratch: Scratch,
    /// A rule's groups have to outlast the conditions of its routes.
    pub rule_scratch: Scratch,
    /// A query parameter's value, decoded.
    decoded: Vec<u8>,
}

/// One request's way through the links that could answer it.
pub(crate) struct Evaluation<'a> {
    pub evaluator: &'a mut Evaluator,
    pub visitor: &'a dyn Visitor,
    pub target: Target<'a>,
    budget: Budget,
    devices: Option<u8>,
    country: OnceCell<Option<[u8; 2]>>,
    /// Some link has declined this visit, and might take the next one.
    pub has_passed_over: bool,
}

/// What a route that holds says.
#[derive(Default)]
struct Taken<'t> {
    label: &'t [u8],
    status: Option<Status>,
    destination: &'t [u8],
    variant: &'t [u8],
}

impl From<Unreadable> for Stall {
    fn from(_: Unreadable) -> Self {
        Self::Damaged
    }
}

impl<'a> Evaluation<'a> {
    #[inline]
    pub fn new(evaluator: &'a mut Evaluator, visitor: &'a dyn Visitor, target: Target<'a>) -> Self {
        Self {
            evaluator,
            visitor,
            target,
            budget: Budget::new(),
            devices: None,
            country: OnceCell::new(),
            has_passed_over: false,
        }
    }

    /// `None` if the record is as good as absent for this visit.
    #[inline]
    pub fn evaluate<'t>(&mut self, record: Record<'t>) -> Result<Option<Found<'t>>, Stall> {
        let mut found = if record.is_extended() {
            self.choose(record, Extension::read(record.destination)?)?
        } else {
            Some(Found::plain(record))
        };
        match &mut found {
            None => self.has_passed_over = true,
            Some(found) if self.has_passed_over => found.record.cache_s = Some(0),
            Some(_) => {}
        }
        Ok(found)
    }

    fn choose<'t>(
        &mut self,
        record: Record<'t>,
        extension: Extension<'t>,
    ) -> Result<Option<Found<'t>>, Stall> {
        let unix_ms = self.visitor.unix_ms();
        if extension.starts_at_ms.is_some_and(|at_ms| unix_ms < at_ms) {
            return Ok(None);
        }
        let taken = match self.first_route(record.key, &extension)? {
            Some(taken) => taken,
            None if extension.status.redirects() && extension.destination.is_empty() => {
                return Ok(None);
            }
            None => Taken {
                label: if extension.routes.is_empty() { b"" } else { DEFAULT_LABEL.as_bytes() },
                status: Some(extension.status),
                destination: extension.destination,
                variant: b"",
            },
        };
        let own_status = Some(extension.status).filter(|status| status.redirects());
        let status = taken.status.or(own_status).unwrap_or(Status::Found);
        if status.redirects() && taken.destination.is_empty() {
            return Err(Unreadable.into());
        }
        let is_over = record.expires_at_ms.is_some_and(|at_ms| at_ms <= unix_ms)
            || (extension.max_clicks.is_some() && self.visitor.has_been_refused_a_click());
        let choice = Choice { extension, route: taken.label, variant: taken.variant, is_over };
        if is_over && status.redirects() {
            let record = ended(record.key, extension.expired_url);
            let choice = Choice { route: b"", variant: b"", ..choice };
            return Ok(Some(Found { choice: Some(choice), ..Found::plain(record) }));
        }
        let cache_s = if extension.depends_on_visitor() { Some(0) } else { record.cache_s };
        let record = Record { status, destination: taken.destination, cache_s, ..record };
        Ok(Some(Found { choice: Some(choice), ..Found::plain(record) }))
    }

    fn first_route<'t>(
        &mut self,
        key: &[u8],
        extension: &Extension<'t>,
    ) -> Result<Option<Taken<'t>>, Stall> {
        let mut routes = Fields(extension.routes);
        while let Some((tag, route)) = routes.take()? {
            if tag != tag::ROUTE {
                return Err(Unreadable.into());
            }
            let taken = self.try_route(key, Fields(route));
            if matches!(taken, Err(Stall::Uncompiled)) {
                self.evaluator.expressions.want_all_of(extension)?;
            }
            if let Some(taken) = taken? {
                return Ok(Some(taken));
            }
        }
        Ok(None)
    }

    /// `None` if one of its conditions does not hold.
    #[inline]
    fn try_route<'t>(
        &mut self,
        key: &[u8],
        mut fields: Fields<'t>,
    ) -> Result<Option<Taken<'t>>, Stall> {
        let mut taken = Taken::default();
        while let Some((tag, value)) = fields.take()? {
            match tag {
                tag::LABEL => taken.label = value,
                tag::STATUS => taken.status = Some(extension::status(value)?),
                tag::DESTINATION => taken.destination = value,
                tag::WEIGHT => {
                    let point = self.point_below(number(value)?, key, taken.label);
                    (taken.variant, taken.destination) = variant_at(fields, point)?;
                    break;
                }
                _ if self.holds(tag, value)? => {}
                _ => return Ok(None),
            }
        }
        Ok(Some(taken))
    }

    /// The visitor's place in a split. It follows from the request alone, so every engine finds the
    /// same. Of an IPv6 address only the network counts, since devices change the rest daily.
    fn point_below(&self, total_weight: u64, key: &[u8], route: &[u8]) -> u64 {
        let network = match self.visitor.address().map(|address| address.to_canonical()) {
            Some(IpAddr::V4(address)) => address.to_bits().into(),
            Some(IpAddr::V6(address)) => (address.to_bits() >> 64) as u64,
            None => 0,
        };
        let agent = self.visitor.header(b"user-agent").unwrap_or_default();
        let hash = [agent, key, route]
            .into_iter()
            .fold(network, |seed, text| xxh3_64_with_seed(text, seed));
        ((u128::from(hash) * u128::from(total_weight)) >> 64) as u64
    }
}

/// The answer of a link that has expired or had its last click. An edit can revive it, so no cache
/// may keep that.
fn ended<'t>(key: &'t [u8], expired_url: Option<&'t [u8]>) -> Record<'t> {
    match expired_url {
        Some(destination) => Record { key, destination, cache_s: Some(0), ..Record::default() },
        None => Record { key, status: Status::Deleted, ..Record::default() },
    }
}

/// The label and the destination of the variant whose share of the weights holds `point`.
fn variant_at(mut variants: Fields<'_>, mut point: u64) -> Result<(&[u8], &[u8]), Unreadable> {
    while let Some((tag::VARIANT, variant)) = variants.take()? {
        let mut fields = Fields(variant);
        let mut expect = |wanted| match fields.take()? {
            Some((tag, value)) if tag == wanted => Ok(value),
            _ => Err(Unreadable),
        };
        match point.checked_sub(number(expect(tag::WEIGHT)?)?) {
            Some(beyond) => point = beyond,
            None => return Ok((expect(tag::LABEL)?, expect(tag::DESTINATION)?)),
        }
    }
    Err(Unreadable)
}
