"""`modelshield keys`."""

import logging
from pathlib import Path

from modelshield.serve.keys import issue, read_keys, revoke

log = logging.getLogger(__name__)


def run(action: str, keys: Path, client: str = "", key_id: str | None = None) -> None:
    if action == "issue":
        print(issue(keys, client))
        log.info("That is the key of %r. It is not shown again: %s has its hash.", client, keys)
    elif action == "revoke":
        print(f"Keys of {client!r} revoked: {revoke(keys, client, key_id)}.")
    else:
        print("id\tclient\tissued\trevoked")
        for key in read_keys(keys):
            revoked = key.revoked_at.date() if key.revoked_at else ""
            print(key.id, key.client, key.issued_at.date(), revoked, sep="\t")
