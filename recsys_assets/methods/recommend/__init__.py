"""Lists in two steps: candidates from several sources, then an XGBoost ranker."""
