//! What SQLite is asked.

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
        links_with!("CASE WHEN length(extras) > 2048 THEN x'' ELSE extras END", $rest)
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
    release_savepoint: "RELEASE one",
    roll_back_to_savepoint: "ROLLBACK TO one",
    start_of_write: "
        SELECT epoch, sequence, at_ms, (SELECT max(id) FROM links), (SELECT max(id) FROM audit),
        (SELECT link_id FROM reuse_mark), (SELECT max(end_offset) FROM events),
        (SELECT value FROM settings WHERE name = ?)
        FROM feed ORDER BY sequence DESC LIMIT 1",
    // A file has no replica that could take its place.
    noted_server: "SELECT 0",
    note_server: "SELECT 0 WHERE ? <> 0",

    link_by_id: whole_links!("WHERE id = ?"),
    link_by_key: whole_links!("WHERE stem = ? AND domain = ? AND key = ?"),
    whole_links_after: whole_links!("WHERE id > ? ORDER BY id LIMIT ?"),
    link_id_by_key: "
        SELECT id, created_at_ms, owner, coalesce(spelling, key), suspended
        FROM links
        WHERE stem = ? AND domain = ? AND key = ?",
    links_on_domain: links!("WHERE stem = ? AND domain = ? LIMIT ?"),
    links_on_any_domain: links!("WHERE stem = ? LIMIT ?"),
    domains_with_stem: "SELECT DISTINCT domain FROM links WHERE stem = ?",
    links_after: links!("WHERE id > ? ORDER BY id LIMIT ?"),
    links_before: links!("WHERE id < ? ORDER BY id DESC LIMIT ?"),
    owners_links_after: links!("WHERE owner = ? AND id > ? ORDER BY id LIMIT ?"),
    owners_links_before: links!("WHERE owner = ? AND id < ? ORDER BY id DESC LIMIT ?"),
    domains_links_after: links!("WHERE domain = ? AND domain <> '' AND id > ? ORDER BY id LIMIT ?"),
    domains_links_before: links!(
        "WHERE domain = ? AND domain <> '' AND id < ? ORDER BY id DESC LIMIT ?"
    ),
    expired_links: links!("WHERE expires_at_ms < ? AND sealed = 0 LIMIT ?"),
    update_link: "
        UPDATE OR FAIL links SET stem = ?, owner = ?, key = ?, spelling = ?, destination = ?,
        status = ?, suspended = ?, sealed = ?, expires_at_ms = ?, cache_s = ?, forward_query = ?,
        rank = ?, title = ?, tags = ?, imported_clicks = ?, created_at_ms = ?, updated_at_ms = ?,
        extras = ?, spent_clicks = ?, diverts_at_ms = ?, version = ?
        WHERE id = ?",
    set_spent_clicks: "UPDATE links SET spent_clicks = ? WHERE id = ?",

    stems_in_use: "SELECT stem FROM links WHERE stem >= ? ORDER BY stem LIMIT 1",
    others_links: links!(
        "WHERE stem = ? AND owner <> ?
        AND (domain = '' OR domain LIKE '*%'
        OR EXISTS (SELECT 1 FROM domains WHERE name = domain AND domains.owner = '')) LIMIT ?"
    ),
    others_links_on_domain: links!("WHERE stem = ? AND domain = ? AND owner <> ? LIMIT ?"),
    sealed_links: links!(
        "INDEXED BY links_sealed WHERE stem = ? AND sealed AND (domain IN (?, ?)
        OR ? AND NOT EXISTS (SELECT 1 FROM domains WHERE name = domain AND domains.owner <> '')) LIMIT ?"
    ),

    reusable_links: "
        SELECT link_id FROM reusable WHERE fingerprint = ? ORDER BY link_id LIMIT 4",
    forget_reusable: "DELETE FROM reusable WHERE fingerprint = ? AND link_id = ?",
    forget_reuse_mark: "DELETE FROM reuse_mark",

    head: "SELECT epoch, sequence, at_ms FROM feed ORDER BY sequence DESC LIMIT 1",
    entry_sizes: "
        SELECT epoch, sequence, at_ms, length(records) FROM feed
        WHERE sequence >= ? ORDER BY sequence LIMIT ?",
    entries: "
        SELECT epoch, sequence, at_ms, records FROM feed
        WHERE sequence >= ? ORDER BY sequence LIMIT ?",
    rewrite_entry: "UPDATE feed SET records = ? WHERE sequence = ?",
    drop_entries_before: "DELETE FROM feed WHERE sequence < ?",
    drop_feed_links_before: "DELETE FROM feed_links WHERE sequence < ?",
    entries_of_bucket: "
        SELECT sequence FROM feed_links
        WHERE bucket = ? AND sequence > ? ORDER BY sequence LIMIT ?",
    buckets_after: "
        SELECT sequence, bucket FROM feed_links WHERE sequence > ? ORDER BY sequence LIMIT ?",
    first_indexed_entry: "SELECT min(sequence) FROM feed_links",

    audit_before: audit!("WHERE audit.id < ? ORDER BY audit.id DESC LIMIT ?"),
    links_audit_before: audit!("WHERE link_id = ? AND audit.id < ? ORDER BY audit.id DESC LIMIT ?"),
    audit_by_id: audit!("WHERE audit.id = ?"),
    audit_of_many: "
        SELECT id, last_link_id FROM audit
        WHERE link_id < ? AND last_link_id > link_id ORDER BY link_id DESC LIMIT 1",
    clear_audit_details: "
        UPDATE audit SET detail = '' WHERE link_id = ? AND last_link_id = link_id AND detail <> ''",

    answer: "
        SELECT request_sha256, status, answer FROM idempotency
        WHERE key_id = ? AND name = ? AND at_ms > ?",
    save_answer: "REPLACE INTO idempotency VALUES (?, ?, ?, ?, ?, ?)",
    answers_holding: "
        SELECT name, instr(answer, ?) > 0 FROM idempotency
        WHERE key_id = ? AND name > ? ORDER BY name LIMIT ?",
    forget_answer: "DELETE FROM idempotency WHERE key_id = ? AND name = ?",
    forget_answers: "
        DELETE FROM idempotency
        WHERE rowid IN (SELECT rowid FROM idempotency WHERE at_ms <= ? LIMIT ?)",

    most_reported: "
        SELECT link_id, count, reason, at_ms FROM reports ORDER BY count DESC, at_ms LIMIT ?",
    count_report: "UPDATE reports SET count = count + 1 WHERE link_id = ?",
    close_report: "DELETE FROM reports WHERE link_id = ?",

    save_takedown: "REPLACE INTO takedowns VALUES (?, ?, ?)",
    lift_takedown: "DELETE FROM takedowns WHERE domain = ?",
    domain: "SELECT settings FROM domains WHERE name = ?",
    domains_in_use: "SELECT name FROM domains WHERE name >= ? ORDER BY name LIMIT 1",
    save_domain: "REPLACE INTO domains VALUES (?, ?, ?)",
    save_key: "REPLACE INTO api_keys VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    lease: "SELECT code_key, next_id, allowance, at_ms FROM lease",
    swap_mark: "UPDATE lease SET next_id = ?, allowance = ?, at_ms = ? WHERE next_id = ?",
    job: "SELECT due_at_ms FROM jobs WHERE name = ?",
    save_job: "REPLACE INTO jobs VALUES (?, ?)",
    setting: "SELECT value FROM settings WHERE name = ?",
    save_setting: "REPLACE INTO settings VALUES (?, ?)",
    forget_setting: "DELETE FROM settings WHERE name = ?",

    living_link_on_domain: "
        SELECT 1 FROM links INDEXED BY links_living_by_domain
        WHERE domain = ? AND domain <> '' AND suspended IS NOT 7 LIMIT 1",
    domains_from: "
        SELECT name, settings, state, due_at_ms FROM domains LEFT JOIN certificates ON domain = name
        WHERE name >= ? ORDER BY name LIMIT ?",
    owners_domains_from: "
        SELECT name, settings, state, due_at_ms FROM domains LEFT JOIN certificates ON domain = name
        WHERE owner = ? AND name >= ? ORDER BY name LIMIT ?",
    remove_domain: "DELETE FROM domains WHERE name = ?",

    owner: "
        SELECT name, link_count, rule_count, created_at_ms, quotas, events_dropped_to FROM owners
        WHERE name = ?",
    add_to_owner: "
        INSERT INTO owners (name, link_count, rule_count, created_at_ms) VALUES (?, ?, ?, ?)
        ON CONFLICT (name) DO UPDATE SET link_count = owners.link_count + excluded.link_count,
        rule_count = owners.rule_count + excluded.rule_count",
    set_quotas: "UPDATE owners SET quotas = ? WHERE name = ?",
    note_dropped_events: "UPDATE owners SET events_dropped_to = ? WHERE name = ?",
    remove_owner: "DELETE FROM owners WHERE name = ?",

    last_event_offset: "SELECT max(end_offset) FROM events",
    event_heads: "
        SELECT end_offset, owner, at_ms, event_count, length(body) FROM events
        WHERE end_offset > ? ORDER BY end_offset LIMIT ?",
    owners_event_heads: "
        SELECT end_offset, owner, at_ms, event_count, length(body) FROM events
        WHERE owner = ? AND end_offset > ? ORDER BY end_offset LIMIT ?",
    events: "
        SELECT end_offset, owner, body FROM events
        WHERE end_offset > ? ORDER BY end_offset LIMIT ?",
    owners_events: "
        SELECT end_offset, owner, body FROM events
        WHERE owner = ? AND end_offset > ? ORDER BY end_offset LIMIT ?",
    rewrite_events: "UPDATE events SET owner = ?, event_count = ?, body = ? WHERE end_offset = ?",
    drop_events: "DELETE FROM events WHERE owner = ? AND end_offset BETWEEN ? AND ?",

    webhook: "SELECT id, owner, settings, progress FROM webhooks WHERE id = ?",
    owners_webhooks: "SELECT id, owner, settings, progress FROM webhooks WHERE owner = ?",
    save_webhook: "REPLACE INTO webhooks VALUES (?, ?, ?, ?)",
    remove_webhook: "DELETE FROM webhooks WHERE id = ?",
    deliveries: "SELECT attempt FROM deliveries WHERE webhook_id = ? ORDER BY number DESC",
    drop_deliveries: "DELETE FROM deliveries WHERE webhook_id = ? AND number <= ?",

    session: "SELECT sha256, holder_id, holder, expires_at_ms FROM sessions WHERE sha256 = ?",
    holders_sessions: "
        SELECT sha256, holder_id, holder, expires_at_ms FROM sessions
        WHERE holder_id = ? ORDER BY expires_at_ms DESC",
    expired_sessions: "
        SELECT sha256, holder_id, holder, expires_at_ms FROM sessions
        WHERE expires_at_ms <= ? LIMIT ?",
    end_session: "DELETE FROM sessions WHERE sha256 = ?",
    end_all_sessions: "DELETE FROM sessions",

    certificate: "
        SELECT domain, revision, is_owned, due_at_ms, state, chain, private_key FROM certificates
        WHERE domain = ?",
    certificates_after: "
        SELECT domain, revision, is_owned, due_at_ms, state, chain, private_key FROM certificates
        WHERE revision > ? ORDER BY revision LIMIT ?",
    due_certificates: "
        SELECT domain, revision, is_owned, due_at_ms, state, chain, private_key FROM certificates
        WHERE due_at_ms <= ? ORDER BY due_at_ms LIMIT ?",
    last_certificate_revision: "SELECT max(revision) FROM certificates",
    save_certificate: "REPLACE INTO certificates VALUES (?, ?, ?, ?, ?, ?, ?)",
    make_certificates_due: "UPDATE certificates SET due_at_ms = 1 WHERE due_at_ms >= 0",
};
