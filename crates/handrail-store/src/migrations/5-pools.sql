-- A hub's pools. The digest is of the secret that workers enrol with. The workers themselves are in `machines`.
CREATE TABLE pools (
    name TEXT PRIMARY KEY,
    digest BLOB NOT NULL
) STRICT;

-- The digests of revoked tokens' and pools' secrets, so that one which the service is given at every start stays revoked.
CREATE TABLE revoked_secrets (
    digest BLOB PRIMARY KEY
) STRICT;
