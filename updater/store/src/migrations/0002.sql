-- Periods are counted by recorded times instead of by ids, and a job has a kind and a priority.

-- The latest time, to the minute, that a transaction has seen. A clock that is well behind it has been set back.
ALTER TABLE counters ADD COLUMN latest_time BIGINT NOT NULL DEFAULT 0;
-- The polls up to this id have no `at` and `outcome` yet. Upkeep fills them in, newest first, so that this migration
-- does not have to rewrite the largest table.
ALTER TABLE counters ADD COLUMN unfilled_poll BIGINT NOT NULL DEFAULT 0;
UPDATE counters SET latest_time = last_id / 1000, unfilled_poll = coalesce((SELECT max(id) FROM polls), 0);

ALTER TABLE polls ADD COLUMN at BIGINT;
ALTER TABLE polls ADD COLUMN outcome TEXT;

-- What `added` was before a wrong clock was corrected. Tickets go on naming the source by it.
ALTER TABLE sources ADD COLUMN first_added BIGINT;

-- The kind of the target's jobs.
ALTER TABLE targets ADD COLUMN kind TEXT NOT NULL DEFAULT 'poll';
-- The digest of a child's url.
ALTER TABLE targets ADD COLUMN url_key BIGINT;
DROP INDEX targets_children;
CREATE INDEX targets_children ON targets (source, url_key) WHERE url IS NOT NULL;

ALTER TABLE jobs ADD COLUMN kind TEXT NOT NULL DEFAULT 'poll';
-- The order of leasing, lowest first. Jobs above 0 are background work, which also waits for the polls that are due.
ALTER TABLE jobs ADD COLUMN priority BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN created BIGINT;
DROP INDEX jobs_by_host;
CREATE INDEX jobs_by_host ON jobs (host, busy_until, priority, id);

ALTER TABLE hosts RENAME COLUMN paused_until TO retry_after_until;
ALTER TABLE hosts RENAME COLUMN rest_until TO deferred_until;
ALTER TABLE hosts RENAME COLUMN slowed_until TO throttled_until;
-- When the host can next take a background job.
ALTER TABLE hosts ADD COLUMN background_at BIGINT;
CREATE INDEX hosts_background ON hosts (background_at) WHERE background_at IS NOT NULL;

ALTER TABLE memories RENAME COLUMN memory TO document;
ALTER TABLE memories RENAME TO last_documents;
ALTER TABLE deliveries RENAME COLUMN letter TO message;

-- How many entries were first seen in the hour that begins at `start`. Source 0 stands for all, and counts by the
-- minute. The cursors and times are bounds on those entries, so that a part of an hour can be counted too.
-- Initial entries are no news, and are not counted, but the bounds of source 0 take them in.
DROP TABLE tallies;
CREATE TABLE entry_counts (
    source BIGINT NOT NULL,
    start BIGINT NOT NULL,
    seen BIGINT NOT NULL,
    matched BIGINT NOT NULL,
    first_cursor BIGINT NOT NULL,
    last_cursor BIGINT NOT NULL,
    earliest BIGINT NOT NULL,
    latest BIGINT NOT NULL,
    PRIMARY KEY (source, start)
);
INSERT INTO entry_counts
SELECT source, first_seen / 3600000 * 3600000, count(*), sum(matched),
       min(cursor), max(cursor), min(first_seen), max(first_seen)
FROM entries WHERE initial = 0 GROUP BY 1, 2;
INSERT INTO entry_counts
SELECT 0, first_seen / 60000 * 60000, sum(1 - initial), sum(matched * (1 - initial)),
       min(cursor), max(cursor), min(first_seen), max(first_seen)
FROM entries GROUP BY 2;
