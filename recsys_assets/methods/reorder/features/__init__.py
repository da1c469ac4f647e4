"""The feature tables. Each function describes its columns beside the code that fills them.

Terms: the target is the order being predicted, and t1, t2, ... are the user's orders before it.
A candidate is an item in the user's history. `_n5` restricts a feature to t1..t5.
"""
