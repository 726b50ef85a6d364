-- The tables and columns mean what they do in SQLite's fifth migration.
ALTER TABLE links ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
CREATE INDEX ON links (domain) WHERE domain <> '' AND suspended IS DISTINCT FROM 7;

ALTER TABLE domains ADD COLUMN owner TEXT COLLATE "C" NOT NULL DEFAULT '';
CREATE INDEX ON domains (owner, name);

ALTER TABLE api_keys ADD COLUMN domains TEXT, ADD COLUMN expires_at_ms BIGINT;
ALTER TABLE audit ADD COLUMN person TEXT;

CREATE TABLE owners (
    name TEXT COLLATE "C" PRIMARY KEY,
    link_count BIGINT NOT NULL,
    rule_count BIGINT NOT NULL,
    created_at_ms BIGINT NOT NULL,
    quotas TEXT,
    events_dropped_to BIGINT
);
INSERT INTO owners (name, link_count, rule_count, created_at_ms)
    SELECT owner, count(*) FILTER (WHERE suspended IS DISTINCT FROM 7),
        count(*) FILTER (WHERE suspended IS DISTINCT FROM 7 AND key >= '\x05' AND key < '\x07'),
        min(updated_at_ms)
    FROM links WHERE owner <> '' GROUP BY owner;
INSERT INTO owners (name, link_count, rule_count, created_at_ms)
    SELECT owner, 0, 0, min(created_at_ms) FROM api_keys GROUP BY owner ON CONFLICT DO NOTHING;

CREATE TABLE events (
    end_offset BIGINT PRIMARY KEY,
    owner TEXT COLLATE "C" NOT NULL,
    at_ms BIGINT NOT NULL,
    event_count BIGINT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX ON events (owner, end_offset);
ALTER TABLE events ALTER COLUMN body SET STORAGE EXTERNAL;

CREATE TABLE webhooks (
    id TEXT COLLATE "C" PRIMARY KEY,
    owner TEXT COLLATE "C" NOT NULL,
    settings TEXT NOT NULL,
    progress TEXT NOT NULL
);
CREATE INDEX ON webhooks (owner);

CREATE TABLE deliveries (
    webhook_id TEXT COLLATE "C",
    number BIGINT,
    attempt TEXT NOT NULL,
    PRIMARY KEY (webhook_id, number)
);

CREATE TABLE sessions (
    sha256 BYTEA PRIMARY KEY,
    holder_id TEXT COLLATE "C" NOT NULL,
    holder TEXT NOT NULL,
    expires_at_ms BIGINT NOT NULL
);
CREATE INDEX ON sessions (holder_id, expires_at_ms);
CREATE INDEX ON sessions (expires_at_ms);

CREATE TABLE certificates (
    domain TEXT COLLATE "C" PRIMARY KEY,
    revision BIGINT NOT NULL,
    is_owned BIGINT NOT NULL,
    due_at_ms BIGINT,
    state TEXT NOT NULL,
    chain TEXT,
    private_key TEXT
);
CREATE INDEX ON certificates (revision);
CREATE INDEX ON certificates (due_at_ms);
INSERT INTO certificates SELECT name, 0, 0, 0, '{}', NULL, NULL FROM domains WHERE name <> '';
