//! From an extension back to what its link had.
//!
//! Anyone can have written the text. It is turned into the API's JSON, and passes the same checks.

use super::{Extension, Fields, HTTP, HTTPS, Unreadable, number, status, tag};
use carom_link::{
    Extras, PasswordHash, Preview, Refusal, Routes, Script, condition::Device, destination::Policy,
};
use percent_encoding::percent_decode;
use serde_json::{Map, Value, json};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

type Object = Map<String, Value>;

impl From<Unreadable> for Refusal {
    fn from(_: Unreadable) -> Self {
        Self::new("the link's routes or limits are damaged, or from a newer carom")
    }
}

impl Extension<'_> {
    /// The routes mean what they did, but may be spelled otherwise than their author had them.
    pub fn extras(&self) -> Result<Extras, Refusal> {
        let policy = Policy::already_checked();
        let routes = each(self.routes, |at, tag, value| match tag {
            tag::ROUTE => route(at, value),
            _ => Err(Unreadable),
        })?;
        let expired_url = self.expired_url.map(text).transpose()?;
        let password_hash = self.password_hash.map(text).transpose()?;
        // No file could hold a start that is beyond the calendar.
        self.starts_at_ms.map(instant).transpose()?;
        let [title, description, image] = self.preview();
        let preview = json!({"title": title, "description": description, "image": image});
        Ok(Extras {
            routes: Routes::read(&routes, &policy)?,
            starts_at_ms: self.starts_at_ms,
            expired_url: expired_url.map(|url| policy.clean(url)).transpose()?,
            max_clicks: self.max_clicks,
            confirm: self.confirm,
            password: password_hash.map(PasswordHash::parse).transpose()?,
            preview: Preview::read(&preview)?,
            replace_query: self.replace_query,
            script: self.script()?.map(|source| Script::new(source, &policy)).transpose()?,
            ..Extras::default()
        })
    }
}

/// The list of what `read` makes of each field, given its position, its tag and its value.
fn each<'a>(
    text: &'a [u8],
    read: impl Fn(usize, u8, &'a [u8]) -> Result<Value, Unreadable>,
) -> Result<Value, Unreadable> {
    let mut fields = Fields(text);
    let mut list = Vec::new();
    while let Some((tag, value)) = fields.take()? {
        list.push(read(list.len(), tag, value)?);
    }
    Ok(list.into())
}

/// An engine tests both of two conditions of a kind, so neither may take the other's place.
fn put(object: &mut Object, name: &str, value: impl Into<Value>) -> Result<(), Unreadable> {
    match object.insert(name.into(), value.into()) {
        None => Ok(()),
        Some(_) => Err(Unreadable),
    }
}

fn route(at: usize, fields: &[u8]) -> Result<Value, Unreadable> {
    let mut fields = Fields(fields);
    let mut route = Object::new();
    let mut when = Object::new();
    while let Some((tag, value)) = fields.take()? {
        match tag {
            tag::LABEL => put_label(&mut route, at, value)?,
            tag::STATUS => put(&mut route, "redirect_status", status(value)?.code())?,
            tag::DESTINATION => put(&mut route, "long_url", text(value)?)?,
            tag::WEIGHT => {
                // The variants take up the rest of the route.
                put(&mut route, "split", each(fields.0, variant)?)?;
                break;
            }
            tag::QUERY => put_named_tests(&mut when, "query", value)?,
            tag::HEADER => put_named_tests(&mut when, "header", value)?,
            tag::COOKIE => put_named_tests(&mut when, "cookie", value)?,
            _ => {
                let (name, values) = condition(tag, value)?;
                put(&mut when, name, values)?;
            }
        }
    }
    if !when.is_empty() {
        put(&mut route, "when", when)?;
    }
    Ok(route.into())
}

fn variant(at: usize, tag: u8, fields: &[u8]) -> Result<Value, Unreadable> {
    if tag != tag::VARIANT {
        return Err(Unreadable);
    }
    let mut fields = Fields(fields);
    let mut variant = Object::new();
    while let Some((tag, value)) = fields.take()? {
        match tag {
            tag::WEIGHT => put(&mut variant, "weight", number(value)?)?,
            tag::LABEL => put_label(&mut variant, at, value)?,
            tag::DESTINATION => put(&mut variant, "long_url", text(value)?)?,
            _ => return Err(Unreadable),
        }
    }
    Ok(variant.into())
}

/// A route or a variant without a name is labelled with its position, counted from 1.
fn put_label(object: &mut Object, at: usize, label: &[u8]) -> Result<(), Unreadable> {
    let label = text(label)?;
    if label == (at + 1).to_string() { Ok(()) } else { put(object, "name", label) }
}

/// Its member's name in `when`, and its value there.
fn condition(tag: u8, value: &[u8]) -> Result<(&'static str, Value), Unreadable> {
    let texts = || each(value, |_, _, value| Ok(text(value)?.into()));
    Ok(match tag {
        tag::SCHEME => ("scheme", schemes(number(value)?)?),
        tag::FROM => ("from", instant(number(value)?)?),
        tag::UNTIL => ("until", instant(number(value)?)?),
        tag::NETWORK => ("network", each(value, |_, tag, value| network(tag, value))?),
        tag::LANGUAGE => ("language", texts()?),
        tag::REFERRER => ("referrer", texts()?),
        tag::DEVICE => ("device", devices(number(value)?)),
        tag::COUNTRY => ("country", value.chunks(2).map(text).collect::<Result<_, _>>()?),
        _ => return Err(Unreadable),
    })
}

fn schemes(bits: u64) -> Result<Value, Unreadable> {
    match bits {
        HTTP => Ok("http".into()),
        HTTPS => Ok("https".into()),
        _ if bits == HTTP | HTTPS => Ok(json!(["http", "https"])),
        _ => Err(Unreadable),
    }
}

fn devices(bits: u64) -> Value {
    let set = Device::NAMED.into_iter().filter(|(_, device)| bits & u64::from(device.bit()) != 0);
    set.map(|(name, _)| name).collect()
}

fn instant(unix_ms: u64) -> Result<Value, Unreadable> {
    let unix_ms = i64::try_from(unix_ms).map_err(|_| Unreadable)?;
    Ok(jiff::Timestamp::from_millisecond(unix_ms).map_err(|_| Unreadable)?.to_string().into())
}

fn network(tag: u8, numbers: &[u8]) -> Result<Value, Unreadable> {
    let mut numbers = Fields(numbers);
    let prefix_bits = numbers.take_number()?;
    let first = numbers.take_number()?;
    let address: IpAddr = match tag {
        tag::IPV4 => Ipv4Addr::from_bits(first.try_into().map_err(|_| Unreadable)?).into(),
        tag::IPV6 => {
            Ipv6Addr::from_bits(u128::from(first) << 64 | u128::from(numbers.take_number()?)).into()
        }
        _ => return Err(Unreadable),
    };
    Ok(format!("{address}/{prefix_bits}").into())
}

/// Adds one parameter, header or cookie to those that `when` has under `source`.
fn put_named_tests(when: &mut Object, source: &str, fields: &[u8]) -> Result<(), Unreadable> {
    let mut fields = Fields(fields);
    let Some((tag::LABEL, name)) = fields.take()? else { return Err(Unreadable) };
    let tests = match each(fields.0, |_, tag, value| test(tag, value))? {
        Value::Array(mut tests) if tests.len() == 1 => tests.remove(0),
        several => several,
    };
    let named = when.entry(source).or_insert_with(|| Object::new().into());
    put(named.as_object_mut().ok_or(Unreadable)?, &decoded(name)?, tests)
}

fn test(tag: u8, value: &[u8]) -> Result<Value, Unreadable> {
    match tag {
        tag::PRESENT => Ok(true.into()),
        tag::ABSENT => Ok(false.into()),
        tag::VALUE => Ok(decoded(value)?.into()),
        tag::MATCHES => Ok(json!({"regex": decoded(value)?})),
        _ => Err(Unreadable),
    }
}

fn text(value: &[u8]) -> Result<&str, Unreadable> {
    str::from_utf8(value).map_err(|_| Unreadable)
}

fn decoded(value: &[u8]) -> Result<String, Unreadable> {
    Ok(percent_decode(value).decode_utf8().map_err(|_| Unreadable)?.into())
}
