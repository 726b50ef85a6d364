//! The objects in other services' API replies, reworded as carom's own members.

use super::document;
use crate::{columns::Tool, dates, ruleset::unfit};
use carom_link::Refusal;
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// Beside a tool's names for the code and the URL, any one of these shows that an object is its own.
const DUB_MEMBERS: [&str; 8] =
    ["shortLink", "workspaceId", "projectId", "geo", "ios", "android", "disabledAt", "archived"];
const SINK_MEMBERS: [&str; 6] = ["updatedAt", "unsafe", "apple", "google", "geo", "cloaking"];

/// Says whose object it is, if that is known.
pub fn reword(object: &mut Object) -> Result<Option<Tool>, Refusal> {
    if let Some(Value::Object(inner)) =
        object.get("redirect").filter(|it| it["source_url"].is_string())
    {
        *object = inner.clone();
        return Ok(Some(Tool::Cloudflare));
    }
    let has = |name: &str| object.contains_key(name);
    let has_any = |names: &[&str]| names.iter().any(|name| has(name));
    if has("key") && has("url") && has_any(&DUB_MEMBERS) {
        dub(object).map(|()| Some(Tool::Dub))
    } else if has("shortCode") && has("longUrl") {
        shlink(object).map(|()| Some(Tool::Shlink))
    } else if has("slug") && has("url") && has_any(&SINK_MEMBERS) {
        sink(object).map(|()| Some(Tool::Sink))
    } else {
        Ok(None)
    }
}

/// A null, an empty string and false are as good as absent.
fn take(object: &mut Object, name: &str) -> Option<Value> {
    object.remove(name).filter(|value| !value.is_null() && *value != "" && *value != false)
}

fn is_future(date: &Value) -> bool {
    date.as_str().is_some_and(|text| dates::parse_ms(text, None).is_ok_and(dates::is_future))
}

fn route(condition: &str, value: &str, url: Value) -> Value {
    json!({"when": {condition: [value]}, "long_url": url})
}

fn by_device(object: &mut Object, members: [(&str, &str); 2]) -> Vec<Value> {
    members
        .into_iter()
        .filter_map(|(name, device)| Some(route("device", device, take(object, name)?)))
        .collect()
}

fn by_country(object: &mut Object) -> Result<Vec<Value>, Refusal> {
    match take(object, "geo") {
        None => Ok(Vec::new()),
        Some(Value::Object(places)) => {
            Ok(places.into_iter().map(|(country, url)| route("country", &country, url)).collect())
        }
        Some(_) => Err(Refusal::new("it must be an object of countries and URLs").at("geo")),
    }
}

fn put_routes(object: &mut Object, routes: Vec<Value>) {
    if !routes.is_empty() {
        object.insert("routes".into(), routes.into());
    }
}

fn refuse_cloaking(object: &mut Object, name: &str) -> Result<(), Refusal> {
    match take(object, name) {
        Some(_) => {
            Err(Refusal::new("the link shows its destination in a frame, and carom only redirects")
                .at(name)
                .help("set it to false"))
        }
        None => Ok(()),
    }
}

fn dub(object: &mut Object) -> Result<(), Refusal> {
    refuse_cloaking(object, "rewrite")?;
    let mut routes = by_device(object, [("ios", "ios"), ("android", "android")]);
    routes.extend(by_country(object)?);
    let until = take(object, "testCompletedAt");
    if let Some(Value::Array(variants)) =
        take(object, "testVariants").filter(|_| until.as_ref().is_some_and(is_future))
    {
        let split = variants.iter().map(dub_variant).collect::<Result<Vec<_>, _>>()?;
        routes.push(json!({"when": {"until": until}, "split": split}));
    }
    put_routes(object, routes);
    if take(object, "disabledAt").is_some() {
        object.insert("state".into(), "disabled".into());
    }
    Ok(())
}

fn dub_variant(variant: &Value) -> Result<Value, Refusal> {
    let share = &variant["percentage"];
    let percent = share.as_f64().or_else(|| share.as_str()?.parse().ok());
    let percent = percent.ok_or_else(|| Refusal::new("it must be a number").at("percentage"))?;
    Ok(json!({"long_url": variant["url"], "weight": (percent * 100.0) as u64}))
}

fn sink(object: &mut Object) -> Result<(), Refusal> {
    refuse_cloaking(object, "cloaking")?;
    let mut routes = by_device(object, [("apple", "ios"), ("google", "android")]);
    routes.extend(by_country(object)?);
    put_routes(object, routes);
    if take(object, "unsafe").is_some() {
        object.insert("confirm".into(), true.into());
    }
    Ok(())
}

fn shlink(object: &mut Object) -> Result<(), Refusal> {
    let visits = take(object, "visitsSummary").map(|summary| summary["total"].clone());
    let visits = visits.or_else(|| take(object, "visitsCount")).unwrap_or_default();
    if let Some(visits) = document::count(&visits, "visitsSummary")? {
        let most = take(object, "maxVisits").unwrap_or_default();
        if let Some(most) = document::count(&most, "maxVisits")? {
            object.insert("spent_clicks".into(), visits.min(most).into());
            object.insert("max_clicks".into(), most.into());
        }
        object.insert("clicks".into(), visits.into());
    }
    if let Some(since) = take(object, "validSince").filter(is_future) {
        object.insert("starts_at".into(), since);
    }
    let rules = match (take(object, "hasRedirectRules"), take(object, "redirectRules")) {
        (_, Some(Value::Array(rules))) => rules,
        (None, None) => Vec::new(),
        _ => {
            return Err(Refusal::new("the link has redirect rules, and the file does not hold them")
                .help("add the member redirectRules, from Shlink's GET /short-urls/{shortCode}/redirect-rules"));
        }
    };
    let mut routes = shlink_routes(&rules)?;
    if let Some(Value::Object(devices)) = take(object, "deviceLongUrls") {
        let set = devices.into_iter().filter(|(_, url)| url.is_string());
        routes.extend(set.map(|(device, url)| route("device", &device, url)));
    }
    put_routes(object, routes);
    Ok(())
}

/// In the order of their priorities. Rules that have none come first.
fn shlink_routes(rules: &[Value]) -> Result<Vec<Value>, Refusal> {
    let mut ranked = Vec::new();
    for rule in rules {
        ranked.push((document::count(&rule["priority"], "priority")?, rule));
    }
    ranked.sort_by_key(|(priority, _)| *priority);
    ranked.into_iter().map(|(_, rule)| shlink_rule(rule)).collect()
}

/// One of Shlink's redirect rules, as a route.
pub fn shlink_rule(rule: &Value) -> Result<Value, Refusal> {
    let mut when = json!({});
    for condition in rule["conditions"].as_array().into_iter().flatten() {
        let kind = condition["type"].as_str().unwrap_or_default();
        let key = condition["matchKey"].as_str().unwrap_or_default();
        let value = condition["matchValue"].clone();
        let (place, value) = match kind {
            "device" | "language" => (&mut when[kind], value),
            "ip-address" => (&mut when["network"], value),
            "geolocation-country-code" => (&mut when["country"], value),
            "before-date" => (&mut when["until"], value),
            "after-date" => (&mut when["from"], value),
            "query-param" => (&mut when["query"][key], value),
            "any-value-query-param" => (&mut when["query"][key], true.into()),
            "valueless-query-param" => (&mut when["query"][key], "".into()),
            _ => {
                return Err(unfit(format!("it does not know Shlink's condition {kind}")));
            }
        };
        if !place.is_null() {
            return Err(unfit(format!("a rule has two conditions on {kind}")));
        }
        *place = value;
    }
    Ok(json!({"when": when, "long_url": rule["longUrl"]}))
}

/// How many links a reply says there are, beside the list that it holds.
pub fn total(name: &str, member: &Value) -> Option<u64> {
    let total = match name {
        "total" => member,
        "pagination" => &member["totalItems"],
        "stats" => &member["total_links"],
        _ => return None,
    };
    document::count(total, name).ok()?
}

/// Whether a reply says that more pages follow.
pub fn has_more(name: &str, member: &Value) -> bool {
    (name == "list_complete" && *member == false)
        || (name == "result_info" && member["cursors"]["after"].is_string())
}
