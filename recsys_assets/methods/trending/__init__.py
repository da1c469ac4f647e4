"""H&M's decayed-purchase list: a purchase says more the newer it is, and the better its item
sells now compared with the week in which it was bought."""
