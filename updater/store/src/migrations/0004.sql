-- When the present run of failed attempts began.
ALTER TABLE notifications ADD COLUMN failing_since BIGINT;
-- Whether the last answer was 410 Gone.
ALTER TABLE notifications ADD COLUMN gone BIGINT NOT NULL DEFAULT 0;
