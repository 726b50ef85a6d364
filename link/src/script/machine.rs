//! Running scripts for one request.

use super::{
    PathForm, Pattern, Program,
    filter::Filter,
    location::is_safe,
    program::{Condition, Instruction},
    template::{Fact, Name, Piece, Template, Value},
    text::{Text, Writer},
};
use crate::{
    Status,
    destination::put_escaped,
    expression::{Scratch, TooCostly},
};
use std::mem::{swap, take};

/// What all of one request's scripts may cost, in the steps of a regular expression.
const STEPS_MAX: usize = 8 << 20;
const STEPS_PER_INSTRUCTION: usize = 8;
const COPIED_BYTES_PER_STEP: usize = 8;
const TEXT_BYTES_MAX: usize = 32 << 10;
const VARIABLES_MAX: usize = 256;

pub trait Request {
    /// Appends the fact, and says whether the request has it.
    fn put(&self, fact: &Fact, out: &mut Vec<u8>) -> bool;
}

/// Where a ruleset goes after one of its rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Goto(u32),
    /// To [`Machine::put_location`].
    Redirect(Status),
    Answer(u16),
    Pass,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub flow: Flow,
    /// The rule has done more than test.
    pub has_acted: bool,
    pub has_claimed: bool,
    pub has_set_path: bool,
}

/// The variables of the ruleset that is running. It keeps its buffers, so a warm one does not
/// allocate.
#[derive(Default)]
pub struct Machine {
    /// The first is the path. Those from `variable_count` on are spare.
    variables: Vec<(Name, Text)>,
    variable_count: usize,
    /// What the last template gave.
    result: Text,
    /// The text that is being matched, or that `result` is compared with.
    other: Text,
    /// A filter's input and its output.
    filtered: [Text; 2],
    scratch: Scratch,
    steps_left: usize,
    /// Some rule has looked at what another visitor could send otherwise.
    pub depends_on_visitor: bool,
}

impl Machine {
    pub fn begin_request(&mut self) {
        self.steps_left = STEPS_MAX;
        self.depends_on_visitor = false;
    }

    /// False if no rule of such a ruleset can see this request.
    pub fn begin_ruleset(
        &mut self,
        form: PathForm,
        request: &dyn Request,
    ) -> Result<bool, TooCostly> {
        self.variable_count = 0;
        self.result.clear();
        self.result.fill(Writer::Visitor, |out| request.put(&Fact::SentPath, out));
        let sent = self.result.bytes();
        let has = |pair: &[u8; 2]| sent.array_windows().any(|it| it == pair);
        let is_encoded = sent.contains(&b'%');
        let may_be_unclean = is_encoded || has(b"//") || has(b"/.");
        let is_slash = |it: &[u8; 3]| it.eq_ignore_ascii_case(b"%2f");
        if form == PathForm::Strict && is_encoded && sent.array_windows().any(is_slash) {
            return Ok(false);
        }
        if form != PathForm::Sent && is_encoded {
            self.filter_result(Filter::Decode);
        }
        if matches!(form, PathForm::Clean | PathForm::Strict) && may_be_unclean {
            self.filter_result(Filter::Clean);
        }
        self.store_result(Name::PATH)?;
        self.result.clear();
        self.result.fill(Writer::Visitor, |out| request.put(&Fact::SentQuery, out));
        self.store_result(Name::QUERY)?;
        Ok(crate::key::is_clean(self.path()))
    }

    pub fn path(&self) -> &[u8] {
        self.variables[0].1.bytes()
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }

    /// Runs a rule's steps, if its expression matches the path.
    pub fn run(
        &mut self,
        expression: &Pattern,
        program: &Program,
        request: &dyn Request,
    ) -> Result<Outcome, TooCostly> {
        let mut outcome = Outcome::default();
        self.spend(STEPS_PER_INSTRUCTION)?;
        let path = &self.variables[0].1;
        if !expression.matches(path.bytes(), &mut self.scratch, &mut self.steps_left)? {
            return Ok(outcome);
        }
        if !program.groups.is_empty() {
            self.other.clear();
            self.other.push_all(path);
            self.bind(expression, &program.groups, &mut outcome)?;
        }
        outcome.flow = self.run_steps(&program.steps, request, &mut outcome)?;
        Ok(outcome)
    }

    /// Appends the location of the last [`Flow::Redirect`].
    pub fn put_location(&self, out: &mut Vec<u8>) {
        put_escaped(out, self.result.bytes(), b"");
    }

    fn run_steps(
        &mut self,
        steps: &[Instruction],
        request: &dyn Request,
        outcome: &mut Outcome,
    ) -> Result<Flow, TooCostly> {
        for step in steps {
            self.spend(STEPS_PER_INSTRUCTION)?;
            outcome.has_acted |= !matches!(step, Instruction::If(..));
            let flow = match step {
                Instruction::If(condition, then, otherwise) => {
                    let holds = self.holds(condition, request, outcome)?;
                    self.run_steps(if holds { then } else { otherwise }, request, outcome)?
                }
                Instruction::Set(name, value) => {
                    self.expand(value, request)?;
                    self.store_result(*name)?;
                    outcome.has_set_path |= *name == Name::PATH;
                    Flow::Next
                }
                Instruction::Redirect(status, location) => {
                    self.expand(location, request)?;
                    if is_safe(&self.result) { Flow::Redirect(*status) } else { Flow::Pass }
                }
                Instruction::Claim => {
                    outcome.has_claimed = true;
                    Flow::Next
                }
                Instruction::Goto(stage) => Flow::Goto(*stage),
                Instruction::Answer(code) => Flow::Answer(*code),
                Instruction::Pass => Flow::Pass,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn holds(
        &mut self,
        condition: &Condition,
        request: &dyn Request,
        outcome: &mut Outcome,
    ) -> Result<bool, TooCostly> {
        self.spend(STEPS_PER_INSTRUCTION)?;
        match condition {
            Condition::Matches(text, pattern, groups) => {
                self.expand(text, request)?;
                swap(&mut self.result, &mut self.other);
                let text = self.other.bytes();
                let matches = pattern.matches(text, &mut self.scratch, &mut self.steps_left)?;
                if matches {
                    self.bind(pattern, groups, outcome)?;
                }
                Ok(matches)
            }
            Condition::Equals(one, other) => {
                self.expand(one, request)?;
                swap(&mut self.result, &mut self.other);
                self.expand(other, request)?;
                Ok(self.result.bytes() == self.other.bytes())
            }
            Condition::Has(fact) => {
                self.depends_on_visitor = true;
                self.result.clear();
                let has = self.result.fill(Writer::Visitor, |out| request.put(fact, out));
                self.spend(self.result.bytes().len())?;
                Ok(has)
            }
            Condition::Not(inner) => Ok(!self.holds(inner, request, outcome)?),
            Condition::All(all) | Condition::Any(all) => {
                let decisive = matches!(condition, Condition::Any(_));
                for condition in all {
                    if self.holds(condition, request, outcome)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
        }
    }

    /// `pattern` has just matched `self.other`. A group that it lacks is empty.
    fn bind(
        &mut self,
        pattern: &Pattern,
        groups: &[(Name, usize)],
        outcome: &mut Outcome,
    ) -> Result<(), TooCostly> {
        for &(name, number) in groups {
            self.result.clear();
            if number <= pattern.group_count()
                && let Some(part) = self.scratch.group(number)
            {
                self.result.push_part(&self.other, part);
            }
            self.store_result(name)?;
            outcome.has_set_path |= name == Name::PATH;
        }
        Ok(())
    }

    fn place_of(&self, name: Name) -> Option<usize> {
        self.variables[..self.variable_count].iter().position(|(known, _)| *known == name)
    }

    fn store_result(&mut self, name: Name) -> Result<(), TooCostly> {
        self.spend(self.variable_count + self.result.bytes().len() / COPIED_BYTES_PER_STEP)?;
        let at = self.place_of(name).unwrap_or(self.variable_count);
        if at == VARIABLES_MAX {
            return Err(TooCostly);
        }
        if at == self.variables.len() {
            self.variables.push((name, Text::default()));
        }
        self.variable_count = self.variable_count.max(at + 1);
        self.variables[at].0 = name;
        swap(&mut self.variables[at].1, &mut self.result);
        Ok(())
    }

    fn filter_result(&mut self, filter: Filter) {
        self.other.clear();
        filter.apply(&self.result, &mut self.other);
        swap(&mut self.result, &mut self.other);
    }

    /// Leaves `self.other` as it is.
    fn expand(&mut self, template: &Template, request: &dyn Request) -> Result<(), TooCostly> {
        let mut result = take(&mut self.result);
        result.clear();
        for piece in &template.0 {
            let before = result.bytes().len();
            if piece.filters.is_empty() {
                self.put(&piece.value, request, &mut result);
            } else {
                self.put_filtered(piece, request, &mut result)?;
            }
            self.spend(
                STEPS_PER_INSTRUCTION + (result.bytes().len() - before) / COPIED_BYTES_PER_STEP,
            )?;
            if result.bytes().len() > TEXT_BYTES_MAX {
                return Err(TooCostly);
            }
        }
        self.result = result;
        Ok(())
    }

    fn put_filtered(
        &mut self,
        piece: &Piece,
        request: &dyn Request,
        out: &mut Text,
    ) -> Result<(), TooCostly> {
        let [mut text, mut next] = take(&mut self.filtered);
        text.clear();
        self.put(&piece.value, request, &mut text);
        for filter in &piece.filters {
            self.spend(text.bytes().len())?;
            next.clear();
            filter.apply(&text, &mut next);
            swap(&mut text, &mut next);
            if text.bytes().len() > TEXT_BYTES_MAX {
                return Err(TooCostly);
            }
        }
        out.push_all(&text);
        self.filtered = [text, next];
        Ok(())
    }

    fn put(&mut self, value: &Value, request: &dyn Request, out: &mut Text) {
        match value {
            Value::Text(text) => out.push(text, Writer::Author),
            Value::Variable(name) => {
                if let Some(at) = self.place_of(*name) {
                    out.push_all(&self.variables[at].1);
                }
            }
            Value::Fact(fact) => {
                self.depends_on_visitor |= fact.varies();
                out.fill(writer_of(fact), |out| request.put(fact, out));
            }
        }
    }
}

/// The scheme and what follows from it have two values, of which the author has allowed both.
pub(super) fn writer_of(fact: &Fact) -> Writer {
    match fact {
        Fact::Scheme | Fact::Https | Fact::Port => Writer::Author,
        Fact::Host => Writer::Host,
        _ => Writer::Visitor,
    }
}
