//! The text that a path must hold for a regular expression to match it.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// These stand at the ends of a path, so that an anchor counts as text.
pub const START: u8 = 0x02;
const END: u8 = 0x03;
/// Beyond this many, an alternation is taken to match anything.
const ALTERNATIVES_MAX: usize = 8;

/// Pieces are in lower case, so these letters can part them.
const NEXT_PIECE: u8 = b'P';
const NEXT_ALTERNATIVE: u8 = b'A';

/// Puts `path` in the form that literals are looked for in: in lower case, between the two anchors.
#[inline]
pub fn anchor(path: &[u8], anchored: &mut Vec<u8>) {
    anchored.clear();
    anchored.push(START);
    anchored.extend(path.iter().map(u8::to_ascii_lowercase));
    anchored.push(END);
}

/// Every match holds all the pieces of at least one alternative. They lie in one text, so that
/// testing a rule takes one fetch from memory.
pub struct Literals(Box<[u8]>);

#[derive(Clone, Copy)]
pub struct Alternative<'a>(&'a [u8]);

impl Literals {
    pub fn of(syntax: &Hir) -> Self {
        let all = extend(vec![vec![Vec::new()]], syntax);
        let joined: Vec<_> = all.iter().map(|pieces| pieces.join(&NEXT_PIECE)).collect();
        Self(joined.join(&NEXT_ALTERNATIVE).into())
    }

    #[inline]
    pub fn prefetch(&self) {
        crate::memory::prefetch(&self.0, 0);
    }

    #[inline]
    pub fn alternatives(&self) -> impl Iterator<Item = Alternative<'_>> {
        self.0.split(|&byte| byte == NEXT_ALTERNATIVE).map(Alternative)
    }
}

impl<'a> Alternative<'a> {
    #[inline]
    pub fn pieces(self) -> impl Iterator<Item = &'a [u8]> {
        self.0.split(|&byte| byte == NEXT_PIECE).filter(|piece| !piece.is_empty())
    }
}

type Pieces = Vec<Vec<u8>>;

/// The last piece of each alternative is the one that the next bytes join.
fn extend(mut all: Vec<Pieces>, syntax: &Hir) -> Vec<Pieces> {
    match syntax.kind() {
        HirKind::Literal(literal) => append(&mut all, &literal.0.to_ascii_lowercase()),
        HirKind::Look(Look::Start) => {
            interrupt(&mut all);
            append(&mut all, &[START]);
        }
        HirKind::Look(Look::End) => {
            append(&mut all, &[END]);
            interrupt(&mut all);
        }
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Class(class) => match only_letter(class) {
            Some(letter) => append(&mut all, &[letter]),
            None => interrupt(&mut all),
        },
        HirKind::Capture(group) => return extend(all, &group.sub),
        HirKind::Concat(parts) => return parts.iter().fold(all, extend),
        HirKind::Repetition(repetition) => {
            if repetition.min > 0 {
                all = extend(all, &repetition.sub);
            }
            interrupt(&mut all);
        }
        HirKind::Alternation(branches) => match branch_out(&all, branches) {
            Some(branched) => return branched,
            None => interrupt(&mut all),
        },
    }
    all
}

fn branch_out(all: &[Pieces], branches: &[Hir]) -> Option<Vec<Pieces>> {
    let mut branched = Vec::new();
    for branch in branches {
        branched.extend(extend(all.to_vec(), branch));
        if branched.len() > ALTERNATIVES_MAX {
            return None;
        }
    }
    Some(branched)
}

fn append(all: &mut [Pieces], text: &[u8]) {
    for piece in all.iter_mut().filter_map(|pieces| pieces.last_mut()) {
        piece.extend_from_slice(text);
    }
}

fn interrupt(all: &mut [Pieces]) {
    all.iter_mut().for_each(|pieces| pieces.push(Vec::new()));
}

/// Of a class such as `[Aa]`, which is how a letter looks where case is ignored.
fn only_letter(class: &Class) -> Option<u8> {
    let bytes = match class {
        Class::Bytes(bytes) => bytes.clone(),
        Class::Unicode(chars) => chars.to_byte_class()?,
    };
    let mut members = bytes.iter().flat_map(|range| range.start()..=range.end());
    let letter = members.next()?.to_ascii_lowercase();
    members.all(|other| other.to_ascii_lowercase() == letter).then_some(letter)
}
