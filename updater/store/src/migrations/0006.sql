-- Topics, queries in output feeds, the daily report, and the search index.

CREATE TABLE topics (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    query TEXT NOT NULL
);

ALTER TABLE feeds ADD COLUMN query TEXT;
ALTER TABLE feeds ADD COLUMN topic TEXT;

-- The end of the period of its last report, which is where the next one begins.
ALTER TABLE notifications ADD COLUMN reported_until BIGINT;

-- One row once the search index is wanted, and none before. An index of another version is built again.
CREATE TABLE search_index (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL
);

-- The index is cut into segments. Each covers the entries with a cursor above after_cursor, up to last_cursor.
CREATE TABLE search_segments (
    id BIGINT PRIMARY KEY,
    after_cursor BIGINT NOT NULL,
    last_cursor BIGINT NOT NULL,
    size BIGINT NOT NULL
);

-- Which entries of a segment hold which grams, for the grams that hash to one bucket.
CREATE TABLE search_postings (
    segment BIGINT NOT NULL,
    bucket BIGINT NOT NULL,
    postings BYTEA NOT NULL,
    PRIMARY KEY (segment, bucket)
);

-- Entries whose text has changed since they were indexed. Every search looks at them. A later edit has a higher `edit`.
CREATE TABLE search_edits (
    cursor BIGINT PRIMARY KEY,
    edit BIGINT NOT NULL
);
