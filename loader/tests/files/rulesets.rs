//! Other servers' and services' rules, by what they answer. Those that can be run are also compared
//! with the real thing, in `tests/differential/`.

use carom_loader::{Input, Observer, Options, Problem, answer, stage};
use carom_table::{Lookups, Target, Visit};
use std::{fs, sync::Mutex};

#[derive(Default)]
struct Problems(Mutex<Vec<String>>);

impl Observer for Problems {
    fn problem(&self, problem: Problem) {
        self.0.lock().unwrap().push(problem.to_string());
    }
}

/// The first file is the input. Each case is `URL [Header: value] => answer`, or `! part of a problem`.
#[track_caller]
fn check_files(files: &[(&str, &str)], cases: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let input = folder.path().join(files[0].0.split('/').next().unwrap());
    let problems = Problems::default();
    let options = Options { is_local: true, ..Options::default() };
    let staged = stage(&[Input::new(&input)], folder.path(), &options, true, &problems).unwrap();
    let mut problems = problems.0.into_inner().unwrap();
    for case in cases {
        if let Some(part) = case.strip_prefix("! ") {
            let at =
                problems.iter().position(|problem| part.split('…').all(|it| problem.contains(it)));
            problems.remove(at.unwrap_or_else(|| panic!("no {part} in {problems:#?}")));
            continue;
        }
        let (request, expected) = case.split_once(" => ").unwrap();
        let (url, header) = request.split_once(' ').unwrap_or((request, ""));
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        let (host, target) = rest.split_once('/').unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = Vec::from_iter(
            header.split_once(": ").map(|(name, value)| (name.into(), value.into())),
        );
        let country = header.strip_prefix("Country: ").and_then(carom_link::countries::code);
        let visit = Visit { is_https: scheme == "https", headers, country, ..Visit::at(1 << 40) };
        let host = if host.is_empty() { "e.org" } else { host };
        let target =
            Target { host: host.as_bytes(), path: path.as_bytes(), query: query.as_bytes() };
        let found = answer(staged.table(), &mut Lookups::default(), target, &visit).unwrap().answer;
        let (status, location) = found.as_ref().map_or((404, ""), |it| it.given_at(visit.unix_ms));
        assert_eq!(
            format!("{status} {location}").trim_end(),
            expected,
            "{request}, with {problems:#?}"
        );
    }
    assert_eq!(problems, [""; 0]);
}

#[track_caller]
fn check(content: &str, cases: &[&str]) {
    check_files(&[("rules", content)], cases);
}

#[test]
fn apache_says_what_it_cannot_follow() {
    check(
        "RewriteEngine On\nRewriteRule ^shop/(.)\\1 /double [R,L]\nRewriteCond %{TIME_HOUR} 01\nRewriteRule ^a /night [R,L]\n\
         RewriteRule ^p http://inner/ [P]\nRewriteRule ^to/(.*) https://$1/ [R,L]\nRewriteCond %{REQUEST_FILENAME} !-d\nRewriteRule (.*)/$ /$1 [R,L]\n\
         RewriteRule ^rel other [R,L]\n<If \"true\">\nRedirect /c /d\n</If>\nErrorDocument 404 https://e.org/\nRewriteRule ^x /y [R=301, L]\n\
         RewriteRule ^shop /wide [R,L]\nRewriteCond %{REQUEST_FILENAME} !-f\nRewriteRule . /index.php [L]\n",
        &[
            "! line 2…back-reference",
            "! line 2…line 15 may take its requests",
            "! line 4…on line 3…TIME_HOUR",
            "! line 5…flag P",
            "! line 6…choose its scheme or its host",
            "! line 8…which files there are",
            "! line 9…RewriteBase",
            "! line 11…conditional section",
            "! line 13…ErrorDocument",
            "! line 14…not a list of flags",
            "! line 17…as if there were none",
            "/shop => 302 /wide",
            "/page => 404",
        ],
    );
}

#[test]
fn what_no_pattern_can_say_becomes_a_script() {
    check("RedirectMatch ^/o/(.*)$ /v2$0\n", &["/o/a => 302 /v2/o/a"]);
    check(
        "map $request_uri $to {\n /a?x=1 /b;\n ~^/n/\\d+$ /x;\n /v /$host;\n}\nserver { if ($to) { return 302 $to; } }\n",
        &["/a?x=1 => 302 /b", "/a?x=1&y => 404", "/n/12 => 302 /x", "/v => 302 /e.org"],
    );
}

#[test]
fn no_request_chooses_a_host() {
    check(
        "RewriteEngine On\nRewriteRule ^go(.*) https://e.org$1 [R,L]\nRewriteRule ^sub/([^/]+) https://$1.e.org/ [R,L]\nRewriteRule ^any/(.*) $1 [R,L]\nRewriteBase /\n",
        &[
            "/go/x => 302 https://e.org/x",
            "/go.evil.example => 404",
            "/go@evil.example => 404",
            "/sub/de => 302 https://de.e.org/",
            "/sub/a@b => 404",
            "/any/https:evil => 302 /https:evil",
            "/any/%5Cevil => 302 /%5cevil",
        ],
    );
}

#[test]
fn a_site_for_plain_http_does_not_loop_on_https() {
    let plain = "<VirtualHost *:80>\nServerName e.org\nServerAlias www.e.org\nRedirect permanent / https://e.org/\n</VirtualHost>\n";
    check(
        plain,
        &[
            "www.e.org/a?b => 301 https://e.org/a?b",
            "e.org/a => 301 https://e.org/a",
            "https://e.org/a => 404",
        ],
    );
    check(
        "ServerName e.org\nRedirect / https://e.org/\n",
        &["e.org/a => 302 https://e.org/a", "https://e.org/a => 404"],
    );
    check(
        "server { listen 80 default_server; server_name e.org; rewrite ^/a /b permanent; }\n",
        &["https://e.org/a => 301 /b"],
    );
    check("ServerName main.example\nRedirect /a /b\n", &["other.example/a => 302 /b"]);
    check(
        "server { listen 80; server_name e.org; return 301 https://$host$request_uri; }\nserver { listen 443 ssl; server_name e.org; location = /a { return 302 /b; } }\n\
         server { listen 80 default_server; return 410; }\nserver { listen 80; server_name quiet.example; }\n",
        &[
            "e.org/a => 301 https://e.org/a",
            "https://e.org/a => 302 /b",
            "https://e.org/c => 404",
            "other.example/ => 410",
            "quiet.example/ => 404",
        ],
    );
}

#[test]
fn includes_and_trees_name_their_own_files() {
    check_files(
        &[
            ("site.conf", "server {\ninclude /etc/nginx/old/*.conf;\ninclude lost.conf;\n}\n"),
            ("old/a.conf", "rewrite ^/a /b permanent;\nreturn 301 $unknown;\n"),
        ],
        &["! site.conf, line 3…lost.conf", "! a.conf, line 2…$unknown", "/a => 301 /b"],
    );
    check_files(
        &[
            ("tree/.htaccess", "RewriteEngine On\nRewriteRule ^(.*) /top/$1 [R,L]\n"),
            ("tree/a/.htaccess", "RewriteRule ^b /deep [R,L]\nRewriteRule ^c /d [CO=a:b:c]\n"),
        ],
        &[
            "! a/.htaccess, line 2…cookie",
            "/x => 302 /top/x",
            "/a/b => 302 /deep",
            "/a/z => 404",
            "/a => 301 /a/",
        ],
    );
}

#[test]
fn netlifys_conditions_keep_their_place() {
    check(
        "/ /de 302 Language=de\n/ /gb 302 Country=gb,ie\n/ /en 302\n/store id=:id /p/:id\n/store /shop\n/vip/* /in/:splat 302 Cookie=pass\n/admin /x 302 Role=admin\n/app/* /index.html 200\n/* /rest/:splat 308\n",
        &[
            "/ Accept-Language: de-AT => 302 /de",
            "/ Country: IE => 302 /gb",
            "/ => 302 /en",
            "/store?id=7 => 301 /p/7",
            "/store => 301 /shop",
            "/vip/a Cookie: pass=1 => 302 /in/a",
            "/vip/a => 308 /rest/vip/a",
            "! line 7…Role=admin",
            "! line 8…rewrite",
            "! line 7…line 9 may take",
            "! line 8…line 9 may take",
        ],
    );
    check(
        "[[redirects]]\nfrom = \"/s\"\nto = \"/p/:id\"\nquery = {id = \":id\"}\nconditions = {Language = [\"fr\"]}\n\n[[redirects]]\nfrom = \"/x\"\nto = \"/y\"\nstatsu = 302\n",
        &["/s?id=1 Accept-Language: fr => 301 /p/1", "/s?id=1 => 404", "! line 7…statsu"],
    );
    check("/a/* /x 200\n/* /all/:splat\n", &["! line 1…rewrite", "! line 1…line 2 may take"]);
    check(
        "http://e.org/* https://e.org/:splat 301!\n",
        &["e.org/a => 301 https://e.org/a", "https://e.org/a => 404"],
    );
}

#[test]
fn cloudflare_prefers_the_longer_path_and_heeds_the_scheme() {
    check(
        "e.org/a,https://n.org/a,301,false,true,true,\nwww.e.org/,https://n.org/www/,301,false,false,true,true\nhttp://p.org/,https://p.org/,301,false,false,true,true\n",
        &[
            "www.e.org/a/b => 301 https://n.org/a",
            "www.e.org/c => 301 https://n.org/www/c",
            "p.org/x => 301 https://p.org/x",
            "https://p.org/x => 404",
        ],
    );
    check(
        r#"{"result": [{"id": "1", "redirect": {"source_url": "e.org/a", "target_url": "https://n.org/", "status_code": 308}}], "result_info": {"cursors": {"after": "x"}}}"#,
        &["/a => 308 https://n.org/", "! more follow"],
    );
}

#[test]
fn vercels_conditions_and_next_js() {
    let redirects = r#"[{"source": "/docs/:rest*", "destination": "/new/:rest*", "permanent": false, "missing": [{"type": "cookie", "key": "old"}]},
        {"source": "/s", "destination": "/t/:id", "has": [{"type": "query", "key": "q", "value": "(?<id>\\d+)"}], "permanent": true},
        {"source": "/h", "destination": "/i", "has": [{"type": "header", "key": "X-A", "value": {"pre": "b"}}], "statusCode": 301}]"#;
    let common = [
        "/docs/a Cookie: old=1 => 404",
        "/s?q=12 => 308 /t/12?q=12",
        "/s?q=x => 404",
        "/h x-a: bc => 301 /i",
        "/h => 404",
    ];
    check(redirects, &[&common[..], &["/DOCS => 307 /new"]].concat());
    check(
        &format!(r#"{{"redirects": {redirects}}}"#),
        &[&common[..], &["/docs => 307 /new/", "/DOCS => 404"]].concat(),
    );
    check(
        r#"{"redirects": [{"source": "/", "destination": "/de", "has": [{"type": "header", "key": "x-vercel-ip-country", "value": "DE"}]}]}"#,
        &[
            "/ Country: DE => 308 /de",
            "/ X-Vercel-IP-Country: DE => 308 /de",
            "/ Country: FR => 404",
        ],
    );
    check(
        "{\"redirects\": [\n{\"source\": \"/a\", \"destination\": \"/b\", \"when\": 1}],\n\"routes\": []}",
        &["! line 2…\"when\"", "! line 3…routes"],
    );
}

#[test]
fn wordpress_and_documentation_tools() {
    check(
        r#"{"plugin": {}, "redirects": [
            {"url": "/a?x=1", "action_type": "url", "action_code": 301, "action_data": {"url": "/b"}, "match_data": {"source": {"flag_case": true, "flag_trailing": true}}},
            {"url": "/p", "action_type": "url", "action_code": 302, "action_data": {"url": "/q"}, "match_data": {"source": {"flag_query": "pass"}}},
            {"url": "^/n/(\\d+)", "regex": true, "action_type": "url", "action_code": 301, "action_data": {"url": "/m/$1"}},
            {"url": "/g", "action_type": "error", "action_code": 410},
            {"url": "/l", "action_type": "url", "match_type": "login", "action_data": {}}]}"#,
        &[
            "/A/?x=1 => 301 /b",
            "/a?x=1&y => 404",
            "/p?z=1 => 302 /q?z=1",
            "/n/12/more?k => 301 /m/12/more?k",
            "/g => 410",
            "! line 6…login",
        ],
    );
    check(
        r#"{"redirections": [{"source_path": "docs/a/index.md", "redirect_url": "/b"}]}"#,
        &["/Docs/a => 301 /b"],
    );
    check("# moved\n\"old page.rst\" new/page.md\n", &["/old%20page.html => 301 /new/page.html"]);
}

#[test]
fn a_wordpress_expression_may_start_with_a_flag_or_another_anchor() {
    check(
        r#"{"plugin": {}, "redirects": [
            {"url": "(?i)^/old/(.*)", "regex": true, "action_type": "url", "action_data": {"url": "/m/$1"}},
            {"url": "\\A/n/(.*)", "regex": true, "action_type": "url", "action_data": {"url": "/o/$1"}}]}"#,
        &["/OLD/a => 301 /m/a", "/n/b => 301 /o/b"],
    );
}

#[test]
fn iis() {
    check(
        r#"<?xml version="1.0"?><configuration><location path="blog"><system.webServer>
        <httpRedirect enabled="true" destination="https://blog.e.org/" httpResponseStatus="Permanent"/></system.webServer></location>
        <system.webServer><rewrite><rewriteMaps><rewriteMap name="Old"><add key="/a.aspx?id=1" value="/one"/></rewriteMap></rewriteMaps><rules>
        <rule name="www"><match url="(.*)"/><conditions><add input="{HTTP_HOST}" pattern="^www\.(.+)$"/></conditions><action type="Redirect" url="https://{C:1}/{R:1}"/></rule>
        <rule name="map"><match url=".*"/><conditions><add input="{Old:{REQUEST_URI}}" pattern="(.+)"/></conditions><action type="Redirect" url="{C:1}" appendQueryString="false"/></rule>
        <rule name="wild" patternSyntax="Wildcard"><match url="img/*.gif"/><action type="Redirect" url="i/{ToLower:{R:1}}.png?a=1&amp;b" redirectType="Found"/></rule>
        <rule name="proxy"><match url="^api"/><action type="Rewrite" url="http://inner/"/></rule>
        </rules></rewrite></system.webServer></configuration>"#,
        &[
            "www.e.org/x?y => 301 https://e.org/x?y",
            "/A.aspx?id=1 => 301 /one",
            "/IMG/Big.gif?c => 302 /i/big.png?a=1&b&c",
            "/blog/p => 301 https://blog.e.org/p",
            "/other => 404",
            "! line 7…another server",
        ],
    );
}

#[test]
fn iis_reads_its_maps_from_another_file() {
    check_files(
        &[
            (
                "web.config",
                r#"<configuration><system.webServer><rewrite><rewriteMaps configSource="more\maps.config"/><rules>
                <rule name="map"><match url=".*"/><conditions><add input="{M:{REQUEST_URI}}" pattern="(.+)"/></conditions><action type="Redirect" url="{C:1}"/></rule>
                </rules></rewrite><httpRedirect configSource="absent.config"/></system.webServer></configuration>"#,
            ),
            (
                "more/maps.config",
                r#"<rewriteMaps><rewriteMap name="M"><add key="/a b" value="/one"/><add key="/Ürün" value="/two"/></rewriteMap></rewriteMaps>"#,
            ),
        ],
        &["/a%20b => 301 /one", "/%C3%9Cr%C3%BCn => 301 /two", "! line 3…absent.config"],
    );
}

#[test]
fn a_site_with_no_name_takes_other_hosts_only_as_its_addresses_default() {
    let named = "server { listen 80; server_name e.org; location = /a { return 301 /b; } }\n";
    check(
        &format!("{named}server {{ listen 80; server_name _; return 410; }}\n"),
        &["z.org/a => 404", "! line 2…has no name"],
    );
    check(
        &format!("{named}server {{ listen 81; server_name _; return 410; }}\n"),
        &["z.org/a => 410"],
    );
    check(
        "server { listen 80; return 301 https://$host$request_uri; }\nserver { listen 443 ssl; server_name e.org; location = /a { return 301 /b; } }\n",
        &["e.org/a => 301 https://e.org/a", "https://e.org/a => 301 /b", "https://e.org/c => 404"],
    );
    let hosts = "<VirtualHost *:80>\nServerName e.org\nRedirect /a /b\n</VirtualHost>\n<VirtualHost *:80>\nRedirect /c /d\n</VirtualHost>\n";
    check(hosts, &["e.org/a => 302 /b", "z.org/c => 404", "! line 5…has no name"]);
    check(&format!("ServerName m.org\n{hosts}"), &["m.org/c => 302 /d", "z.org/c => 404"]);
}

#[test]
fn iis_says_where_a_rewrite_bears_on_a_later_rule() {
    check(
        r#"<configuration><system.webServer><rewrite><rewriteMaps><rewriteMap name="M"><add key="/b" value="/c"/></rewriteMap></rewriteMaps><rules>
        <rule name="app"><match url="^a"/><conditions><add input="{REQUEST_FILENAME}" matchType="IsFile" negate="true"/></conditions><action type="Rewrite" url="/b"/></rule>
        <rule name="map"><match url=".*"/><conditions><add input="{M:{URL}}" pattern="(.+)"/></conditions><action type="Redirect" url="{C:1}"/></rule>
        </rules></rewrite></system.webServer></configuration>"#,
        &["! line 2…as if there were none", "! line 3…after a rewrite"],
    );
}

#[test]
fn other_shorteners_keep_their_targeting_and_their_defaults() {
    check(
        r#"[{"domain": "e.org", "key": "_root", "url": "https://n.org/", "archived": false},
            {"domain": "e.org", "key": "App", "url": "https://n.org/app", "geo": {"DE": "https://n.org/de"}, "ios": null},
            {"domain": "e.org", "key": "off", "url": "https://n.org/", "disabledAt": "2001-01-01T00:00:00Z"}]"#,
        &[
            "/ => 302 https://n.org/",
            "/app?a=1 => 302 https://n.org/app?a=1",
            "/app Country: DE => 302 https://n.org/de",
            "/off => 410",
        ],
    );
    check(
        r#"{"shortUrls": {"data": [{"shortCode": "a", "longUrl": "https://n.org/", "redirectRules": [{"longUrl": "https://n.org/fr", "conditions": [{"type": "language", "matchValue": "fr"}]}]},
            {"shortCode": "b", "longUrl": "https://n.org/", "hasRedirectRules": true},
            {"shortCode": "c", "longUrl": "https://n.org/", "meta": {"maxVisits": 5}, "visitsSummary": {"total": 9}}], "pagination": {"totalItems": 40}}}"#,
        &[
            "/a?x => 302 https://n.org/?x",
            "/a Accept-Language: fr => 302 https://n.org/fr",
            "/c => 410",
            "! line 2…redirect rules",
            "! 3 of 40 links",
        ],
    );
    check(
        "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n,DEFAULT,a,,https://n.org/,,,1\n",
        &["! no column for passwords", "/a?x => 302 https://n.org/?x"],
    );
    check(
        r#"{"links": {"link_1": {"shorturl": "https://e.org/a", "url": "https://n.org/"}}, "stats": {"total_links": "2"}, "result": "success"}"#,
        &["/a => 302 https://n.org/", "! 1 of 2 links"],
    );
    check(
        "-- it's a dump\nINSERT INTO `yourls_log` VALUES (1,'into');\nINSERT INTO `yourls_url` VALUES ('a','https://n.org/it\\'s','T''s (x)','2020-01-02 03:04:05','::1',3),\n('b','nonsense',NULL,NULL,'',0);\n",
        &["/a => 302 https://n.org/it's", "! line 4…not a URL"],
    );
}

#[test]
fn a_number_or_a_flag_in_another_spelling_is_read_or_refused() {
    check(
        r#"[{"shortCode": "a", "longUrl": "https://n.org/", "meta": {"maxVisits": "5"}, "visitsSummary": {"total": 9.0}},
            {"shortCode": "b", "longUrl": "https://n.org/", "visitsSummary": {"total": "many"}},
            {"shortCode": "c", "longUrl": "https://n.org/", "redirectRules": [
                {"priority": "10", "longUrl": "https://n.org/10", "conditions": [{"type": "language", "matchValue": "fr"}]},
                {"priority": "9", "longUrl": "https://n.org/9", "conditions": [{"type": "language", "matchValue": "fr"}]}]}]"#,
        &[
            "/a => 410",
            "! line 2…not a whole number",
            "/c Accept-Language: fr => 302 https://n.org/9",
        ],
    );
    check(
        r#"{"plugin": {}, "groups": [{"id": "2", "enabled": "0"}], "redirects": [
            {"url": "^/a", "regex": "1", "position": "10", "action_type": "url", "action_data": {"url": "/late"}},
            {"url": "^/a", "regex": 1, "position": 9.0, "action_type": "url", "action_data": {"url": "/early"}},
            {"url": "/b", "group_id": 2, "action_type": "url", "action_data": {"url": "/off"}},
            {"url": "/c", "regex": "maybe", "action_type": "url", "action_data": {"url": "/d"}}]}"#,
        &["/a => 301 /early", "/b => 404", "! line 5…neither true nor false"],
    );
    check(
        r#"{"cleanUrls": "true", "redirects": [{"source": "/a", "destination": "/b"}]}"#,
        &["! line 1…true or false"],
    );
}

#[test]
fn a_format_that_is_not_read_is_named() {
    for (content, name) in [
        (
            "module.exports = {\n  async redirects() {\n    return [{source: '/a', destination: '/b'}]\n  }\n}\n",
            "JavaScript",
        ),
        ("http:\n  middlewares:\n    old:\n      redirectRegex:\n        regex: ^/a\n", "YAML"),
        ("// exported\n{\n\"redirects\": []\n}\n", "JSON with comments"),
        ("<!DOCTYPE html>\n<html></html>\n", "a web page"),
        ("[package]\nname = \"a\"\n", "TOML"),
    ] {
        let rows = crate::rows(content, &Options::default());
        assert!(rows.len() == 1 && rows[0].contains(name), "{rows:?}");
    }
}

#[test]
fn a_word_or_a_member_of_another_format_does_not_decide() {
    check(
        "code\turl\ttitle\nhandle\thttps://a.org/\tMy handle\nmap\thttps://a.org/?$x\tt\n",
        &["/handle => 302 https://a.org/"],
    );
    check("redir https://a.org/\nb https://b.org/\n", &["/b => 302 https://b.org/", "/c => 404"]);
    check(r#"{"links": [{"code": "a", "url": "/1", "meta": {"hosting": {}}}]}"#, &["/a => 302 /1"]);
    check(r#"{"code": "a", "url": "/1", "plugin": {}}"#, &["/a => 302 /1"]);
    check(
        r#"{"redirects": [{"source": "/a", "destination": "/b", "has": [{"type": "host", "value": "x.org"}], "status": 301}, {"source": "/c/:id", "destination": "/d/:id"}]}"#,
        &["! \"status\"", "/a => 404", "/c/1 => 308 /d/1"],
    );
}

#[test]
fn caddys_variables_and_what_stands_ahead_of_a_redirect() {
    check(
        "{$SITE:f.org} {\nroute {\nhandle /api/* {\nrespond /api/x hi\n}\nredir * /b\n}\n}\n{$OTHER} {\nredir /a /b\n}\n",
        &[
            "f.org/a => 302 /b",
            "f.org/api/x => 404",
            "f.org/api/y => 302 /b",
            "! line 9…no default",
        ],
    );
    check(
        "e.org {\nbasic_auth /p {\n}\nheader Location /new\nhandle /a/* {\nrewrite * /b\n}\nroute {\nredir /b /c\n}\n}\n",
        &["! line 2…keep out", "! line 4…Location", "! line 6…changes the path"],
    );
    check(
        "e.org {\nrespond /old/* 410\nrespond /old/page hi\nerror /law 451\nrespond /private 403\nredir /old/x /y\n}\n",
        &[
            "/old/a => 410",
            "/old/page => 404",
            "/old/x => 302 /y",
            "/law => 451",
            "! line 5…403 is not followed",
        ],
    );
    check(
        "e.org {\nroute {\nfile_server {\npass_thru\n}\nredir /a /b\nerror /c 410\n}\nhandle_errors {\nrespond 404\n}\n}\n",
        &["/a => 302 /b", "/c => 410", "! line 3…as if there were none", "! line 9…its own status"],
    );
    check(
        "e.org {\nrespond /a 410\nreverse_proxy b {\nhandle_response {\nredir * /c\n}\n}\n}\n",
        &["! line 3…in reverse_proxy"],
    );
    check(&format!("@a {}path /x\nredir @a /b\n", "not ".repeat(10_000)), &["! line 2…not not"]);
}

#[test]
fn everyday_rules_of_iis_wordpress_and_next_js() {
    check(
        r#"<configuration><system.webServer><rewrite><rules>
        <rule name="gone"><match url="^x"/><action type="Redirect" url="/never"/></rule><remove name="gone"/>
        <rule name="tls"><match url="^a"/><action type="Redirect" url="https://{HTTP_HOST}{REQUEST_URI}"/></rule>
        <rule name="app"><match url=".*"/><action type="Rewrite" url="/index.php"/></rule>
        </rules></rewrite></system.webServer></configuration>"#,
        &["/a?x=1 => 301 https://e.org/a?x=1&x=1", "/x => 404"],
    );
    check(
        r#"{"plugin": {}, "redirects": [
            {"url": "^/my%20page/(.*)", "regex": true, "action_type": "url", "action_data": {"url": "/m/$1"}},
            {"url": "^/old/(.*)", "regex": true, "action_type": "url", "action_data": {"url": "/n/$1?a[]=1"}}]}"#,
        &["/my%20page/a => 301 /m/a", "/old/a%3Fb => 301 /n/a%3Fb?a[]=1"],
    );
    check(
        r#"{"trailingSlash": true, "redirects": [{"source": "/.well-known/x", "destination": "/y"}]}"#,
        &["/.well-known/x => 308 /y", "/a => 308 /a/"],
    );
    check(
        r#"{"pages404": true, "caseSensitive": true, "redirects": [{"source": "/Old", "destination": "/old", "statusCode": 308},
            {"source": "/:p*", "destination": "/:xfoo", "has": [{"type": "header", "key": "x-foo"}], "regex": "^(?!/_next).*"}]}"#,
        &["/old => 404", "/a x-foo: b => 308 /b", "/_next/a x-foo: b => 404"],
    );
}

#[test]
fn a_redirect_that_cannot_be_reached_is_reported() {
    check(
        "location / { try_files $uri /old; }\nlocation = /old { return 301 /new; }\n",
        &["! line 1…which files there are"],
    );
    check(
        "<IfDefine SSL>\nRedirect /a /b\n</IfDefine>\n<Files x>\nErrorDocument 404 https://e.org/\n</Files>\n",
        &["! line 2…no -D", "! line 5…ErrorDocument"],
    );
}

#[test]
fn iis_removes_and_clears_only_within_one_collection() {
    check(
        r#"<configuration><system.webServer><rewrite><rules>
        <rule name="early"><match url="^x"/><action type="Redirect" url="/never"/></rule><clear/>
        <rule name="M"><match url="^a"/><action type="Redirect" url="/b"/></rule></rules>
        <rewriteMaps><rewriteMap name="M"/><remove name="M"/><clear/></rewriteMaps>
        </rewrite></system.webServer></configuration>"#,
        &["/a => 301 /b", "/x => 404"],
    );
}

#[test]
fn a_malformed_location_of_nginx_is_refused_inside_another_too() {
    check(
        "server {\nlocation /a { return 301 /b;\nlocation == /a/c { return 301 /d; } }\n}\n",
        &["! line 3…location takes", "/a => 301 /b"],
    );
}
