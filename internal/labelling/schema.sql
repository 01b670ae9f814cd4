-- Format 2. A change here needs a new formatVersion and an entry in migrations.
CREATE TABLE project (
    setup   TEXT NOT NULL,           -- Setup, as JSON
    quality TEXT NOT NULL,           -- crowd.Quality, as JSON
    driver  TEXT NOT NULL DEFAULT '', -- the run that drives the loop
    stopped TEXT NOT NULL DEFAULT '' -- why the loop ended
) STRICT;

-- Every distinct row: those that may be asked about, and those whose labels are known.
CREATE TABLE rows (
    id          INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL UNIQUE,
    source      TEXT NOT NULL, -- the row's id or number in the user's table
    text        TEXT NOT NULL,
    options     TEXT NOT NULL, -- JSON list
    pooled      INTEGER NOT NULL,
    copies      INTEGER NOT NULL DEFAULT 1 -- how often the pool has it
) STRICT;

CREATE TABLE rounds (
    number   INTEGER PRIMARY KEY,
    advanced INTEGER NOT NULL DEFAULT 0, -- told to go on without the missing answers
    result   TEXT                        -- Result, as JSON
) STRICT;

CREATE TABLE tasks (
    id      INTEGER PRIMARY KEY REFERENCES rows,
    key     TEXT NOT NULL UNIQUE, -- the name that outside tools see; it does not tell gold from work
    round   INTEGER NOT NULL,
    state   TEXT NOT NULL CHECK (state IN ('gold', 'open', 'reliable', 'review', 'ruled', 'discarded')),
    label   TEXT NOT NULL DEFAULT '',
    choices TEXT NOT NULL DEFAULT '[]', -- JSON list
    drawn   INTEGER NOT NULL DEFAULT 0  -- how many of its row's copies are in the random sample
) STRICT;
CREATE INDEX tasks_by_state ON tasks (state, key);
CREATE INDEX tasks_by_round ON tasks (round);

CREATE TABLE people (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL UNIQUE,
    role     TEXT NOT NULL CHECK (role IN ('labeller', 'expert')),
    standing TEXT NOT NULL CHECK (standing IN ('gateway', 'active', 'failed', 'removed')),
    link     BLOB UNIQUE -- SHA-256 of the token; NULL if revoked or never given
) STRICT;

-- A turn is one task put to one person. It has no label until they answer.
CREATE TABLE turns (
    id       INTEGER PRIMARY KEY,
    ticket   TEXT NOT NULL UNIQUE,
    person   INTEGER NOT NULL REFERENCES people,
    task     INTEGER NOT NULL REFERENCES tasks,
    round    INTEGER NOT NULL,
    shown    INTEGER, -- Unix milliseconds; NULL if imported
    answered INTEGER,
    label    TEXT,
    UNIQUE (task, person)
) STRICT;
CREATE INDEX turns_by_person ON turns (person, round);
CREATE INDEX turns_unanswered ON turns (person) WHERE label IS NULL;
CREATE INDEX turns_answered ON turns (round) WHERE label IS NOT NULL;
