//! What a route can ask of a visit.

use crate::{Expression, Refusal, countries, expression::Purpose, member::Member};
use ipnet::IpNet;
use serde_json::Value;
use std::net::IpAddr;

const VALUES_MAX: usize = 256;
const NAME_BYTES_MAX: usize = 100;
/// In the order in which they are tested: the cheapest first.
const NAMES: [&str; 11] = [
    "scheme", "from", "until", "network", "language", "referrer", "device", "country", "query",
    "header", "cookie",
];

/// A condition with several values holds if any of them does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Device(Vec<Device>),
    /// In upper case.
    Country(Vec<[u8; 2]>),
    /// In lower case.
    Language(Vec<String>),
    Network(Vec<IpNet>),
    /// Host names in ASCII and lower case.
    Referrer(Vec<String>),
    Field {
        source: Source,
        name: String,
        tests: Vec<Test>,
    },
    Scheme {
        http: bool,
        https: bool,
    },
    /// Unix times in milliseconds. The first is included and the second is not.
    From(u64),
    Until(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Ios = 0,
    Android = 1,
    Windows = 2,
    Macos = 3,
    Linux = 4,
    Chromeos = 5,
    Mobile = 6,
    Desktop = 7,
}

impl Device {
    /// With the names that they have in JSON.
    pub const NAMED: [(&str, Self); 8] = [
        ("ios", Self::Ios),
        ("android", Self::Android),
        ("windows", Self::Windows),
        ("macos", Self::Macos),
        ("linux", Self::Linux),
        ("chromeos", Self::Chromeos),
        ("mobile", Self::Mobile),
        ("desktop", Self::Desktop),
    ];

    /// Its bit in a set of devices, as records store it.
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Query,
    Header,
    Cookie,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    Present,
    Absent,
    Equals(String),
    Matches(String),
}

/// Whether regular expressions are compiled to check them, which is the costly part of reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expressions {
    Check,
    Skip,
}

/// Reads a route's `when`.
pub(crate) fn read(when: &Member<'_>, expressions: Expressions) -> Result<Vec<Condition>, Refusal> {
    when.allow_only(&NAMES)?;
    let mut conditions = Vec::new();
    for name in NAMES {
        let Some(member) = when.get(name) else { continue };
        match name {
            "scheme" => conditions.push(scheme(&member)?),
            "from" => conditions.push(Condition::From(instant_ms(&member)?)),
            "until" => {
                let until_ms = instant_ms(&member)?;
                if matches!(conditions.last(), Some(Condition::From(from_ms)) if *from_ms >= until_ms)
                {
                    return Err(
                        member.refuse("it is not after from, so the route would never hold")
                    );
                }
                conditions.push(Condition::Until(until_ms));
            }
            "network" => conditions.push(Condition::Network(member.any_of(VALUES_MAX, network)?)),
            "language" => {
                conditions.push(Condition::Language(member.any_of(VALUES_MAX, language)?))
            }
            "referrer" => conditions.push(Condition::Referrer(member.any_of(VALUES_MAX, host)?)),
            "device" => conditions.push(Condition::Device(member.any_of(VALUES_MAX, device)?)),
            "country" => conditions.push(Condition::Country(member.any_of(VALUES_MAX, country)?)),
            "query" => conditions.extend(fields(&member, Source::Query, expressions)?),
            "header" => conditions.extend(fields(&member, Source::Header, expressions)?),
            _ => conditions.extend(fields(&member, Source::Cookie, expressions)?),
        }
    }
    Ok(conditions)
}

fn scheme(member: &Member<'_>) -> Result<Condition, Refusal> {
    let are_secure = member.any_of(2, |value| {
        value.parse("http or https", |text| match &*text.to_ascii_lowercase() {
            "http" => Some(false),
            "https" => Some(true),
            _ => None,
        })
    })?;
    Ok(Condition::Scheme { http: are_secure.contains(&false), https: are_secure.contains(&true) })
}

fn instant_ms(member: &Member<'_>) -> Result<u64, Refusal> {
    member.parse("an instant with an offset, such as 2031-01-31T09:30:00+01:00", |text| {
        Some(text.parse::<jiff::Timestamp>().ok()?.as_millisecond().max(0) as u64)
    })
}

fn network(member: &Member<'_>) -> Result<IpNet, Refusal> {
    let network = member.parse("an address or a CIDR block, such as 192.0.2.0/24", |text| {
        text.parse::<IpNet>().ok().or_else(|| Some(text.parse::<IpAddr>().ok()?.into()))
    })?;
    Ok(network.trunc())
}

fn language(member: &Member<'_>) -> Result<String, Refusal> {
    member.parse("a language tag, such as de or de-AT", |text| {
        let is_subtag = |part: &str| {
            (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let primary = text.split('-').next()?;
        let is_tag = (2..=3).contains(&primary.len())
            && primary.bytes().all(|byte| byte.is_ascii_alphabetic())
            && text.split('-').all(is_subtag);
        is_tag.then(|| text.to_ascii_lowercase())
    })
}

fn host(member: &Member<'_>) -> Result<String, Refusal> {
    member.parse("a host name, such as example.org, which covers its subdomains", |text| {
        let host = url::Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()?.to_string();
        (!host.contains('*') && !host.starts_with('.')).then_some(host)
    })
}

fn device(member: &Member<'_>) -> Result<Device, Refusal> {
    let found = member.parse("a device", |text| {
        let named = Device::NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        named.map(|(_, device)| device)
    });
    let names = || Device::NAMED.map(|(name, _)| name).join(", ");
    found.map_err(|refusal| refusal.help(format!("the devices are {}", names())))
}

fn country(member: &Member<'_>) -> Result<[u8; 2], Refusal> {
    member
        .parse("a country", countries::code)
        .map_err(|refusal| refusal.help("use the two letters of ISO 3166, such as GB or US"))
}

fn fields(
    member: &Member<'_>,
    source: Source,
    expressions: Expressions,
) -> Result<Vec<Condition>, Refusal> {
    let named = member.members()?;
    if named.is_empty() {
        return Err(member.refuse("it names nothing to test"));
    }
    let mut conditions = Vec::new();
    for (name, tests) in named {
        let can_stand = |char: char| match source {
            Source::Query => !char.is_control(),
            Source::Header => char.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(char),
            Source::Cookie => char.is_ascii_graphic() && char != '=' && char != ';',
        };
        if name.is_empty() || name.len() > NAME_BYTES_MAX || !name.chars().all(can_stand) {
            return Err(tests.refuse("no request can have this name"));
        }
        let name = if source == Source::Header { name.to_ascii_lowercase() } else { name.into() };
        let tests = tests.any_of(VALUES_MAX, |value| test(value, expressions))?;
        conditions.push(Condition::Field { source, name, tests });
    }
    Ok(conditions)
}

fn test(member: &Member<'_>, expressions: Expressions) -> Result<Test, Refusal> {
    let regex = match member.value {
        Value::Bool(true) => return Ok(Test::Present),
        Value::Bool(false) => return Ok(Test::Absent),
        Value::String(text) => return Ok(Test::Equals(text.clone())),
        Value::Object(_) => {
            member.allow_only(&["regex"])?;
            member.get("regex")
        }
        _ => None,
    };
    let regex = regex
        .ok_or_else(|| member.refuse(r#"it must be a string, true, false or {"regex": "..."}"#))?;
    if expressions == Expressions::Check {
        regex.check(Expression::new(regex.text()?, Purpose::Condition))?;
    }
    Ok(Test::Matches(regex.text()?.into()))
}
