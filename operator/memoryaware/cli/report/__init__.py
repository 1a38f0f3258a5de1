"""`report`: what failed and what memory cost, by workload.

`live` or `files` fills a `store`, and `prometheus` adds the pods that are gone. `build` makes a `model.Report` of them,
and `table`, `formats` or `page` prints that.
"""
