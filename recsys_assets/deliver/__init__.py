"""Results with real ids: the exports, the report, and looking things up in a data folder."""
