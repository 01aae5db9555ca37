-- Readers, mail addresses and Web Push. A reader is a name. A row is written only when a reader does something, and
-- never for a new entry.

ALTER TABLE tokens ADD COLUMN may_subscribe BIGINT NOT NULL DEFAULT 0;

-- Exceptions to the rule that readers see the polled sources and not the push sources. The empty name stands for all
-- readers, and a reader's own row goes before it.
CREATE TABLE shares (
    source BIGINT NOT NULL,
    reader TEXT NOT NULL,
    shared BIGINT NOT NULL,
    PRIMARY KEY (source, reader)
);

-- What a reader has changed about a source. A NULL title or list of folders follows the source's name or tags.
CREATE TABLE reader_sources (
    source BIGINT NOT NULL,
    reader TEXT NOT NULL,
    unsubscribed BIGINT NOT NULL DEFAULT 0,
    title TEXT,
    folders TEXT,
    rating BIGINT NOT NULL DEFAULT 0,
    -- The source's entries up to this cursor are read, and the later ones unread, but for those in read_marks.
    read_until BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (source, reader)
);

CREATE TABLE read_marks (
    source BIGINT NOT NULL,
    reader TEXT NOT NULL,
    cursor BIGINT NOT NULL,
    is_read BIGINT NOT NULL,
    PRIMARY KEY (source, reader, cursor)
);

-- Stars and pins. Retention leaves these entries whole.
CREATE TABLE saved_entries (
    reader TEXT NOT NULL,
    list TEXT NOT NULL,
    cursor BIGINT NOT NULL,
    source BIGINT NOT NULL,
    PRIMARY KEY (reader, list, cursor)
);
CREATE INDEX saved_entries_by_cursor ON saved_entries (cursor);

-- The part before the @ of a push source's mail address.
CREATE TABLE mailboxes (
    source BIGINT PRIMARY KEY,
    mailbox TEXT NOT NULL UNIQUE
);

-- One row, from when mail is first switched on.
CREATE TABLE mail_domain (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL
);

-- At most one row: the key pair, as PKCS #8, with which all updaters sign Web Push requests.
CREATE TABLE vapid_key (
    id BIGINT PRIMARY KEY,
    pkcs8 BYTEA NOT NULL
);
