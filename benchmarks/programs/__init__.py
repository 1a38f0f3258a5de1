"""How many real programs finish as written, under a policy, and with the node agent."""
