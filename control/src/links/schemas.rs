//! `routes` and `preview` as the OpenAPI document describes them. The link crate reads both from
//! plain JSON, so that a refusal can name its place, and no value of these types is ever made.
#![allow(dead_code, reason = "only their schemas are used")]

use serde::Serialize;
use std::collections::BTreeMap;
use utoipa::ToSchema;

/// The first route whose conditions all hold answers. It has a `long_url` or a `split`, unless it
/// answers 410 or 451.
#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// Without it, the route always holds.
    when: Option<Conditions>,
    /// Where the route leads.
    long_url: Option<String>,
    /// Several destinations, among which visitors are shared.
    #[schema(max_items = 20)]
    split: Option<Vec<Variant>>,
    /// 301, 302, 303, 307, 308, 410 or 451, in place of the link's own.
    redirect_status: Option<u16>,
    /// What reports call it, in place of its position.
    name: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// Where its visitors go.
    long_url: String,
    /// Its share of the visitors is this over the sum of the weights.
    #[schema(maximum = 1_000_000)]
    weight: u32,
    /// What reports call it, in place of its position.
    name: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Conditions {
    /// `ios`, `android`, `windows`, `macos`, `linux`, `chromeos`, `mobile` or `desktop`.
    device: Option<Texts>,
    /// The two letters of ISO 3166.
    country: Option<Texts>,
    /// The visitor's most preferred language. `de` covers `de-AT`.
    language: Option<Texts>,
    /// An address or a CIDR block.
    network: Option<Texts>,
    /// A host, which covers its subdomains.
    referrer: Option<Texts>,
    /// `http` or `https`.
    scheme: Option<Texts>,
    /// Tests of the query's parameters, by name.
    query: Option<BTreeMap<String, Tests>>,
    /// Tests of the request's headers, by name.
    header: Option<BTreeMap<String, Tests>>,
    /// Tests of cookies, by name.
    cookie: Option<BTreeMap<String, Tests>>,
    /// An instant with an offset, from which the route holds.
    from: Option<String>,
    /// An instant with an offset, from which it no longer does.
    until: Option<String>,
}

/// A list holds if any of its values does.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Texts {
    One(String),
    Any(Vec<String>),
}

/// A list holds if any of its tests does.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Tests {
    One(Test),
    Any(Vec<Test>),
}

/// Whether the name is present, its exact value, or an expression that its value matches.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Test {
    IsPresent(bool),
    Equals(String),
    Matches {
        /// It may match anywhere in the value.
        regex: String,
    },
}

/// What a chat app shows when the link is pasted into it.
#[derive(Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Preview {
    /// The card's headline.
    title: Option<String>,
    /// The text below it.
    description: Option<String>,
    /// An http or https URL.
    image: Option<String>,
}
