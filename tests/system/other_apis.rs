//! What Shlink's and YOURLS's own clients, in `tests/services`, do not ask.

use crate::harness::{KEY, Site};
use serde_json::json;

#[test]
fn yourls_answers_in_each_of_its_formats() {
    let site = Site::new();
    let _control = site.control("");
    site.api().expect(
        201,
        "POST links",
        json!({"long_url": "https://example.org/?a&b", "custom_alias": "a"}),
    );
    let expand = |rest: &str| {
        site.anonymous()
            .send(
                &format!("GET /yourls-api.php?signature={KEY}&action=expand&shorturl=a&{rest}"),
                "",
            )
            .body
    };
    assert!(expand("").contains("<longurl>https://example.org/?a&amp;b</longurl>"));
    assert_eq!(expand("format=simple"), "https://example.org/?a&b");
    assert!(expand("format=jsonp&callback=show").starts_with("show({"));
    assert!(expand("format=jsonp&callback=alert(1)").starts_with("yourls_callback({"));
    assert!(expand("format=simple&signature=0123&timestamp=1").contains("send the key itself"));

    let fields = [
        ("signature", KEY),
        ("action", "shorturl"),
        ("url", "https://example.org/"),
        ("keyword", "b"),
        ("format", "simple"),
    ];
    let parts = fields.map(|(name, value)| {
        format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    });
    let form = site.anonymous().with("Content-Type", "multipart/form-data; boundary=edge");
    assert_eq!(
        form.send("POST /yourls-api.php", parts.concat() + "--edge--\r\n").body,
        "https://go.example/b"
    );
}

#[test]
fn a_reader_changes_nothing_through_either() {
    let site = Site::new();
    let _control = site.control("");
    let reader = site.user("ann", "reader");
    let operations = site.anonymous().get("/rest/v3")["operations"].take();
    for operation in operations.as_array().unwrap() {
        let [method, path] = ["method", "path"].map(|name| operation[name].as_str().unwrap());
        let route = format!("{method} {}", path.replace(['{', '}'], ""));
        assert_eq!(site.anonymous().send(&route, "").status, 401, "{route}");
        let writes = method != "GET" || path.ends_with("/shorten");
        assert_eq!(reader.send(&route, "{}").status == 403, writes, "{route}");
    }
    assert_eq!(
        reader.send("GET /yourls-api.php?action=shorturl&url=https://example.org/", "").status,
        403
    );
}

#[test]
fn routes_that_shlink_cannot_say_are_refused_and_not_left_out() {
    let site = Site::new();
    let _control = site.control("");
    let api = site.api();
    let routes =
        json!([{"when": {"referrer": ["example.org"]}, "long_url": "https://example.org/a"}]);
    api.expect(
        201,
        "POST links",
        json!({"long_url": "https://example.org/b", "custom_alias": "a", "routes": routes}),
    );
    api.expect(501, "GET /rest/v3/short-urls/a/redirect-rules", "");
    let city = json!({"type": "geolocation-city-name", "matchKey": null, "matchValue": "Paris"});
    let rules =
        json!({"redirectRules": [{"longUrl": "https://example.org/", "conditions": [city]}]});
    api.expect(400, "POST /rest/v3/short-urls/a/redirect-rules", rules);
    assert_eq!(api.get("links/a")["routes"], routes);
}
