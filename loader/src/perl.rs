//! From the regular expressions that servers take to those of carom's library, which reads some of
//! the same spellings otherwise.

use carom_link::{
    Refusal, quoted,
    script::{Groups, Test},
};
use std::{fmt::Write, iter::Peekable, str::Chars};

/// Whether `[é]` and `é+` are about one character or about two bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Byte,
    Character,
}

#[derive(Clone, Debug, Default)]
pub struct Regex {
    /// Without a `^` that anchors all of it.
    body: String,
    is_anchored: bool,
    /// It has a `^` elsewhere, so it cannot be put behind other text.
    has_inner_anchor: bool,
    ignores_case: bool,
    lookaheads: Vec<Lookahead>,
    pub group_count: usize,
    /// The named groups, with their numbers.
    pub names: Vec<(String, usize)>,
}

/// What must follow at some place, or must not.
#[derive(Clone, Debug)]
struct Lookahead {
    /// It is written for the start of the text.
    expression: String,
    is_positive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Token {
    Literal(char),
    /// A class or an escape, as the library spells it.
    Atom(String),
    Start,
    End,
    Open {
        spelling: String,
        captures: bool,
        name: Option<String>,
    },
    Lookahead {
        is_positive: bool,
    },
    Close,
    Bar,
    Repeat(String),
}

/// Text as an expression that matches just that text.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for char in text.chars() {
        match char {
            _ if r"\.+*?()|[]{}^$".contains(char) => escaped.extend(['\\', char]),
            _ if char.is_ascii_control() => _ = write!(escaped, r"\x{:02x}", u32::from(char)),
            _ => escaped.push(char),
        }
    }
    escaped
}

/// An expression for a character's percent-encoding, with its digits in lower case.
pub fn percent_encoded(char: char) -> String {
    char.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect()
}

/// The text with which every match of an anchored expression starts.
pub fn literal_start(expression: &str) -> String {
    let tokens = tokenize(expression.trim_start_matches("(?i)"), Unit::Byte).unwrap_or_default();
    if tokens.first() != Some(&Token::Start) || has_outer_bar(&tokens) {
        return String::new();
    }
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate().skip(1) {
        match (token, tokens.get(at + 1)) {
            (_, Some(Token::Repeat(_))) => break,
            (Token::Literal(char), _) => text.push(*char),
            _ => break,
        }
    }
    text
}

impl Regex {
    pub fn new(text: &str, ignore_case: bool, unit: Unit) -> Result<Self, Refusal> {
        let rest = text.strip_prefix("(?i)").unwrap_or(text);
        let refuse =
            |why: String| Refusal::new(format!("the regular expression {} {why}", quoted(text)));
        let mut tokens = tokenize(rest, unit).map_err(refuse)?;
        let mut regex =
            Self { ignores_case: ignore_case || rest.len() < text.len(), ..Self::default() };
        let is_repeated = matches!(tokens.get(1), Some(Token::Repeat(_)));
        if tokens.first() == Some(&Token::Start) && !has_outer_bar(&tokens) && !is_repeated {
            tokens.remove(0);
            regex.is_anchored = true;
        }
        while let Some(at) = tokens.iter().position(|it| matches!(it, Token::Lookahead { .. })) {
            regex.take_lookahead(&mut tokens, at, unit).ok_or_else(|| {
                refuse("uses look-around, which carom does not support there".into()).help(
                    "a lookahead may stand only where ^ and fixed text are all that is ahead of it",
                )
            })?;
        }
        for token in &tokens {
            regex.has_inner_anchor |= *token == Token::Start;
            if let Token::Open { captures: true, name, .. } = token {
                regex.group_count += 1;
                regex.names.extend(name.clone().map(|name| (name, regex.group_count)));
            }
        }
        regex.body = spell(&tokens, unit);
        carom_link::expression::parse(&regex.expression(), false)?;
        Ok(regex)
    }

    /// At a fixed place, a lookahead is a test of its own. Its groups keep their numbers.
    fn take_lookahead(&mut self, tokens: &mut Vec<Token>, at: usize, unit: Unit) -> Option<()> {
        let mut fixed = String::new();
        for (before, token) in tokens[..at].iter().enumerate() {
            match token {
                Token::Literal(char) => fixed.push(*char),
                Token::Open { spelling, .. } if ["(", "(?:"].contains(&&**spelling) => {
                    let end = closing(tokens, before)?;
                    let is_repeated = matches!(tokens.get(end + 1), Some(Token::Repeat(_)));
                    if is_repeated || has_outer_bar(&tokens[before + 1..end]) {
                        return None;
                    }
                }
                Token::Close => {}
                _ => return None,
            }
        }
        let end = closing(tokens, at)?;
        let inner = &tokens[at + 1..end];
        let is_unfit = |token: &Token| matches!(token, Token::Lookahead { .. } | Token::Start);
        let is_repeated = matches!(tokens.get(end + 1), Some(Token::Repeat(_)));
        if !self.is_anchored || is_repeated || inner.iter().any(is_unfit) {
            return None;
        }
        let is_positive = tokens[at] == Token::Lookahead { is_positive: true };
        let groups = inner.iter().filter(|it| matches!(it, Token::Open { captures: true, .. }));
        let empty_groups: Vec<_> = groups.flat_map(|open| [open.clone(), Token::Close]).collect();
        // A positive lookahead's groups would have text, and nothing would fill them here.
        if is_positive && !empty_groups.is_empty() {
            return None;
        }
        let expression = format!("{}(?:{})", escape(&fixed), spell(inner, unit));
        self.lookaheads.push(Lookahead { expression, is_positive });
        tokens.splice(at..=end, empty_groups);
        Some(())
    }

    fn flags(&self) -> &'static str {
        if self.ignores_case { "(?i)" } else { "" }
    }

    /// It may match more than the original, unless its [`Regex::lookaheads`] hold too.
    pub fn expression(&self) -> String {
        let start = if self.is_anchored || self.body.is_empty() { "^" } else { "" };
        format!("{}{start}{}", self.flags(), self.body)
    }

    pub fn lookaheads(&self, text: &str) -> Vec<Test> {
        let test = |Lookahead { expression, is_positive }: &Lookahead| {
            let test = Test::matches(text, format!("{}^{expression}", self.flags()));
            if *is_positive { test } else { test.negated() }
        };
        self.lookaheads.iter().map(test).collect()
    }

    /// Holds if it matches the template `text`.
    pub fn test(&self, text: &str, groups: Groups) -> Test {
        let mut tests = self.lookaheads(text);
        tests.push(Test::Matches { text: text.into(), regex: self.expression(), groups });
        Test::all(tests)
    }

    /// The expression that matches `prefix` and then a text which this one matches. Only the whole
    /// match, group 0, differs.
    pub fn behind(&self, prefix: &str) -> Option<Self> {
        let prefix = escape(prefix);
        let flags = self.flags();
        let body = match self.is_anchored {
            _ if self.has_inner_anchor => return None,
            true => format!("{prefix}{flags}{}", self.body),
            false => format!("{prefix}{flags}.*?(?:{})", self.body),
        };
        let with_prefix = |ahead: &Lookahead| Lookahead {
            expression: format!("{prefix}{flags}{}", ahead.expression),
            is_positive: ahead.is_positive,
        };
        Some(Self {
            body,
            is_anchored: true,
            ignores_case: false,
            lookaheads: self.lookaheads.iter().map(with_prefix).collect(),
            ..self.clone()
        })
    }

    /// The numbers of the named groups, by `prefix` and their names.
    pub fn named_groups(&self, prefix: &str) -> Groups {
        self.names.iter().map(|(name, number)| (format!("{prefix}{name}"), *number)).collect()
    }
}

fn depth_change(token: &Token) -> i32 {
    match token {
        Token::Open { .. } | Token::Lookahead { .. } => 1,
        Token::Close => -1,
        _ => 0,
    }
}

fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..tokens.len()).find(|&at| {
        depth += depth_change(&tokens[at]);
        depth == 0
    })
}

fn has_outer_bar(tokens: &[Token]) -> bool {
    let mut depth = 0;
    tokens.iter().any(|token| {
        depth += depth_change(token);
        depth == 0 && *token == Token::Bar
    })
}

fn spell(tokens: &[Token], unit: Unit) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let is_repeated = matches!(tokens.get(at + 1), Some(Token::Repeat(_)));
        match token {
            Token::Literal(char) if is_repeated && !char.is_ascii() && unit == Unit::Byte => {
                put_bytes(*char, &mut text);
            }
            Token::Literal(char) => text += &escape(char.encode_utf8(&mut [0; 4])),
            Token::Atom(spelling) | Token::Repeat(spelling) | Token::Open { spelling, .. } => {
                text += spelling
            }
            Token::Start => text.push('^'),
            Token::End => text.push('$'),
            Token::Lookahead { .. } => text += "(?=",
            Token::Close => text.push(')'),
            Token::Bar => text.push('|'),
        }
    }
    text
}

fn put_bytes(char: char, out: &mut String) {
    for byte in char.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(out, r"\x{byte:02x}");
    }
}

type Rest<'a> = Peekable<Chars<'a>>;

/// The error says what is wrong with the expression.
fn tokenize(text: &str, unit: Unit) -> Result<Vec<Token>, String> {
    const BYTES_MAX: usize = 4096;
    if text.len() > BYTES_MAX {
        return Err(format!("is over {BYTES_MAX} bytes long"));
    }
    let mut rest = text.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(char) = rest.next() {
        let token = match char {
            '\\' if rest.next_if_eq(&'Q').is_some() => {
                let ahead: String = rest.clone().collect();
                let quoted = ahead.split(r"\E").next().unwrap_or_default();
                tokens.extend(quoted.chars().map(Token::Literal));
                rest.by_ref().take(quoted.chars().count() + 2).for_each(drop);
                continue;
            }
            '\\' => escaped(&mut rest)?,
            '[' => Token::Atom(class(&mut rest, unit)?),
            '(' => match group(&mut rest)? {
                Some(token) => token,
                None => continue,
            },
            ')' => Token::Close,
            '|' => Token::Bar,
            '^' => Token::Start,
            '$' => Token::End,
            '.' => Token::Atom(".".into()),
            '*' | '+' | '?' => Token::Repeat(char.into()),
            '{' => count(&mut rest).map_or(Token::Literal('{'), Token::Repeat),
            _ => Token::Literal(char),
        };
        tokens.push(token);
    }
    Ok(tokens)
}

/// A brace that starts no `{2}`, `{2,}` or `{2,5}` is text.
fn count(rest: &mut Rest<'_>) -> Option<String> {
    let inner: String = rest.clone().take(12).take_while(|&char| char != '}').collect();
    let (least, most) = inner.split_once(',').unwrap_or((&inner, ""));
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_closed = rest.clone().nth(inner.len()) == Some('}');
    if !is_closed || least.is_empty() || !is_number(least) || !is_number(most) {
        return None;
    }
    rest.nth(inner.len());
    Some(format!("{{{inner}}}"))
}

fn escaped(rest: &mut Rest<'_>) -> Result<Token, String> {
    let char = rest.next().ok_or("ends with a backslash")?;
    Ok(match char {
        'A' => Token::Start,
        'z' | 'Z' => Token::End,
        'h' => Token::Atom(r"[ \t]".into()),
        'd' | 'D' | 'w' | 'W' | 's' | 'S' | 'b' | 'B' | 't' | 'n' | 'r' | 'f' => {
            Token::Atom(format!(r"\{char}"))
        }
        'x' => {
            let digits: String =
                (0..2).filter_map(|_| rest.next_if(char::is_ascii_hexdigit)).collect();
            if digits.is_empty() {
                return Err(r"has a \x without two digits after it".into());
            }
            Token::Atom(format!(r"\x{digits:0>2}"))
        }
        '1'..='9' | 'g' | 'k' => {
            return Err(
                "uses a back-reference (backreference), which carom does not support".into()
            );
        }
        _ if char.is_ascii_alphanumeric() => {
            return Err(format!(r"uses \{char}, which carom does not support"));
        }
        _ => Token::Literal(char),
    })
}

/// `None` for a comment.
fn group(rest: &mut Rest<'_>) -> Result<Option<Token>, String> {
    let open = |spelling: &str, captures, name| {
        Some(Token::Open { spelling: spelling.into(), captures, name })
    };
    if rest.next_if_eq(&'?').is_none() {
        return Ok(open("(", true, None));
    }
    let unsupported = |feature: &str| Err(format!("uses {feature}, which carom does not support"));
    rest.next_if_eq(&'P');
    match rest.next().ok_or("ends inside a group")? {
        ':' => Ok(open("(?:", false, None)),
        '=' => Ok(Some(Token::Lookahead { is_positive: true })),
        '!' => Ok(Some(Token::Lookahead { is_positive: false })),
        '<' if matches!(rest.peek(), Some('=' | '!')) => unsupported("look-around (a lookbehind)"),
        '<' | '\'' => {
            let name = rest.by_ref().take_while(|char| !">'".contains(*char)).collect();
            Ok(open("(", true, Some(name)))
        }
        '#' => {
            rest.find(|&char| char == ')');
            Ok(None)
        }
        '>' => unsupported("an atomic group"),
        first @ ('i' | 's' | 'm' | '-') => {
            let mut spelling = format!("(?{first}");
            spelling.extend(std::iter::from_fn(|| rest.next_if(|char| "ism-".contains(*char))));
            match rest.next() {
                Some(':') => Ok(open(&(spelling + ":"), false, None)),
                Some(')') => Ok(Some(Token::Atom(spelling + ")"))),
                _ => unsupported("a flag other than i, m and s"),
            }
        }
        other => unsupported(&format!("(?{other}")),
    }
}

/// In the library's classes `[`, `&&`, `--` and `~~` mean something, so all punctuation is escaped.
fn class(rest: &mut Rest<'_>, unit: Unit) -> Result<String, String> {
    let mut text = String::from("[");
    text.extend(rest.next_if_eq(&'^'));
    let first = text.len();
    // Whether a hyphen that comes next would make a range.
    let mut can_start_range = false;
    let mut is_in_range = false;
    loop {
        let token = match rest.next().ok_or("has a [ that is not closed")? {
            ']' if text.len() > first => return Ok(text + "]"),
            '-' if can_start_range && !ends_range(rest) => {
                text.push('-');
                can_start_range = false;
                is_in_range = true;
                continue;
            }
            '[' if rest.peek() == Some(&':') => {
                let name: String = rest.by_ref().take_while(|&char| char != ']').collect();
                Token::Atom(format!("[{name}]"))
            }
            '\\' => escaped(rest)?,
            char => Token::Literal(char),
        };
        let is_single = match &token {
            Token::Literal(char) if char.is_ascii() && !char.is_ascii_control() => {
                if char.is_ascii_punctuation() && !"<>_".contains(*char) {
                    text.push('\\');
                }
                text.push(*char);
                true
            }
            Token::Literal(char) if unit == Unit::Byte || char.is_ascii() => {
                put_bytes(*char, &mut text);
                true
            }
            Token::Atom(spelling) => {
                text += spelling;
                spelling.starts_with(r"\x")
            }
            _ => return Err("has a class with more than ASCII in it; write (é|è) for [éè]".into()),
        };
        can_start_range = is_single && !is_in_range;
        is_in_range = false;
    }
}

/// Whether what follows a hyphen makes that text: the class's end, or a class such as `\d`.
fn ends_range(rest: &Rest<'_>) -> bool {
    let mut ahead = rest.clone();
    match ahead.next() {
        Some('\\') => ahead.next().is_some_and(|char| "dDwWsS".contains(char)),
        next => next == Some(']'),
    }
}

#[test]
fn perls_spellings_become_the_librarys() {
    for (perl, expected) in [
        (r"^\/a\-b\ c\<d$", "^/a-b c<d$"),
        (r"^a{b}{2,}", r"^a\{b\}{2,}"),
        (r"[\w-.]+[]a-z[&&-]", r"[\w\-\.]+[\]a-z\[\&\&\-]"),
        (r"(?P<x>a)(?'y'b)(?#note)\Q.+\E", r"(a)(b)\.\+"),
        ("(?i)^a|b", "(?i)^a|b"),
        ("é+[é]", r"\xc3\xa9+[\xc3\xa9]"),
        ("^/((?!uk/(a)).*)$", "^/(().*)$"),
        ("", "^"),
    ] {
        assert_eq!(Regex::new(perl, false, Unit::Byte).unwrap().expression(), expected, "{perl}");
    }
    for (perl, cause) in [
        (r"(a)\1", "back-reference"),
        ("^((?!a).)*$", "look-around"),
        ("^a?(?!b)", "look-around"),
        ("a++", "possessive"),
        ("(a", "not valid"),
    ] {
        let refusal = Regex::new(perl, false, Unit::Byte).unwrap_err();
        assert!(refusal.cause.contains(cause), "{perl}: {refusal}");
    }
}
