CREATE TABLE session (
    -- Never used twice, since an engine may still hold the id of a deleted session.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The host's id.
    alias TEXT NOT NULL UNIQUE,
    directory TEXT NOT NULL,
    -- For a subagent, the host's id of the session that started it.
    parent TEXT,
    forked_from TEXT,
    -- Goes up with every write, which is how one process notices another's.
    revision INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    traffic TEXT,
    -- Names the host's database that lists the session. Only its absence from that one means that it was deleted.
    found_in TEXT,
    -- The host has deleted it, and our copy has yet to go.
    deleted INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX session_by_directory ON session (directory, updated);
CREATE INDEX session_by_original ON session (forked_from) WHERE forked_from IS NOT NULL;

-- JSON, compressed with zstd, and named by the BLAKE3 hash of the JSON.
CREATE TABLE blob (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    data BLOB NOT NULL
) STRICT;

CREATE TABLE message (
    session INTEGER NOT NULL,
    number INTEGER NOT NULL,
    alias TEXT NOT NULL,
    -- A hash that a fork's copy of the message shares.
    lineage INTEGER NOT NULL,
    header TEXT NOT NULL,
    starts_turn INTEGER NOT NULL,
    -- JSON: a line for each part, which quotes its start.
    outline TEXT NOT NULL,
    PRIMARY KEY (session, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX message_by_lineage ON message (lineage);
CREATE INDEX prompt ON message (session, number, starts_turn) WHERE starts_turn;

CREATE TABLE part (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    slot INTEGER,
    blob INTEGER NOT NULL,
    native TEXT,
    PRIMARY KEY (session, message, ordinal)
) STRICT, WITHOUT ROWID;
CREATE INDEX part_by_blob ON part (blob, session);

-- The journal. Rows are only ever added.
CREATE TABLE operation (
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    parent INTEGER,
    anchor INTEGER NOT NULL,
    time INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    -- The blob of what is too large to load with the journal, such as a rewrite's snapshot.
    payload INTEGER,
    PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX operation_by_payload ON operation (payload) WHERE payload IS NOT NULL;

CREATE TABLE request (
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE project_entry (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    -- JSON. The newest entry for a key counts, and null deletes.
    value TEXT NOT NULL,
    session INTEGER NOT NULL,
    anchor INTEGER NOT NULL
) STRICT;
CREATE INDEX project_entry_by_key ON project_entry (project, kind, key);

-- A row's id is its blob's. Blobs wait in `unindexed` so that no request waits for the index.
CREATE VIRTUAL TABLE search USING fts5 (
    subject, words, compounds,
    content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TABLE unindexed (blob INTEGER PRIMARY KEY) STRICT;
