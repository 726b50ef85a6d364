-- It counts a link's changes, so that an edit of an older state can be refused.
ALTER TABLE links ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
-- 7 is the status of a deleted link.
CREATE INDEX links_living_by_domain ON links (domain) WHERE domain <> '' AND suspended IS NOT 7;

-- As in its settings, and empty for a shared domain.
ALTER TABLE domains ADD COLUMN owner TEXT NOT NULL DEFAULT '';
CREATE INDEX domains_by_owner ON domains (owner, name);

-- The only domains that a key may use, as a JSON list.
ALTER TABLE api_keys ADD COLUMN domains TEXT;
ALTER TABLE api_keys ADD COLUMN expires_at_ms INTEGER;

-- Issuer, subject and name, as JSON, where a person and no key made the change.
ALTER TABLE audit ADD COLUMN person TEXT;

CREATE TABLE owners (
    name TEXT PRIMARY KEY,
    -- Of its links that are not deleted, and of the rules among them.
    link_count INTEGER NOT NULL,
    rule_count INTEGER NOT NULL,
    created_at_ms INTEGER NOT NULL,
    -- As JSON.
    quotas TEXT,
    -- The offset of the last of its events that is no longer kept.
    events_dropped_to INTEGER
) WITHOUT ROWID;
-- A rule's key starts with byte 5 or 6.
INSERT INTO owners (name, link_count, rule_count, created_at_ms)
    SELECT owner, sum(suspended IS NOT 7), sum(suspended IS NOT 7 AND key >= x'05' AND key < x'07'), min(updated_at_ms)
    FROM links WHERE owner <> '' GROUP BY owner;
INSERT OR IGNORE INTO owners (name, link_count, rule_count, created_at_ms)
    SELECT owner, 0, 0, min(created_at_ms) FROM api_keys GROUP BY owner;

-- Some events of one owner. The last row is never dropped: it is the counter.
CREATE TABLE events (
    -- The room that all rows up to this one have taken.
    end_offset INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    event_count INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX events_by_owner ON events (owner);

CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    -- Both are JSON: what its owner has set, and how far delivery has come.
    settings TEXT NOT NULL,
    progress TEXT NOT NULL
);
CREATE INDEX webhooks_by_owner ON webhooks (owner);

-- A webhook's latest attempts, as JSON.
CREATE TABLE deliveries (
    webhook_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    attempt TEXT NOT NULL,
    PRIMARY KEY (webhook_id, number)
) WITHOUT ROWID;

CREATE TABLE sessions (
    -- Of the cookie.
    sha256 BLOB PRIMARY KEY,
    holder_id TEXT NOT NULL,
    -- A key or a person, as JSON.
    holder TEXT NOT NULL,
    expires_at_ms INTEGER NOT NULL
);
CREATE INDEX sessions_by_holder ON sessions (holder_id, expires_at_ms);
CREATE INDEX sessions_by_expiry ON sessions (expires_at_ms);

-- A row outlives its domain, so that engines hear of the removal.
CREATE TABLE certificates (
    domain TEXT PRIMARY KEY,
    -- It rises above all others when something changes that engines hold, and is 0 until then.
    revision INTEGER NOT NULL,
    is_owned INTEGER NOT NULL,
    -- When the authority is to be asked.
    due_at_ms INTEGER,
    -- As JSON.
    state TEXT NOT NULL,
    chain TEXT,
    private_key TEXT
);
CREATE INDEX certificates_by_revision ON certificates (revision);
CREATE INDEX certificates_by_due_time ON certificates (due_at_ms);
INSERT INTO certificates SELECT name, 0, 0, 0, '{}', NULL, NULL FROM domains WHERE name <> '';
