//! A link's routes: for whom it has another answer than its default.

use crate::{
    Destination, Refusal, Status,
    condition::{self, Condition, Expressions, Source, Test},
    destination::Policy,
    member::Member,
};
use serde_json::Value;
use std::{ops::Deref, sync::Arc};

const ROUTES_MAX: usize = 100;
const VARIANTS_MAX: usize = 20;
const EXPRESSIONS_MAX: usize = 20;
const JSON_BYTES_MAX: usize = 32 << 10;
const WEIGHT_MAX: u64 = 1_000_000;
const NAME_BYTES_MAX: usize = 40;
/// What reports call the clicks that no route has taken.
pub const DEFAULT_LABEL: &str = "default";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// What reports call it: its name, or its position counted from 1.
    pub label: String,
    /// All of them have to hold.
    pub when: Vec<Condition>,
    /// In place of the link's own.
    pub status: Option<Status>,
    pub leads: Leads,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leads {
    /// The route answers 410 or 451.
    Nowhere,
    To(Destination),
    Split(Vec<Variant>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its name, or its position counted from 1.
    pub label: String,
    pub weight: u32,
    pub destination: Destination,
}

/// Checked routes, in their order. They are read as a slice of [`Route`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Routes(Option<Arc<Checked>>);

#[derive(Debug, PartialEq, Eq)]
struct Checked {
    routes: Vec<Route>,
    json: Value,
    json_bytes: usize,
}

impl Deref for Routes {
    type Target = [Route];

    fn deref(&self) -> &[Route] {
        self.0.as_ref().map_or(&[], |checked| &checked.routes)
    }
}

impl Routes {
    /// Reads the member `routes` of the API and of files. A null stands for none.
    pub fn read(json: &Value, policy: &Policy) -> Result<Self, Refusal> {
        // Compiling is the costly part, so it waits until the limits are known to hold.
        let routes = Self::read_with(json, policy, Expressions::Skip)?;
        if routes.iter().any(|route| route.expression_count() > 0) {
            return Self::read_with(json, policy, Expressions::Check);
        }
        Ok(routes)
    }

    pub(crate) fn stored(json: &Value) -> Result<Self, Refusal> {
        Self::read_with(json, &Policy::already_checked(), Expressions::Skip)
    }

    fn read_with(json: &Value, policy: &Policy, expressions: Expressions) -> Result<Self, Refusal> {
        if json.is_null() {
            return Ok(Self::default());
        }
        let list = Member::root("routes", json);
        let mut routes = Vec::<Route>::new();
        for (at, member) in list.items(ROUTES_MAX)?.iter().enumerate() {
            let route = read_route(member, at, policy, expressions)?;
            if route.label == DEFAULT_LABEL || routes.iter().any(|it| it.label == route.label) {
                return Err(name_is_taken(member, &route.label));
            }
            routes.push(route);
            if routes.iter().map(Route::expression_count).sum::<usize>() > EXPRESSIONS_MAX {
                let cause = format!("a link may have {EXPRESSIONS_MAX} regular expressions");
                return Err(member.refuse(cause));
            }
        }
        let json = with_clean_urls(json.clone(), &routes);
        let bytes = json.to_string().len();
        if bytes > JSON_BYTES_MAX {
            return Err(
                list.refuse(format!("they take {bytes} bytes, and may take {JSON_BYTES_MAX}"))
            );
        }
        if routes.is_empty() {
            return Ok(Self::default());
        }
        Ok(Self(Some(Arc::new(Checked { routes, json, json_bytes: bytes }))))
    }

    /// As they were written, with each URL as it stands in `Location`.
    pub fn to_json(&self) -> Value {
        self.0.as_ref().map_or(Value::Array(Vec::new()), |checked| checked.json.clone())
    }

    pub fn json_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |checked| checked.json_bytes)
    }

    /// Each with its place, such as `routes[1].split[0].long_url`.
    pub fn destinations(&self) -> Vec<(String, &Destination)> {
        let mut all = Vec::new();
        for (at, route) in self.iter().enumerate() {
            match &route.leads {
                Leads::Nowhere => {}
                Leads::To(destination) => all.push((format!("routes[{at}].long_url"), destination)),
                Leads::Split(variants) => {
                    for (number, variant) in variants.iter().enumerate() {
                        let place = format!("routes[{at}].split[{number}].long_url");
                        all.push((place, &variant.destination));
                    }
                }
            }
        }
        all
    }
}

/// What a route's test of the `Host` header says of one host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostVerdict {
    Untested,
    Passes,
    Fails,
    /// It depends on a regular expression.
    Unknown,
}

impl Route {
    /// `host` is in lower case and has no port, as an engine has it when it tests the header.
    pub fn verdict_on(&self, host: &str) -> HostVerdict {
        let tests = self.when.iter().find_map(|condition| match condition {
            Condition::Field { source: Source::Header, name, tests } if name == "host" => {
                Some(tests)
            }
            _ => None,
        });
        let Some(tests) = tests else { return HostVerdict::Untested };
        let passes = |test: &Test| match test {
            Test::Equals(text) => text == host,
            other => *other == Test::Present,
        };
        if tests.iter().any(passes) {
            HostVerdict::Passes
        } else if tests.iter().any(|test| matches!(test, Test::Matches(_))) {
            HostVerdict::Unknown
        } else {
            HostVerdict::Fails
        }
    }

    /// Those that some visitor can get.
    pub fn destinations(&self) -> Vec<&Destination> {
        match &self.leads {
            Leads::Nowhere => Vec::new(),
            Leads::To(destination) => vec![destination],
            Leads::Split(variants) => {
                variants.iter().filter(|it| it.weight > 0).map(|it| &it.destination).collect()
            }
        }
    }

    fn expression_count(&self) -> usize {
        let tests = self.when.iter().flat_map(|condition| match condition {
            Condition::Field { tests, .. } => &tests[..],
            _ => &[],
        });
        tests.filter(|test| matches!(test, Test::Matches(_))).count()
    }
}

fn read_route(
    member: &Member<'_>,
    at: usize,
    policy: &Policy,
    expressions: Expressions,
) -> Result<Route, Refusal> {
    member.allow_only(&["when", "long_url", "split", "redirect_status", "name"])?;
    let when = member.get("when").map(|when| condition::read(&when, expressions)).transpose()?;
    let status = member.get("redirect_status").map(|code| read_status(&code)).transpose()?;
    let redirects = status.is_none_or(Status::redirects);
    let leads = match (member.get("long_url"), member.get("split")) {
        (Some(_), Some(split)) => {
            return Err(split.refuse("a route has a long_url or a split, and not both"));
        }
        (Some(given), None) | (None, Some(given)) if !redirects => {
            return Err(given.refuse("a route that answers 410 or 451 has no destination"));
        }
        (Some(url), None) => Leads::To(url.check(policy.clean(url.text()?))?),
        (None, Some(split)) => Leads::Split(read_split(&split, policy)?),
        (None, None) if redirects => return Err(member.refuse("it needs a long_url or a split")),
        (None, None) => Leads::Nowhere,
    };
    Ok(Route { label: read_label(member, at)?, when: when.unwrap_or_default(), status, leads })
}

fn read_status(code: &Member<'_>) -> Result<Status, Refusal> {
    let status = code.value.as_u64().and_then(|code| Status::from_code(code.try_into().ok()?));
    status.ok_or_else(|| code.refuse("it must be 301, 302, 303, 307, 308, 410 or 451"))
}

fn read_split(split: &Member<'_>, policy: &Policy) -> Result<Vec<Variant>, Refusal> {
    let mut variants = Vec::<Variant>::new();
    for (at, member) in split.items(VARIANTS_MAX)?.iter().enumerate() {
        member.allow_only(&["long_url", "weight", "name"])?;
        let required =
            |name| member.get(name).ok_or_else(|| member.refuse(format!("it needs a {name}")));
        let url = required("long_url")?;
        let variant = Variant {
            label: read_label(member, at)?,
            weight: required("weight")?.number(WEIGHT_MAX)? as u32,
            destination: url.check(policy.clean(url.text()?))?,
        };
        if variants.iter().any(|earlier| earlier.label == variant.label) {
            return Err(name_is_taken(member, &variant.label));
        }
        variants.push(variant);
    }
    if variants.iter().all(|variant| variant.weight == 0) {
        return Err(split.refuse("it needs a variant with a weight above 0"));
    }
    Ok(variants)
}

fn read_label(member: &Member<'_>, at: usize) -> Result<String, Refusal> {
    let Some(name) = member.get("name") else { return Ok((at + 1).to_string()) };
    let expected =
        format!("a name of up to {NAME_BYTES_MAX} ASCII letters, digits, '-', '_' and '.'");
    name.parse(&expected, |text| {
        let can_stand = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        ((1..=NAME_BYTES_MAX).contains(&text.len()) && text.bytes().all(can_stand))
            .then(|| text.into())
    })
}

fn name_is_taken(member: &Member<'_>, label: &str) -> Refusal {
    member.refuse(format!("the name {label:?} is taken, so reports could not tell the two apart"))
}

fn with_clean_urls(mut json: Value, routes: &[Route]) -> Value {
    for (at, route) in routes.iter().enumerate() {
        match &route.leads {
            Leads::Nowhere => {}
            Leads::To(destination) => json[at]["long_url"] = destination.to_string().into(),
            Leads::Split(variants) => {
                for (number, variant) in variants.iter().enumerate() {
                    json[at]["split"][number]["long_url"] = variant.destination.to_string().into();
                }
            }
        }
    }
    json
}
