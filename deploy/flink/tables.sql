-- Where clicks come from, and where their counts go. Put in your brokers and topics.
-- docs/events.md describes the records.
CREATE TABLE clicks (
    id STRING,
    `timestamp` TIMESTAMP_LTZ(3),
    owner STRING,
    data ROW<short_url STRING, bot BOOLEAN, weight BIGINT>,
    read_at AS PROCTIME()
) WITH (
    'connector' = 'kafka',
    'properties.bootstrap.servers' = 'kafka.example.org:9092',
    'properties.group.id' = 'carom-minutes',
    'topic' = 'carom-events',
    'scan.startup.mode' = 'earliest-offset',
    'format' = 'json',
    'json.timestamp-format.standard' = 'ISO-8601'
);

CREATE TABLE minutes (
    short_url STRING,
    minute_utc STRING,
    clicks BIGINT,
    bot_clicks BIGINT,
    PRIMARY KEY (short_url, minute_utc) NOT ENFORCED
) WITH (
    'connector' = 'upsert-kafka',
    'properties.bootstrap.servers' = 'kafka.example.org:9092',
    'topic' = 'carom-minutes',
    'key.format' = 'json',
    'value.format' = 'json'
);
