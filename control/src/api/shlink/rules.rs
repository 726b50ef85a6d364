//! Shlink's redirect rules, which are a link's routes.

use super::{Answer, Parameters, Problem, short_urls::find};
use crate::{
    Error,
    access::Caller,
    api::{
        Shared,
        extract::{self, Segment},
        links::change,
    },
    store::Stored,
};
use axum::{Json, body::Body, extract::State};
use serde::Deserialize;
use serde_json::{Value, json};

/// A list of one stands for its value.
fn single(value: &Value) -> Option<&Value> {
    match value.as_array().map(Vec::as_slice) {
        None => Some(value),
        Some([one]) => Some(one),
        Some(_) => None,
    }
}

fn condition(kind: &str, key: Option<&str>, value: Option<&str>) -> Value {
    json!({"type": kind, "matchKey": key, "matchValue": value})
}

fn query_condition((name, test): (&String, &Value)) -> Option<Value> {
    Some(match single(test)? {
        Value::Bool(true) => condition("any-value-query-param", Some(name), None),
        Value::String(value) if value.is_empty() => {
            condition("valueless-query-param", Some(name), None)
        }
        Value::String(value) => condition("query-param", Some(name), Some(value)),
        _ => return None,
    })
}

/// `None` for a route that no rule can say.
fn rule(route: &Value, priority: usize) -> Option<Value> {
    let mut conditions = Vec::new();
    for (name, value) in
        route["when"].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
    {
        let kind = match &**name {
            "query" => {
                conditions.extend(
                    value.as_object()?.iter().map(query_condition).collect::<Option<Vec<_>>>()?,
                );
                continue;
            }
            "device" | "language" => name,
            "network" => "ip-address",
            "country" => "geolocation-country-code",
            "until" => "before-date",
            "from" => "after-date",
            _ => return None,
        };
        conditions.push(condition(kind, None, Some(single(value)?.as_str()?)));
    }
    let url = route["long_url"].as_str().filter(|_| route["redirect_status"].is_null())?;
    Some(json!({"longUrl": url, "priority": priority, "conditions": conditions}))
}

fn view(Stored { link, .. }: &Stored) -> Answer {
    let routes = link.extras.routes.to_json();
    let rules = routes
        .as_array()
        .into_iter()
        .flatten()
        .zip(1..)
        .map(|(route, priority)| rule(route, priority));
    // A list without them would lose them, once a client sends it back.
    let rules = rules.collect::<Option<Vec<_>>>().ok_or_else(|| {
        Problem::unsupported(
            "the link has routes that Shlink's rules cannot say; use carom's own API for it",
        )
    })?;
    Ok(Json(json!({"defaultLongUrl": *link.destination, "redirectRules": rules})))
}

pub async fn read(
    State(app): Shared,
    caller: Caller,
    Segment(code): Segment,
    query: Parameters,
) -> Answer {
    view(&find(&app, &caller, &code, &query).await?)
}

#[derive(Deserialize)]
struct Rules {
    #[serde(rename = "redirectRules")]
    all: Vec<Value>,
}

pub async fn set(
    State(app): Shared,
    caller: Caller,
    Segment(code): Segment,
    query: Parameters,
    body: Body,
) -> Answer {
    let Rules { all } = extract::json(body).await?;
    if !all.iter().all(|rule| rule["conditions"].is_array()) {
        return Err(Error::Refused("each rule needs a list of conditions".into()).into());
    }
    let routes = all.iter().map(carom_loader::shlink_rule).collect::<Result<Vec<_>, _>>()?;
    let target = find(&app, &caller, &code, &query).await?.link.key.clone().into();
    view(&change(&app, caller, target, extract::from_value(json!({"routes": routes}))?).await?)
}
