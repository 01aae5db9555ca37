-- Work on all of a source's entries, which is done in short transactions and goes on after a kill.
CREATE TABLE source_tasks (
    source BIGINT PRIMARY KEY,
    -- For a new filter, the cursor up to which it has been applied. NULL for a source that is being removed.
    filtered_until BIGINT
);
