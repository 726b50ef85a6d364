//! A compiled regex rule.

use super::{
    literals::{self, Literals},
    regex_index::Filing,
    rule::Rule,
};
use crate::{Record, Stall, key::Fields};
use carom_link::{
    Expression,
    expression::{Purpose, Scratch},
    substitution::Substitution,
};

/// Searching a text costs far less than matching it.
const SEARCHED_BYTES_PER_STEP: usize = 8;

pub struct RegexRule {
    pub rule: Rule<Substitution>,
    expression: Expression,
    filing: Filing,
}

impl AsRef<Filing> for RegexRule {
    fn as_ref(&self) -> &Filing {
        &self.filing
    }
}

impl RegexRule {
    /// `None` if the record is no sound rule.
    pub fn compile(record: &Record<'_>) -> Option<Self> {
        let Fields { path, folded, .. } = Fields::of(record.key);
        let purpose = Purpose::Rule { ignore_case: folded };
        let (expression, syntax) =
            Expression::with_syntax(str::from_utf8(path).ok()?, purpose).ok()?;
        let literal_bytes = Expression::shortest_path_bytes(&syntax);
        let rule = Rule::new(record, literal_bytes, |destination| {
            Substitution::new(str::from_utf8(destination).ok()?, Some(&expression)).ok()
        });
        Some(Self { rule, expression, filing: Filing::new(Literals::of(&syntax)) })
    }

    /// Among thousands of rules, few are in the cache, and each part would be a miss of its own.
    #[inline]
    pub fn prefetch(&self) {
        self.filing.literals.prefetch();
        self.rule.prefetch();
    }

    /// `anchored` is `path` in lower case, between its anchors. `scratch` gets the groups.
    pub fn matches(
        &self,
        path: &[u8],
        anchored: &[u8],
        scratch: &mut Scratch,
        steps_left: &mut usize,
    ) -> Result<bool, Stall> {
        let mut searches = 0;
        let mut holds = |piece: &[u8]| {
            searches += 1;
            match piece.first() {
                Some(&literals::START) if anchored.starts_with(piece) => true,
                _ => memchr::memmem::find(anchored, piece).is_some(),
            }
        };
        let may_match = self.filing.literals.alternatives().any(|it| it.pieces().all(&mut holds));
        let steps = searches * (1 + anchored.len() / SEARCHED_BYTES_PER_STEP);
        *steps_left = steps_left.checked_sub(steps).ok_or(Stall::RulesTooCostly)?;
        if !may_match {
            return Ok(false);
        }
        self.expression.matches(path, scratch, steps_left).map_err(|_| Stall::RulesTooCostly)
    }
}
