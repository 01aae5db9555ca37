-- Written for PostgreSQL. For SQLite, BIGINT becomes INTEGER and BYTEA becomes BLOB.
-- Times are milliseconds since 1970, UTC. Flags are 0 or 1.

-- One row. Every transaction that writes locks it first, so cursors are given in commit order.
CREATE TABLE counters (
    id BIGINT PRIMARY KEY,
    last_source BIGINT NOT NULL,
    last_id BIGINT NOT NULL,
    last_cursor BIGINT NOT NULL,
    sources BIGINT NOT NULL,
    entries BIGINT NOT NULL,
    -- Polls before this time are rolled up, and so are the next day's for the sources up to rolled_source.
    rolled_until BIGINT NOT NULL,
    rolled_source BIGINT NOT NULL,
    -- Retention has passed over the entries up to this cursor.
    pruned_cursor BIGINT NOT NULL
);
INSERT INTO counters VALUES (1, 0, 0, 0, 0, 0, 0, 0, 0);

CREATE TABLE sources (
    id BIGINT PRIMARY KEY,
    url TEXT,
    url_key BIGINT,
    -- The key of the URL that it had before it followed a permanent redirect.
    former_key BIGINT,
    kind TEXT NOT NULL,
    name TEXT,
    added BIGINT NOT NULL,
    paused BIGINT,
    control BIGINT NOT NULL,
    options TEXT NOT NULL
);
CREATE INDEX sources_by_url ON sources (url_key);
CREATE INDEX sources_by_former_url ON sources (former_key) WHERE former_key IS NOT NULL;
CREATE INDEX sources_by_name ON sources (name) WHERE name IS NOT NULL;
CREATE INDEX sources_that_control ON sources (id) WHERE control = 1;

CREATE TABLE tags (
    tag TEXT NOT NULL,
    source BIGINT NOT NULL,
    PRIMARY KEY (tag, source)
);

-- What is polled. A source's own target has the source's id and no url; its children have both of their own.
CREATE TABLE targets (
    id BIGINT PRIMARY KEY,
    source BIGINT NOT NULL,
    url TEXT,
    -- Empty for what our fetchers do not poll.
    host TEXT NOT NULL,
    -- As next_poll, but NULL while a job is leased.
    due_at BIGINT,
    next_poll BIGINT,
    interval_ms BIGINT,
    state TEXT NOT NULL
);
CREATE INDEX targets_due ON targets (host, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX targets_next ON targets (next_poll) WHERE next_poll IS NOT NULL;
CREATE INDEX targets_children ON targets (source) WHERE url IS NOT NULL;

-- The last document of a feed or a page, as far as matching needs it.
CREATE TABLE memories (
    source BIGINT PRIMARY KEY,
    memory BYTEA NOT NULL
);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    -- When it can next take a waiting job, and a scheduled one. Both follow from the other columns, jobs and targets.
    waiting_at BIGINT,
    due_at BIGINT,
    -- From Retry-After: no request, and polls that are asked for fail at once.
    paused_until BIGINT NOT NULL DEFAULT 0,
    -- A job was handed back: no job is leased.
    rest_until BIGINT NOT NULL DEFAULT 0,
    -- From a bare 429: no scheduled job is leased.
    slowed_until BIGINT NOT NULL DEFAULT 0,
    pace_ms BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX hosts_waiting ON hosts (waiting_at) WHERE waiting_at IS NOT NULL;
CREATE INDEX hosts_due ON hosts (due_at) WHERE due_at IS NOT NULL;

-- Jobs that have not ended. One that waits for its lease has no deadline, and busy_until is 0.
CREATE TABLE jobs (
    id BIGINT PRIMARY KEY,
    source BIGINT NOT NULL,
    target BIGINT NOT NULL,
    host TEXT NOT NULL,
    parent BIGINT,
    scheduled BIGINT NOT NULL,
    busy_until BIGINT NOT NULL,
    deadline BIGINT,
    holder BIGINT NOT NULL,
    pace_ms BIGINT NOT NULL
);
CREATE INDEX jobs_by_host ON jobs (host, busy_until, id);
CREATE INDEX jobs_by_target ON jobs (target);
CREATE INDEX jobs_by_deadline ON jobs (deadline) WHERE deadline IS NOT NULL;

CREATE TABLE polls (
    id BIGINT PRIMARY KEY,
    source BIGINT NOT NULL,
    record TEXT NOT NULL,
    notes TEXT
);
CREATE INDEX polls_by_source ON polls (source, id);

CREATE TABLE entries (
    cursor BIGINT PRIMARY KEY,
    source BIGINT NOT NULL,
    id_key BIGINT,
    content_key BIGINT NOT NULL,
    fingerprint BIGINT NOT NULL,
    title_key BIGINT,
    updated BIGINT,
    revision BIGINT NOT NULL,
    pruned BIGINT NOT NULL,
    wordings BYTEA NOT NULL,
    first_seen BIGINT NOT NULL,
    initial BIGINT NOT NULL,
    matched BIGINT NOT NULL,
    -- Whether it was pushed with a token, so that it is in no output feed that does not name its source.
    private BIGINT NOT NULL,
    published BIGINT,
    id TEXT,
    link TEXT,
    title TEXT,
    -- Authors, categories and enclosures, as JSON.
    details TEXT,
    summary TEXT,
    content TEXT
);
CREATE UNIQUE INDEX entries_by_content ON entries (source, content_key, fingerprint);
CREATE INDEX entries_by_id ON entries (source, id_key) WHERE id_key IS NOT NULL;
CREATE INDEX entries_by_source ON entries (source, cursor, matched);
CREATE INDEX entries_shown ON entries (cursor) WHERE matched = 1 AND pruned = 0;

-- How many entries have a cursor from start on: for a source within an hour, and for source 0, which is all, a minute.
CREATE TABLE tallies (
    source BIGINT NOT NULL,
    start BIGINT NOT NULL,
    seen BIGINT NOT NULL,
    matched BIGINT NOT NULL,
    PRIMARY KEY (source, start)
);

CREATE TABLE incidents (
    id BIGINT PRIMARY KEY,
    source BIGINT NOT NULL,
    state TEXT NOT NULL,
    since BIGINT NOT NULL,
    started BIGINT NOT NULL,
    -- The largest BIGINT while it lasts.
    ended BIGINT NOT NULL,
    reason TEXT,
    blame TEXT,
    message TEXT NOT NULL,
    needs_attention BIGINT NOT NULL
);
CREATE INDEX incidents_by_source ON incidents (source, ended);
CREATE INDEX incidents_by_end ON incidents (ended);

CREATE TABLE robots (
    digest BIGINT PRIMARY KEY,
    origin TEXT NOT NULL,
    first_seen BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX robots_by_origin ON robots (origin, first_seen);

-- The push sources that Fastladder's API has made, by the names that scripts give them.
CREATE TABLE feedlinks (
    source BIGINT PRIMARY KEY,
    key BIGINT NOT NULL,
    feedlink TEXT NOT NULL,
    description TEXT NOT NULL
);
CREATE INDEX feedlinks_by_key ON feedlinks (key);

-- Fastladder's digest of each item that was pushed through its API.
CREATE TABLE digests (
    source BIGINT NOT NULL,
    item BIGINT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (source, item)
);
CREATE INDEX digests_by_digest ON digests (digest);

-- WebSub. A source has at most one that is wanted; the others wait to be unsubscribed.
CREATE TABLE subscriptions (
    key TEXT PRIMARY KEY,
    source BIGINT NOT NULL,
    hub TEXT NOT NULL,
    topic TEXT NOT NULL,
    secret TEXT NOT NULL,
    allow_private BIGINT NOT NULL,
    wanted BIGINT NOT NULL,
    public_url TEXT,
    due_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL
);
CREATE INDEX subscriptions_by_source ON subscriptions (source);
CREATE INDEX subscriptions_due ON subscriptions (due_at);

CREATE TABLE tokens (
    id BIGINT PRIMARY KEY,
    -- SHA-256 of the secret.
    hash BYTEA NOT NULL UNIQUE,
    name TEXT,
    scope TEXT NOT NULL,
    source BIGINT,
    created BIGINT NOT NULL
);

CREATE TABLE dead (
    id BIGINT PRIMARY KEY,
    key BIGINT NOT NULL UNIQUE,
    record TEXT NOT NULL,
    payload BYTEA NOT NULL
);

CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    last_heard BIGINT NOT NULL,
    record TEXT NOT NULL
);

-- The last id that was given in each table whose ids people type.
CREATE TABLE serials (
    name TEXT PRIMARY KEY,
    last BIGINT NOT NULL
);

CREATE TABLE notifications (
    id BIGINT PRIMARY KEY,
    recipient TEXT NOT NULL,
    -- The end of the period of its last digest.
    digested BIGINT,
    -- One updater at a time sends to it. Without a holder, held_until is from Retry-After.
    holder BIGINT,
    held_until BIGINT NOT NULL DEFAULT 0,
    -- How many attempts in a row have failed.
    failures BIGINT NOT NULL DEFAULT 0,
    last_error TEXT
);

-- The outbox, and its recent history. A delivery that has ended has neither due_at nor letter.
CREATE TABLE deliveries (
    id BIGINT PRIMARY KEY,
    notification BIGINT NOT NULL,
    created BIGINT NOT NULL,
    due_at BIGINT,
    record TEXT NOT NULL,
    letter TEXT
);
CREATE INDEX deliveries_due ON deliveries (notification, due_at, id);

-- The problems that a notification was told of, and that last. Source 0 stands for a fault of ours.
CREATE TABLE alarms (
    source BIGINT NOT NULL,
    trouble TEXT NOT NULL,
    notification BIGINT NOT NULL,
    told BIGINT NOT NULL,
    PRIMARY KEY (source, trouble, notification)
);

CREATE TABLE feeds (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    created BIGINT NOT NULL,
    source BIGINT,
    tag TEXT,
    search TEXT
);
