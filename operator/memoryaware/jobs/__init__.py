"""From a snapshot of one job to its new status and the writes to make. Pure.

    snapshot -> observe/ -> rules/ -> record.py -> pods/ -> status/

`plan.py` calls the steps in order. Only `record.py` changes the ledger; every other step returns a value.
"""
