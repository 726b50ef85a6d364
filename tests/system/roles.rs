//! Every role against every operation, as the routes' own descriptions declare them.

use crate::harness::Site;
use serde_json::json;

/// What each caller may do besides what is public. The first has no key.
const CALLERS: [(&str, &[&str]); 5] = [
    ("", &[]),
    ("engine", &["engine"]),
    ("reader", &["reader"]),
    ("editor", &["editor", "reader"]),
    ("admin", &["admin", "editor", "reader", "engine"]),
];

#[test]
fn each_operation_admits_just_the_roles_that_it_declares() {
    let site = Site::new();
    let _control = site.control("--anonymous --anonymous-rate-limit 0 --rate-limit 0");
    let callers = CALLERS.map(|(role, _)| match role {
        "" => site.anonymous(),
        role => site.user(role, role),
    });
    let document = site.anonymous().get("openapi.json");
    let mut operations = 0;
    for (path, item) in document["paths"].as_object().unwrap() {
        let paths = [path.clone(), path.replace("/links", "/urls")];
        for (method, operation) in item.as_object().unwrap() {
            let security = operation["security"].as_array().unwrap();
            let role = security.last().unwrap()["key"][0].as_str();
            let allows_anonymous = security[0] == json!({});
            for (api, (caller, has)) in callers.iter().zip(CALLERS) {
                let refusal = match role {
                    None => None,
                    Some(_) if caller.is_empty() => (!allows_anonymous).then_some(401),
                    Some(role) => (!has.contains(&role)).then_some(403),
                };
                for path in &paths {
                    // The whole audit trail is for admins, and one link's for its readers.
                    let target = path.replace(['{', '}'], "") + "?code=absent";
                    let route = format!("{} {target}", method.to_uppercase());
                    let status = api.send(&route, "").status;
                    let refused = [401, 403].contains(&status).then_some(status);
                    assert_eq!(refused, refusal, "{route} by {caller:?}");
                }
            }
            operations += 1;
        }
    }
    assert!(operations >= 60, "only {operations} operations are described");
}
