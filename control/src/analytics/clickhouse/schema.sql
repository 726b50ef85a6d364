-- A click is known by its batch and its place there, so one that is inserted twice is one row.
CREATE TABLE IF NOT EXISTS clicks_v1 (
    link Int64, created UInt64, at_ms UInt64, shipper UInt64, batch UInt64, place UInt32,
    weight UInt32, visitor UInt32, bot UInt8,
    country LowCardinality(String), city LowCardinality(String), referrer String,
    browser LowCardinality(String), os LowCardinality(String), device LowCardinality(String)
) ENGINE = ReplacingMergeTree PARTITION BY intDiv(at_ms, 86400000)
ORDER BY (link, created, at_ms, shipper, batch, place);

-- A minute is counted again from its clicks whenever it gets more, and its highest count holds.
-- Dimensions 0 to 5 are those of a report. 6 is all people, and 7 all bots.
CREATE TABLE IF NOT EXISTS minutes_v1 (
    link Int64, created UInt64, dimension UInt8, minute UInt32, value String,
    clicks SimpleAggregateFunction(max, UInt64), weight SimpleAggregateFunction(max, UInt32)
) ENGINE = AggregatingMergeTree PARTITION BY intDiv(minute, 43200)
ORDER BY (link, created, dimension, minute, value);

CREATE TABLE IF NOT EXISTS visitors_v1 (
    link Int64, created UInt64, day UInt32, sketch AggregateFunction(uniqCombined(15), UInt32)
) ENGINE = AggregatingMergeTree PARTITION BY intDiv(day, 30) ORDER BY (link, created, day);

CREATE TABLE IF NOT EXISTS misses_v1 (
    target String, shipper UInt64, batch UInt64, count UInt64, day Date DEFAULT today()
) ENGINE = ReplacingMergeTree ORDER BY (target, shipper, batch) TTL day + INTERVAL 30 DAY;

-- Where to go on in each partition of a Kafka topic.
CREATE TABLE IF NOT EXISTS offsets_v1 (
    topic String, part Int32, next Int64
) ENGINE = ReplacingMergeTree ORDER BY (topic, part);
