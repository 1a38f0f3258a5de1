"""The job's status. These steps only read the ledger."""
