"""`check`: what works on a cluster. `facts` reads it, and `lines` judges what was read."""
