//! What PostgreSQL is asked.

use crate::store::statements::Statements;

macro_rules! links_with {
    ($extras:literal, $rest:literal) => {
        concat!(
            "SELECT id, stem, owner, key, spelling, destination, status, suspended, sealed,
                expires_at_ms, cache_s, forward_query, rank, title, tags, imported_clicks,
                created_at_ms, updated_at_ms, ",
            $extras,
            ", spent_clicks, diverts_at_ms, version FROM links ",
            $rest
        )
    };
}

macro_rules! whole_links {
    ($rest:literal) => {
        links_with!("extras", $rest)
    };
}

macro_rules! links {
    ($rest:literal) => {
        links_with!("CASE WHEN length(extras) > 2048 THEN ''::bytea ELSE extras END", $rest)
    };
}

macro_rules! audit {
    ($rest:literal) => {
        concat!(
            "SELECT audit.id, at_ms, key_id, action, coalesce(spelling, key), detail, trace_id,
            person FROM audit LEFT JOIN links ON links.id = link_id AND links.id = last_link_id ",
            $rest
        )
    };
}

pub static STATEMENTS: Statements = Statements {
    set_savepoint: "SAVEPOINT one",
    release_savepoint: "RELEASE SAVEPOINT one",
    roll_back_to_savepoint: "ROLLBACK TO SAVEPOINT one",
    start_of_write: "
        SELECT epoch, sequence, at_ms, (SELECT max(id) FROM links), (SELECT max(id) FROM audit),
        (SELECT link_id FROM reuse_mark), (SELECT max(end_offset) FROM events),
        (SELECT value FROM settings WHERE name = $1)
        FROM feed ORDER BY sequence DESC LIMIT 1",
    noted_server: "SELECT server_id FROM carom",
    note_server: "UPDATE carom SET server_id = $1",

    link_by_id: whole_links!(
        "WHERE id = $1"
    ),
    link_by_key: whole_links!("WHERE sha256(stem) = sha256($1) AND domain = $2 AND sha256(key) = sha256($3)"),
    whole_links_after: whole_links!("WHERE id > $1 ORDER BY id LIMIT $2"),
    link_id_by_key: "
        SELECT id, created_at_ms, owner, coalesce(spelling, key), suspended
        FROM links
        WHERE sha256(stem) = sha256($1) AND domain = $2 AND sha256(key) = sha256($3)",
    links_on_domain: links!("WHERE sha256(stem) = sha256($1) AND domain = $2 LIMIT $3"),
    links_on_any_domain: links!("WHERE sha256(stem) = sha256($1) LIMIT $2"),
    domains_with_stem: "SELECT DISTINCT domain FROM links WHERE sha256(stem) = sha256($1)",
    links_after: links!(
        "WHERE id > $1 ORDER BY id LIMIT $2"
    ),
    links_before: links!(
        "WHERE id < $1 ORDER BY id DESC LIMIT $2"
    ),
    owners_links_after: links!(
        "WHERE owner = ANY (ARRAY[$1::text]) AND id > $2 ORDER BY owner, id LIMIT $3"
    ),
    owners_links_before: links!(
        "WHERE owner = ANY (ARRAY[$1::text]) AND id < $2 ORDER BY owner DESC, id DESC LIMIT $3"
    ),
    domains_links_after: links!(
        "WHERE domain = ANY (ARRAY[$1::text]) AND domain <> '' AND id > $2 ORDER BY domain, id LIMIT $3"
    ),
    domains_links_before: links!(
        "WHERE domain = ANY (ARRAY[$1::text]) AND domain <> '' AND id < $2 ORDER BY domain DESC, id DESC LIMIT $3"
    ),
    expired_links: links!(
        "WHERE expires_at_ms < $1 AND sealed = 0 LIMIT $2"
    ),
    update_link: "
        UPDATE links SET stem = $1, owner = $2, key = $3, spelling = $4, destination = $5,
        status = $6, suspended = $7, sealed = $8, expires_at_ms = $9, cache_s = $10, forward_query = $11,
        rank = $12, title = $13, tags = $14, imported_clicks = $15, created_at_ms = $16, updated_at_ms = $17,
        extras = $18, spent_clicks = $19, diverts_at_ms = $20, version = $21
        WHERE id = $22",
    set_spent_clicks: "UPDATE links SET spent_clicks = $1 WHERE id = $2",

    stems_in_use: "
        SELECT asked FROM unnest($1::bytea[]) AS asked,
        LATERAL (SELECT FROM links WHERE sha256(stem) = sha256(asked) LIMIT 1) AS found",
    others_links: links!(
        "WHERE sha256(stem) = sha256($1) AND owner <> $2
        AND (domain = '' OR domain LIKE '*%'
        OR EXISTS (SELECT 1 FROM domains WHERE name = domain AND domains.owner = '')) LIMIT $3"
    ),
    others_links_on_domain: links!(
        "WHERE sha256(stem) = sha256($1) AND domain = $2 AND owner <> $3 LIMIT $4"
    ),
    sealed_links: links!(
        "WHERE sha256(stem) = sha256($1) AND sealed = 1 AND (domain IN ($2, $3) OR $4::bigint = 1
        AND NOT EXISTS (SELECT 1 FROM domains WHERE name = domain AND domains.owner <> '')) LIMIT $5"
    ),

    reusable_links: "
        SELECT link_id FROM reusable WHERE fingerprint = $1 ORDER BY link_id LIMIT 4",
    forget_reusable: "DELETE FROM reusable WHERE fingerprint = $1 AND link_id = $2",
    forget_reuse_mark: "DELETE FROM reuse_mark",

    head: "SELECT epoch, sequence, at_ms FROM feed ORDER BY sequence DESC LIMIT 1",
    entry_sizes: "
        SELECT epoch, sequence, at_ms, length(records) FROM feed
        WHERE sequence >= $1 ORDER BY sequence LIMIT $2",
    entries: "
        SELECT epoch, sequence, at_ms, records FROM feed
        WHERE sequence >= $1 ORDER BY sequence LIMIT $2",
    rewrite_entry: "UPDATE feed SET records = $1 WHERE sequence = $2",
    drop_entries_before: "DELETE FROM feed WHERE sequence < $1",
    drop_feed_links_before: "DELETE FROM feed_links WHERE sequence < $1",
    entries_of_bucket: "
        SELECT sequence FROM feed_links
        WHERE bucket = $1 AND sequence > $2 ORDER BY sequence LIMIT $3",
    buckets_after: "
        SELECT sequence, bucket FROM feed_links WHERE sequence > $1 ORDER BY sequence LIMIT $2",
    first_indexed_entry: "SELECT min(sequence) FROM feed_links",

    audit_before: audit!(
        "WHERE audit.id < $1 ORDER BY audit.id DESC LIMIT $2"
    ),
    links_audit_before: audit!(
        "WHERE link_id = $1 AND audit.id < $2 ORDER BY audit.id DESC LIMIT $3"
    ),
    audit_by_id: audit!(
        "WHERE audit.id = $1"
    ),
    audit_of_many: "
        SELECT id, last_link_id FROM audit
        WHERE link_id < $1 AND last_link_id > link_id ORDER BY link_id DESC LIMIT 1",
    clear_audit_details: "
        UPDATE audit SET detail = '' WHERE link_id = $1 AND last_link_id = link_id AND detail <> ''",

    answer: "
        SELECT request_sha256, status, answer FROM idempotency
        WHERE key_id = $1 AND name = $2 AND at_ms > $3",
    save_answer: "
        INSERT INTO idempotency VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (key_id, name)
        DO UPDATE SET request_sha256 = excluded.request_sha256,
        status = excluded.status, answer = excluded.answer, at_ms = excluded.at_ms",
    answers_holding: "
        SELECT name, position($1::bytea IN answer) > 0 FROM idempotency
        WHERE key_id = $2 AND name > $3 ORDER BY name LIMIT $4",
    forget_answer: "DELETE FROM idempotency WHERE key_id = $1 AND name = $2",
    forget_answers: "
        DELETE FROM idempotency
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM idempotency WHERE at_ms <= $1 LIMIT $2))",

    most_reported: "
        SELECT link_id, count, reason, at_ms FROM reports ORDER BY count DESC, at_ms LIMIT $1",
    count_report: "UPDATE reports SET count = count + 1 WHERE link_id = $1",
    close_report: "DELETE FROM reports WHERE link_id = $1",

    save_takedown: "
        INSERT INTO takedowns VALUES ($1, $2, $3) ON CONFLICT (domain)
        DO UPDATE SET reason = excluded.reason, at_ms = excluded.at_ms",
    lift_takedown: "DELETE FROM takedowns WHERE domain = $1",
    domain: "SELECT settings FROM domains WHERE name = $1",
    domains_in_use: "SELECT name FROM domains WHERE name = ANY ($1)",
    save_domain: "
        INSERT INTO domains VALUES ($1, $2, $3) ON CONFLICT (name)
        DO UPDATE SET settings = excluded.settings, owner = excluded.owner",
    save_key: "
        INSERT INTO api_keys VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (id)
        DO UPDATE SET sha256 = excluded.sha256, name = excluded.name,
        owner = excluded.owner, role = excluded.role,
        rate_limit = excluded.rate_limit, created_at_ms = excluded.created_at_ms,
        revoked_at_ms = excluded.revoked_at_ms, domains = excluded.domains,
        expires_at_ms = excluded.expires_at_ms",
    lease: "SELECT code_key, next_id, allowance, at_ms FROM lease",
    swap_mark: "UPDATE lease SET next_id = $1, allowance = $2, at_ms = $3 WHERE next_id = $4",
    job: "SELECT due_at_ms FROM jobs WHERE name = $1",
    save_job: "
        INSERT INTO jobs VALUES ($1, $2) ON CONFLICT (name)
        DO UPDATE SET due_at_ms = excluded.due_at_ms",
    setting: "SELECT value FROM settings WHERE name = $1",
    save_setting: "
        INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name)
        DO UPDATE SET value = excluded.value",
    forget_setting: "DELETE FROM settings WHERE name = $1",

    living_link_on_domain: "
        SELECT id FROM links WHERE domain = $1 AND domain <> '' AND suspended IS DISTINCT FROM 7 LIMIT 1",
    domains_from: "
        SELECT name, settings, state, due_at_ms FROM domains LEFT JOIN certificates ON domain = name
        WHERE name >= $1 ORDER BY name LIMIT $2",
    owners_domains_from: "
        SELECT name, settings, state, due_at_ms FROM domains LEFT JOIN certificates ON domain = name
        WHERE owner = ANY (ARRAY[$1::text]) AND name >= $2 ORDER BY owner, name LIMIT $3",
    remove_domain: "DELETE FROM domains WHERE name = $1",

    owner: "
        SELECT name, link_count, rule_count, created_at_ms, quotas, events_dropped_to FROM owners
        WHERE name = $1",
    add_to_owner: "
        INSERT INTO owners (name, link_count, rule_count, created_at_ms) VALUES ($1, $2, $3, $4)
        ON CONFLICT (name) DO UPDATE SET link_count = owners.link_count + excluded.link_count,
        rule_count = owners.rule_count + excluded.rule_count",
    set_quotas: "UPDATE owners SET quotas = $1 WHERE name = $2",
    note_dropped_events: "UPDATE owners SET events_dropped_to = $1 WHERE name = $2",
    remove_owner: "DELETE FROM owners WHERE name = $1",

    last_event_offset: "SELECT max(end_offset) FROM events",
    event_heads: "
        SELECT end_offset, owner, at_ms, event_count, length(body) FROM events
        WHERE end_offset > $1 ORDER BY end_offset LIMIT $2",
    owners_event_heads: "
        SELECT end_offset, owner, at_ms, event_count, length(body) FROM events
        WHERE owner = ANY (ARRAY[$1::text]) AND end_offset > $2 ORDER BY owner, end_offset LIMIT $3",
    events: "
        SELECT end_offset, owner, body FROM events
        WHERE end_offset > $1 ORDER BY end_offset LIMIT $2",
    owners_events: "
        SELECT end_offset, owner, body FROM events
        WHERE owner = ANY (ARRAY[$1::text]) AND end_offset > $2 ORDER BY owner, end_offset LIMIT $3",
    rewrite_events: "
        UPDATE events SET owner = $1, event_count = $2, body = $3 WHERE end_offset = $4",
    drop_events: "DELETE FROM events WHERE owner = $1 AND end_offset BETWEEN $2 AND $3",

    webhook: "SELECT id, owner, settings, progress FROM webhooks WHERE id = $1",
    owners_webhooks: "SELECT id, owner, settings, progress FROM webhooks WHERE owner = $1",
    save_webhook: "
        INSERT INTO webhooks VALUES ($1, $2, $3, $4) ON CONFLICT (id)
        DO UPDATE SET owner = excluded.owner, settings = excluded.settings,
        progress = excluded.progress",
    remove_webhook: "DELETE FROM webhooks WHERE id = $1",
    deliveries: "SELECT attempt FROM deliveries WHERE webhook_id = $1 ORDER BY number DESC",
    drop_deliveries: "DELETE FROM deliveries WHERE webhook_id = $1 AND number <= $2",

    session: "SELECT sha256, holder_id, holder, expires_at_ms FROM sessions WHERE sha256 = $1",
    holders_sessions: "
        SELECT sha256, holder_id, holder, expires_at_ms FROM sessions
        WHERE holder_id = $1 ORDER BY expires_at_ms DESC",
    expired_sessions: "
        SELECT sha256, holder_id, holder, expires_at_ms FROM sessions
        WHERE expires_at_ms <= $1 LIMIT $2",
    end_session: "DELETE FROM sessions WHERE sha256 = $1",
    end_all_sessions: "DELETE FROM sessions",

    certificate: "
        SELECT domain, revision, is_owned, due_at_ms, state, chain, private_key FROM certificates
        WHERE domain = $1",
    certificates_after: "
        SELECT domain, revision, is_owned, due_at_ms, state, chain, private_key FROM certificates
        WHERE revision > $1 ORDER BY revision LIMIT $2",
    due_certificates: "
        SELECT domain, revision, is_owned, due_at_ms, state, chain, private_key FROM certificates
        WHERE due_at_ms <= $1 ORDER BY due_at_ms LIMIT $2",
    last_certificate_revision: "SELECT max(revision) FROM certificates",
    save_certificate: "
        INSERT INTO certificates VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (domain)
        DO UPDATE SET revision = excluded.revision, is_owned = excluded.is_owned,
        due_at_ms = excluded.due_at_ms, state = excluded.state,
        chain = excluded.chain, private_key = excluded.private_key",
    make_certificates_due: "UPDATE certificates SET due_at_ms = 1 WHERE due_at_ms >= 0",
};
