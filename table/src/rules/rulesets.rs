//! Rulesets: the rules with scripts that one file has for one site. They run in their order, and
//! each sees what the earlier ones have done.

use super::{
    literals::{self, Literals},
    regex_index::{Entry, Filing, RegexIndex},
};
use crate::{Found, Record, Stall, Status, evaluate::Asked, extension::Extension, key::Fields};
use carom_link::{
    expression::{self, TooCostly},
    script::{Compiler, Flow, Machine, PathForm, Pattern, Program, Scheme, Step},
};
use std::sync::Arc;

/// How often one request may go back to an earlier rule.
const LAPS_MAX: usize = 100;
/// What the index charges for each byte of the path, and for each rule that it finds.
const STEPS_PER_PROBE: usize = 4;

pub struct ScriptRule {
    encoded: Box<[u8]>,
    pub ruleset: Box<str>,
    pub scheme: Option<Scheme>,
    path: PathForm,
    stage: u32,
    is_blocked: bool,
    /// Some step of it answers 403.
    forbids: bool,
    expression: Arc<Pattern>,
    program: Program,
    filing: Filing,
}

impl AsRef<Filing> for ScriptRule {
    fn as_ref(&self) -> &Filing {
        &self.filing
    }
}

impl ScriptRule {
    /// `None` if the record is no sound rule with a script.
    pub fn compile(record: &Record<'_>, compiler: &mut Compiler) -> Option<Self> {
        let extension = Extension::read(record.destination).ok()?;
        let source = extension.script().ok()??;
        let text = str::from_utf8(Fields::of(record.key).path).ok()?;
        let text = expression::without_comment(text);
        let mut encoded = Vec::new();
        record.encode(&mut encoded);
        let mut forbids = false;
        Step::walk(&source.steps, &mut |step| forbids |= *step == Step::Answer(403));
        Some(Self {
            forbids,
            encoded: encoded.into(),
            scheme: source.scheme,
            path: source.path,
            stage: source.stage,
            is_blocked: extension.status == Status::Blocked,
            expression: compiler.pattern(text, !source.groups.is_empty()).ok()?,
            program: compiler.compile(&source).ok()?,
            filing: Filing::new(Literals::of(&expression::parse(text, false).ok()?)),
            ruleset: source.ruleset.into(),
        })
    }

    pub fn record(&self) -> Record<'_> {
        Record::take(&mut &self.encoded[..]).expect("encoded here")
    }

    fn answer(&self, status: Status, refusal: Option<u16>) -> Found<'_> {
        let Record { key, cache_s, .. } = self.record();
        Found { refusal, ..Found::plain(Record { key, status, cache_s, ..Record::default() }) }
    }
}

/// What running a ruleset needs, kept so that it does not allocate.
#[derive(Default)]
pub struct Runner {
    pub machine: Machine,
    /// The path in lower case, between its anchors.
    anchored: Vec<u8>,
    /// The rules that may match the path, in their order.
    candidates: Vec<u32>,
    index_scratch: Vec<Entry>,
    /// If it is set, it gets the key of each rule that acts.
    pub trace: Option<Vec<Box<[u8]>>>,
}

#[derive(Default)]
pub struct Ruleset {
    rules: Vec<Arc<ScriptRule>>,
    index: RegexIndex,
    /// The first rule that can answer 403.
    forbidding: Option<usize>,
}

impl Ruleset {
    /// It has no effect until [`Ruleset::arrange`].
    pub fn add(&mut self, rule: Arc<ScriptRule>) {
        self.rules.push(rule);
    }

    pub fn arrange(&mut self) {
        fn order(rule: &ScriptRule) -> (u32, Option<u32>, &[u8]) {
            let record = rule.record();
            (rule.stage, record.rank, record.key)
        }
        self.rules.sort_by(|one, other| order(one).cmp(&order(other)));
        self.forbidding = self.rules.iter().position(|rule| rule.forbids);
        self.index = RegexIndex::default();
        (0..self.rules.len() as u32).for_each(|number| self.index.add(number));
        self.index.file(&self.rules, None);
    }

    pub fn rules(&self) -> &[Arc<ScriptRule>] {
        &self.rules
    }

    /// `None` if it has no answer. The location of a redirect is left in the machine.
    pub fn run(&self, asked: &Asked<'_>, runner: &mut Runner) -> Result<Option<Found<'_>>, Stall> {
        self.run_within_budget(asked, runner).map_err(|TooCostly| Stall::RulesTooCostly)
    }

    fn run_within_budget(
        &self,
        asked: &Asked<'_>,
        runner: &mut Runner,
    ) -> Result<Option<Found<'_>>, TooCostly> {
        if !runner.machine.begin_ruleset(self.rules[0].path, asked)? {
            // No rule can see this path. Passing it on to a site behind the engine would let it get
            // round a rule that answers 403, so a ruleset with such a rule refuses it.
            let forbidding = self.forbidding.map(|at| &self.rules[at]);
            return Ok(forbidding.map(|rule| rule.answer(Status::Gone, Some(404))));
        }
        self.find_candidates(runner)?;
        let mut claimant = None;
        let mut laps = 0;
        let mut next = 0;
        while let Some(&number) = runner.candidates.get(next) {
            let rule = &*self.rules[number as usize];
            let outcome = runner.machine.run(&rule.expression, &rule.program, asked)?;
            if outcome.has_acted {
                if let Some(trace) = &mut runner.trace {
                    trace.push(rule.record().key.into());
                }
                if rule.is_blocked {
                    return Ok(Some(rule.answer(Status::Blocked, None)));
                }
            }
            if outcome.has_claimed {
                claimant = Some(rule);
            }
            let credited = claimant.unwrap_or(rule);
            let first = match outcome.flow {
                Flow::Next if !outcome.has_set_path => {
                    next += 1;
                    continue;
                }
                Flow::Next => number + 1,
                Flow::Goto(stage) => self.rules.partition_point(|it| it.stage < stage) as u32,
                Flow::Redirect(status) => return Ok(Some(credited.answer(status, None))),
                Flow::Answer(410) => return Ok(Some(rule.answer(Status::Gone, None))),
                Flow::Answer(451) => return Ok(Some(rule.answer(Status::Blocked, None))),
                Flow::Answer(code) => return Ok(Some(rule.answer(Status::Gone, Some(code)))),
                Flow::Pass => break,
            };
            laps += usize::from(first <= number);
            if laps > LAPS_MAX {
                break;
            }
            if outcome.has_set_path {
                self.find_candidates(runner)?;
            }
            next = runner.candidates.partition_point(|&candidate| candidate < first);
        }
        Ok(None)
    }

    fn find_candidates(&self, runner: &mut Runner) -> Result<(), TooCostly> {
        let Runner { machine, anchored, candidates, index_scratch, .. } = runner;
        literals::anchor(machine.path(), anchored);
        candidates.clear();
        self.index.candidates(anchored, index_scratch, |number| candidates.push(number));
        machine.spend(STEPS_PER_PROBE * (anchored.len() + candidates.len()))?;
        candidates.sort_unstable();
        candidates.dedup();
        Ok(())
    }
}
