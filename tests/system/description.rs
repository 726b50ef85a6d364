//! The OpenAPI document is whole.

use crate::harness::Site;
use serde_json::Value;

fn has_type(schema: &Value) -> bool {
    let parts = ["oneOf", "allOf", "anyOf"].into_iter().find_map(|name| schema[name].as_array());
    let has_own = schema["$ref"].is_string() || !schema["type"].is_null();
    has_own || parts.is_some_and(|parts| parts.iter().all(has_type))
}

/// That of an optional reference stands beside the reference.
fn is_described(schema: &Value) -> bool {
    schema["description"].as_str().is_some_and(|text| !text.is_empty())
        || schema["oneOf"].as_array().is_some_and(|parts| parts.iter().any(is_described))
}

/// Notes each member and parameter, with whether it has a type and a description.
fn walk(place: &str, value: &Value, found: &mut Vec<(String, bool)>) {
    for (name, member) in value["properties"].as_object().into_iter().flatten() {
        found.push((format!("{place}/{name}"), has_type(member) && is_described(member)));
    }
    for parameter in value["parameters"].as_array().into_iter().flatten() {
        let is_whole = has_type(&parameter["schema"]) && is_described(parameter);
        found.push((format!("{place}?{}", parameter["name"]), is_whole));
    }
    for (name, child) in value.as_object().into_iter().flatten() {
        walk(&format!("{place}/{name}"), child, found);
    }
    for child in value.as_array().into_iter().flatten() {
        walk(place, child, found);
    }
}

#[test]
fn every_member_and_parameter_has_a_type_and_a_description() {
    let site = Site::new();
    let _control = site.control("");
    let mut found = Vec::new();
    walk("", &site.anonymous().get("openapi.json"), &mut found);
    assert!(found.len() > 500, "only {} were found", found.len());
    found.retain(|(_, is_whole)| !is_whole);
    assert_eq!(found, []);
}
