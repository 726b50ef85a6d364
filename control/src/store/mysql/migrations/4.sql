-- The tables and columns mean what they do in SQLite's fifth migration.
ALTER TABLE links ADD COLUMN version BIGINT NOT NULL DEFAULT 1;

ALTER TABLE links ADD INDEX links_living_by_domain (domain, suspended);

ALTER TABLE domains
    ADD COLUMN owner VARBINARY(400) NOT NULL DEFAULT '',
    ADD INDEX domains_by_owner (owner, name);

ALTER TABLE api_keys ADD COLUMN domains BLOB, ADD COLUMN expires_at_ms BIGINT;

ALTER TABLE audit ADD COLUMN person BLOB;

CREATE TABLE IF NOT EXISTS owners (
    name VARBINARY(400) PRIMARY KEY,
    link_count BIGINT NOT NULL,
    rule_count BIGINT NOT NULL,
    created_at_ms BIGINT NOT NULL,
    quotas BLOB,
    events_dropped_to BIGINT
) ENGINE = InnoDB;

INSERT IGNORE INTO owners (name, link_count, rule_count, created_at_ms)
    SELECT owner, sum(NOT suspended <=> 7), sum(NOT suspended <=> 7 AND ascii(`key`) IN (5, 6)), min(updated_at_ms)
    FROM links WHERE owner <> '' GROUP BY owner;

INSERT IGNORE INTO owners (name, link_count, rule_count, created_at_ms)
    SELECT owner, 0, 0, min(created_at_ms) FROM api_keys GROUP BY owner;

CREATE TABLE IF NOT EXISTS events (
    end_offset BIGINT PRIMARY KEY,
    owner VARBINARY(400) NOT NULL,
    at_ms BIGINT NOT NULL,
    event_count BIGINT NOT NULL,
    body MEDIUMBLOB NOT NULL,
    INDEX events_by_owner (owner, end_offset)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS webhooks (
    id VARBINARY(32) PRIMARY KEY,
    owner VARBINARY(400) NOT NULL,
    settings BLOB NOT NULL,
    progress BLOB NOT NULL,
    INDEX webhooks_by_owner (owner)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS deliveries (
    webhook_id VARBINARY(32) NOT NULL,
    number BIGINT NOT NULL,
    attempt BLOB NOT NULL,
    PRIMARY KEY (webhook_id, number)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS sessions (
    sha256 BINARY(32) PRIMARY KEY,
    holder_id VARBINARY(32) NOT NULL,
    holder MEDIUMBLOB NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    INDEX sessions_by_holder (holder_id, expires_at_ms),
    INDEX sessions_by_expiry (expires_at_ms)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS certificates (
    domain VARBINARY(255) PRIMARY KEY,
    revision BIGINT NOT NULL,
    is_owned TINYINT NOT NULL,
    due_at_ms BIGINT,
    state BLOB NOT NULL,
    chain BLOB,
    private_key BLOB,
    INDEX certificates_by_revision (revision),
    INDEX certificates_by_due_time (due_at_ms)
) ENGINE = InnoDB;

INSERT IGNORE INTO certificates SELECT name, 0, 0, 0, '{}', NULL, NULL FROM domains WHERE name <> '';
