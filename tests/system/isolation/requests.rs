//! Requests that aim at `bea`'s things, made from each API's own list of its operations.
//!
//! A parameter or a body that is not known here fails the test, so no new operation goes untried.

use crate::harness::Site;
use serde_json::{Value, json};

const TAKEN: &str = "https://example.org/taken";
const CODES: [&str; 6] = ["signs", "known", "common", "anywhere", "fresh", "blog%2F*"];
const URLS: [&str; 5] = [
    "bea.example/known",
    "bea.example/blog/x",
    "bea.example/",
    "shared.example/common",
    "anywhere",
];
const DOMAINS: [&str; 2] = ["bea.example", "shared.example"];

pub struct Ids {
    pub webhook: String,
    pub key: String,
}

#[derive(Debug)]
pub struct Request {
    pub operation: String,
    pub route: String,
    pub body: String,
    pub only_reads: bool,
}

pub fn all(site: &Site, ids: &Ids) -> Vec<Request> {
    let mut all = Vec::new();
    let document = site.anonymous().get("openapi.json");
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap();
            let bodies =
                if operation["requestBody"].is_null() { Vec::new() } else { our_bodies(site, id) };
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let pairs =
                parameters.filter(|parameter| parameter["in"] == "query").flat_map(pairs_of);
            all.extend(combine(
                &format!("{} {path}", method.to_uppercase()),
                pairs.collect(),
                bodies,
                ids,
            ));
        }
    }
    for operation in site.anonymous().get("/rest/v3")["operations"].as_array().unwrap() {
        let [method, path] = ["method", "path"].map(|name| operation[name].as_str().unwrap());
        let name = format!("{method} {path}");
        let bodies =
            if ["GET", "DELETE"].contains(&method) { Vec::new() } else { shlinks_bodies(&name) };
        let pairs = [
            "domain=bea.example",
            "domain=shared.example",
            "tags[]=spring",
            "searchTerm=s",
            &format!("longUrl={TAKEN}"),
        ];
        all.extend(combine(&name, pairs.map(Into::into).into(), bodies, ids));
    }
    for action in yourls_actions(site) {
        let mut pairs = vec![
            "domain=bea.example".into(),
            "limit=10".into(),
            "shorturl=https://bea.example/known".into(),
        ];
        pairs.extend(
            CODES.iter().flat_map(|code| [format!("shorturl={code}"), format!("keyword={code}")]),
        );
        all.extend(combine(
            &format!("GET /yourls-api.php?action={action}&url={TAKEN}"),
            pairs,
            Vec::new(),
            ids,
        ));
    }
    all
}

/// The YOURLS API lists its actions when it refuses a request that names none.
fn yourls_actions(site: &Site) -> Vec<String> {
    let refusal = site.api().send("GET /yourls-api.php?format=simple", "").body;
    refusal.split_once("one of ").unwrap().1.split(", ").map(Into::into).collect()
}

/// Every path with every body and every pair, alone and beside her domain.
fn combine(
    operation: &str,
    pairs: Vec<String>,
    mut bodies: Vec<String>,
    ids: &Ids,
) -> Vec<Request> {
    let mut queries = vec![String::new()];
    let her_domain = pairs.iter().find(|pair| *pair == "domain=bea.example");
    for pair in &pairs {
        queries.push(pair.clone());
        if let Some(domain) = her_domain
            && !pair.starts_with("domain=")
        {
            queries.push(format!("{domain}&{pair}"));
        }
    }
    if bodies.is_empty() {
        bodies.push(String::new());
    }
    let makes_links = operation.ends_with("/shorten") || operation.contains("action=shorturl");
    let only_reads = operation.starts_with("GET") && !makes_links;
    let joint = if operation.contains('?') { '&' } else { '?' };
    let mut all = Vec::new();
    for path in paths(operation, ids) {
        for query in &queries {
            all.extend(bodies.iter().map(|body| Request {
                operation: operation.into(),
                route: format!("{path}{joint}{query}"),
                body: body.clone(),
                only_reads,
            }));
        }
    }
    all
}

fn paths(template: &str, ids: &Ids) -> Vec<String> {
    let Some((start, rest)) = template.split_once('{') else { return vec![template.into()] };
    let (_, end) = rest.split_once('}').unwrap();
    let values = match start.trim_end_matches('/').rsplit('/').next().unwrap() {
        "links" | "short-urls" => CODES.to_vec(),
        "domains" | "takedowns" => vec!["bea.example"],
        "owners" | "people" => vec!["bea"],
        "tags" => vec!["spring"],
        "sets" => vec!["site"],
        "reports" => vec!["2"],
        "webhooks" => vec![&*ids.webhook],
        "keys" => vec![&*ids.key],
        other => panic!("say which of bea's {other} to try in {template}"),
    };
    values.iter().map(|value| [start, value, end].concat()).collect()
}

fn pairs_of(parameter: &Value) -> Vec<String> {
    let name = parameter["name"].as_str().unwrap();
    let values = match name {
        _ if parameter["schema"]["type"].to_string().contains("boolean") => vec!["true"],
        "owner" | "owner_id" => vec!["bea"],
        "domain" => DOMAINS.to_vec(),
        "code" => CODES.to_vec(),
        "tag" | "q" => vec!["spring"],
        "sort" => vec!["clicks"],
        "number" => vec!["1"],
        "on_conflict" => vec!["replace"],
        "referrer" => vec!["(direct)"],
        "device" => vec!["Desktop"],
        "cursor" | "limit" | "order" | "format" | "query" | "status" | "type" | "days" | "from"
        | "to" | "tz" | "granularity" | "group_by" | "created_from" | "created_to"
        | "unused_since" | "unless" | "key" | "after" | "engine" | "requests" | "wait_ms"
        | "extensions" | "version" | "country" | "city" | "browser" | "os" | "route"
        | "variant" | "size" | "color" | "background" | "columns" | "redirect_status" | "match"
        | "date_order" | "file_name" => Vec::new(),
        other => panic!("say whether the parameter {other} can name something of bea's"),
    };
    values.iter().map(|value| format!("{name}={value}")).collect()
}

fn new_links() -> Vec<Value> {
    let link = |alias: &str, mut more: Value| {
        more["long_url"] = TAKEN.into();
        more["custom_alias"] = alias.into();
        more
    };
    vec![
        link("fresh", json!({"domain": "bea.example"})),
        link("known", json!({"domain": "bea.example", "reuse": true})),
        link("fresh", json!({"owner": "bea"})),
        link("fresh", json!({})),
        link("common", json!({})),
        link("anywhere", json!({"domain": "shared.example"})),
        link("*", json!({"pattern": true, "domain": "bea.example"})),
        link("blog/*", json!({"pattern": true})),
        link("^/.*", json!({"regex": true, "domain": "bea.example"})),
    ]
}

fn her_links() -> Value {
    json!([
        {"code": "known", "domain": "bea.example"},
        {"code": "blog/*", "domain": "bea.example", "pattern": true},
        {"code": "anywhere"},
    ])
}

fn bulk_edits() -> Vec<Value> {
    let mut edits = Vec::new();
    for criteria in [json!({}), json!({"owner": "bea"}), json!({"domain": "bea.example"})] {
        edits.extend([
            json!({"where": criteria, "replace": {"find": "org", "with": "net"}, "dry_run": true}),
            json!({"where": criteria, "codes": ["known", "anywhere"], "set": {"long_url": TAKEN}}),
            json!({"where": criteria, "add_tags": ["taken"]}),
            json!({"where": criteria, "links": her_links(), "set": {"long_url": TAKEN}}),
        ]);
    }
    edits
}

fn rows_of_files() -> Vec<Value> {
    let mut rows = Vec::new();
    for code in ["known", "fresh", "synced"] {
        for mut row in [json!({"domain": "bea.example"}), json!({"owner": "bea"}), json!({})] {
            row["short_code"] = code.into();
            row["long_url"] = TAKEN.into();
            rows.push(row);
        }
    }
    rows
}

fn our_bodies(site: &Site, operation: &str) -> Vec<String> {
    let webhook = json!({"url": format!("http://{}/taken", site.address(9))});
    let bodies = match operation {
        "create_link" => new_links(),
        "create_links" => vec![json!({"links": new_links()})],
        "edit_link" => vec![json!({"long_url": TAKEN})],
        "set_link_status" => vec![json!({"status": "disabled"})],
        "edit_links" => bulk_edits(),
        "delete_links" => vec![json!({"links": her_links()})],
        "explain_url" => URLS.map(|url| json!({"url": url})).into(),
        "import_links" | "sync_set" => rows_of_files(),
        "set_domain" => {
            vec![json!({"root_url": TAKEN}), json!({"owner": "ann"}), json!({"owner": null})]
        }
        "sign_url" => [json!({"domain": "bea.example"}), json!({"short_code": "signs"})]
            .map(|mut asked| {
                asked["long_url"] = TAKEN.into();
                asked
            })
            .into(),
        "rename_tag" => vec![json!({"name": "taken"})],
        "create_webhook" | "edit_webhook" => vec![webhook],
        "create_key" => vec![json!({"name": "spy", "role": "editor", "owner": "bea"})],
        "create_owner" => vec![json!({"name": "bea"})],
        "edit_owner" => vec![json!({"max_links": 0})],
        "edit_key" => vec![json!({"rate_limit": 1})],
        "report_link" => vec![json!({"url": "https://bea.example/known"})],
        "review_report" => vec![json!({"decision": "block"})],
        "add_signing_key" | "replay_webhook" | "take_down" | "restore_backup" | "send_clicks"
        | "send_cdn_log" | "spend_clicks" => vec![json!({})],
        other => panic!("say what to send to {other}"),
    };
    bodies.iter().map(Value::to_string).collect()
}

fn shlinks_bodies(operation: &str) -> Vec<String> {
    let bodies = match &operation.replace("/rest/v3", "")[..] {
        "POST /short-urls" => ["known", "fresh", "anywhere"]
            .into_iter()
            .flat_map(|slug| {
                [Some("bea.example"), None].map(|domain| json!({"longUrl": TAKEN, "customSlug": slug, "domain": domain, "findIfExists": true}))
            })
            .collect(),
        "PATCH /short-urls/{shortCode}" => vec![json!({"longUrl": TAKEN})],
        "POST /short-urls/{shortCode}/redirect-rules" => vec![json!({"redirectRules": []})],
        "PUT /tags" => vec![json!({"oldName": "spring", "newName": "taken"})],
        "PATCH /domains/redirects" => ["bea.example", "go.example"].map(|domain| json!({"domain": domain, "baseUrlRedirect": TAKEN})).into(),
        other => panic!("say what to send to {other}"),
    };
    bodies.iter().map(Value::to_string).collect()
}
