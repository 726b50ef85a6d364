-- Counts each link's clicks by the minute: sql-client.sh -i tables.sql -f minutes.sql
SET 'table.local-time-zone' = 'UTC';
-- A repeat or a late click is counted rightly for this long after its minute was last changed.
SET 'table.exec.state.ttl' = '2 d';

-- There is no window with a watermark, which would drop the clicks that have waited on an engine.
INSERT INTO minutes
SELECT
    short_url,
    minute_utc,
    SUM(IF(bot, 0, weight)),
    SUM(IF(bot, weight, 0))
FROM (
    SELECT
        data.short_url AS short_url,
        DATE_FORMAT(CAST(`timestamp` AS TIMESTAMP(3)), 'yyyy-MM-dd HH:mm') AS minute_utc,
        data.bot AS bot,
        data.weight AS weight,
        -- An event can come twice, with the same id.
        ROW_NUMBER() OVER (PARTITION BY id ORDER BY read_at) AS arrival
    FROM clicks
)
WHERE arrival = 1
GROUP BY short_url, minute_utc;
