"""The writes to pods that carry out the decisions. These steps only read the ledger."""
